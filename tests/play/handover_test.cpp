// An entity that changes between being interpolated, predicted and written by its owner.

#include "field.hpp"

namespace tandem::play {
namespace {

constexpr double car_speed = 20;

/// The shortest and longest step from one frame to the next.
struct Steps {
  void add(double at) {
    if (last) shortest = std::min(shortest, at - *last);
    if (last) longest = std::max(longest, at - *last);
    last = at;
  }
  std::optional<double> last;
  double shortest = 1e9, longest = -1e9;
};

}  // namespace

TEST_CASE("taking the wheel of a car at 20 m/s and leaving it moves it by a frame's travel plus 5 cm at most") {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Shooter field(broadband(seed));
    Entity& car = field.spawn();
    bool is_given = false;
    field.simulate = [&] {
      if (!is_given) field.walk(car, {car_speed / speed, 0});
    };
    Gamer& gamer = field.join();
    gamer.view.add(gamer.self);
    gamer.keys.walk = {car_speed / speed, 0};
    field.run(3);
    Steps steps;
    const auto drive = [&] { field.run(2, [&] { steps.add(gamer.sees(car.id()).x); }); };
    drive();
    is_given = static_cast<bool>(field.inputs->give(car, gamer.client.id()));
    drive();
    CHECK(gamer.sees(car.id()) == gamer.own());
    is_given = !field.inputs->take(car);
    drive();
    MESSAGE("steps of ", steps.shortest, " to ", steps.longest, " m");
    CHECK(steps.longest < car_speed * field.frame_seconds + 0.05);
    CHECK(steps.shortest > -0.05);
    CHECK(gamer.sees(car.id()).x < gamer.client.entities().find(car.id())->get(field.position).x);
  }
}

TEST_CASE("what the server takes back from its owner neither jumps nor goes back and forth") {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Shooter field(broadband(seed));
    Entity& cart = field.spawn();
    field.simulate = [&] {
      if (!cart.owner()) cart.set(field.pointer, cart.get(field.pointer) + speed / 60);
    };
    Gamer& gamer = field.join();
    field.run(3);
    Entity& replica = *gamer.client.entities().find(cart.id());
    gamer.look = [&] {
      if (replica.owner()) replica.set(field.pointer, replica.get(field.pointer) + speed * field.frame_seconds);
    };
    Steps steps;
    for (const ClientId owner : {ClientId(), gamer.client.id(), ClientId()}) {
      cart.set_owner(owner);
      field.run(2, [&] { steps.add(gamer.sees(cart.id(), field.pointer)); });
      CHECK((gamer.sees(cart.id(), field.pointer) == replica.get(field.pointer)) == static_cast<bool>(owner));
    }
    MESSAGE("steps of ", steps.shortest, " to ", steps.longest, " m");
    CHECK(steps.longest < speed * field.frame_seconds + 0.05);
    CHECK(steps.shortest > -0.01);
  }
}

TEST_CASE("a teleport that comes with a change of control does not slide") {
  Shooter field(broadband(1));
  Entity& hero = field.spawn();
  Gamer& gamer = field.join();
  gamer.view.add(gamer.self);
  field.run(1);
  for (const bool gives : {true, false}) {
    const float from = hero.get(field.position).x;
    hero.set(field.position, {from + 3, 0});
    hero.set(field.respawns, hero.get(field.respawns) + 1);
    REQUIRE((gives ? field.inputs->give(hero, gamer.client.id()) : field.inputs->take(hero)));
    field.run(2, [&] { REQUIRE((gamer.sees(hero.id()).x == from || gamer.sees(hero.id()).x == from + 3)); });
    CHECK(gamer.sees(hero.id()).x == from + 3);
  }
}

}  // namespace tandem::play
