// A DVec3 keeps its millimetres a billion metres from the origin, where a float's step is 64 m.

#include <cmath>

#include <tandem/cereal.hpp>
#include <tandem/motion.hpp>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

constexpr double far_out = 1e9;

struct LargeWorld : Stage {
  Entity& spawn_at(const DVec3& at) {
    Entity& entity = world().create();
    entity.set(place, at);
    return entity;
  }

  Key<DVec3> place = schema.add<DVec3>("place", {.precision = 0.001, .owner_writes = true});
  Key<DVec3> exact = schema.add<DVec3>("exact");
  Key<List<DVec3>> course = schema.add<List<DVec3>>("course", {.precision = 0.5});
};

TEST_CASE_FIXTURE(LargeWorld, "a DVec3 arrives rounded to its precision, or bit for bit, over a bad link") {
  Player& player = join();
  network.set_conditions(bad_link);
  Entity& ship = spawn_at({});
  ship.set(course, {{far_out + 0.3, -0.3, 0}});
  for (int tick = 0; tick <= 100; ++tick) {
    ship.set(place, {far_out + tick * 0.01234, (50 - tick) * 1e5, -far_out});
    ship.set(exact, {far_out / (tick + 7), std::nan(""), -0.0});
    step();
  }
  settle();
  CHECK(player.copy_of(ship).get(place) == DVec3{far_out + 1.234, -5e6, -far_out});
  CHECK(player.copy_of(ship).get("exact") == ship.get("exact"));
  CHECK(player.copy_of(ship).get("course") == Property(List<DVec3>{{far_out + 0.5, -0.5, 0}}));
}

TEST_CASE_FIXTURE(LargeWorld, "an owner can write a DVec3, if it is finite") {
  Player& player = join();
  Entity& ship = spawn_at({});
  ship.set_owner(player.id());
  settle();
  REQUIRE(player.copy_of(ship).set(place, {far_out, 1, 2}));
  step(5);
  REQUIRE(player.copy_of(ship).set(place, {0, 0, HUGE_VAL}));
  step(5);
  settle();
  CHECK(ship.get(place) == DVec3{far_out, 1, 2});
}

TEST_CASE_FIXTURE(LargeWorld, "a DVec3 places entities and watches") {
  REQUIRE(interest().set_position({place}));
  interest().set_scope(Scope::watched);
  Player& player = join();
  const Entity& first = spawn_at({far_out + 10, 0, 0});
  const Entity& next = spawn_at({far_out + 14, 0, 0});
  const WatchId watch = *interest().watch(player.id(), DVec3{far_out + 9, 0, 0}, 2);
  REQUIRE(interest().watch(player.id(), {1, 2, 3}, 2));
  step(5);
  CHECK(player.view() == Ids{first.id()});
  REQUIRE(interest().move(watch, DVec3{far_out + 15, 0, 0}));
  step(5);
  CHECK(player.view() == Ids{next.id()});
}

TEST_CASE_FIXTURE(LargeWorld, "entities keep their places when the first comes that no float can hold") {
  REQUIRE(interest().set_position({place}));
  interest().set_scope(Scope::watched);
  Player& player = join();
  const Entity& close = spawn_at({64, 8, -2});
  const WatchId watch = *interest().watch(player.id(), DVec3{}, 2);
  step();
  const Entity& distant = spawn_at({far_out + 10, 0, 0});
  for (const Entity* entity : {&distant, &close}) {
    REQUIRE(interest().move(watch, entity->get(place)));
    step(5);
    CHECK(player.view() == Ids{entity->id()});
  }
}

TEST_CASE_FIXTURE(LargeWorld, "a DVec3 is an input, and is predicted, interpolated and rewound") {
  const Controls<DVec3> controls(schema, "fly", [this](Entity& entity, const DVec3& by, double) {
    entity.set(place, {entity.get(place).x + by.x, by.y, by.z});
  });
  Inputs<DVec3> inputs(*server, controls);
  LagCompensation past(*server);
  past.add(place);
  Player& pilot = join();
  Player& onlooker = join();
  Prediction<DVec3> self(pilot, controls);
  self.smooth(place);
  Interpolation view(onlooker);
  view.add(place);
  Entity& ship = spawn_at({far_out, 0, 0});
  REQUIRE(inputs.give(ship, pilot.id()));
  for (int tick = 0; tick < 2 * second; ++tick) {
    inputs.apply();
    step();
    view.update();
    self.update({0.01, far_out + 0.25, std::nan("")}, 0);
  }
  const DVec3 now = ship.get(place);
  CHECK(now.x - far_out > 0.4);
  CHECK(now.y == far_out + 0.25);
  CHECK(now.z == 0);
  CHECK(std::abs(self.get(place).x - now.x) < 0.1);
  const DVec3 drawn = view.get(onlooker.copy_of(ship), place);
  CHECK(drawn.x < now.x);
  CHECK(std::abs(past.seen_by(onlooker.id(), view.moment()).get(ship, place).x - drawn.x) < 0.001);
}

TEST_CASE("a DVec3 converts from a list or a Vec3, and survives cereal") {
  const Property vast = DVec3{far_out + 0.001, 2, 3};
  CHECK(*convert(List<double>{far_out + 0.001, 2, 3}, {Kind::dvec3}, Conversion::from_data) == vast);
  CHECK(!convert(List<double>{1, 2}, {Kind::dvec3}, Conversion::from_data));
  CHECK(Property(Vec3{1, 2, 3}).as<DVec3>() == DVec3{1, 2, 3});
  CHECK(!Property(DVec3{1e300, 0, 0}).as<Vec3>());
  CHECK(*from_bytes<Property>(to_bytes(vast)) == vast);
}

}  // namespace
}  // namespace tandem::test
