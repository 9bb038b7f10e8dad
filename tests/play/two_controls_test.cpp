// One client that steers two entities of one Simulation: a car, and the hero who shoots from it.

#include <map>
#include <random>
#include <set>

#include "game_loop.hpp"

namespace tandem::play {
namespace {

class DriveBy : public GameLoop {
 public:
  DriveBy(const LinkConditions& link, bool adds_driving_first) : GameLoop(link, 60, 30) {
    schema.allow_attachment(position);
    REQUIRE(server.listen("127.0.0.1:7777"));
    REQUIRE(client.connect("127.0.0.1:7777"));
    server.on_connected([this](ClientId who) {
      Entity& hero = server.entities().create("hero");
      hero.set(position, {});
      car.set(position, {});
      REQUIRE(hero.attach_to(car));
      REQUIRE(gunners.give(hero, who));
      REQUIRE(drivers.give(car, who));
    });
    view.add(position);
    for (const bool is_driving : {adds_driving_first, !adds_driving_first})
      is_driving ? view.add(driving) : view.add(shooting);
    driving.smooth(position);
    shooting.smooth(position);
    view.on_created([this](const Entity& entity) {
      REQUIRE(shown.insert(entity.id()).second);
      ++spawns[entity.type()];
    });
    view.on_destroyed([this](const Entity& entity, Removal) { REQUIRE(shown.erase(entity.id()) == 1); });
    const auto rename = [this](const Entity& entity, EntityId local_id) {
      if (shown.erase(local_id) != 0) shown.insert(entity.id());
    };
    driving.on_confirmed(rename);
    shooting.on_confirmed(rename);
    run(2);
  }

  float drawn_car() const { return view.get(*view.find(car.id()), position).x; }

  Schema schema;
  Key<Vec2> position = schema.add<Vec2>("position", {.precision = 0.001});
  Key<int> fuse = schema.add<int>("fuse");
  Controls<Click> trigger{schema, "trigger", std::bind_front(&DriveBy::shoot, this)};
  Controls<float> wheel{schema, "wheel", std::bind_front(&DriveBy::drive, this)};
  Simulation simulation{schema, {"car", "shell", "smoke"}, std::bind_front(&DriveBy::burn, this), trigger, wheel};

  Server server{schema, {.network = &network, .log = log()}};
  Entity& car = server.entities().create("car");
  Inputs<Click> gunners{server, trigger};
  Inputs<float> drivers{server, wheel};
  Simulator simulator{server, simulation};

  Client client{schema, {.network = &network, .log = log()}};
  Prediction<Click> shooting{client, trigger};
  Prediction<float> driving{client, wheel};
  Interpolation view{client};
  float throttle = 0;
  bool fires = false;
  int fuse_ticks = 20;
  std::set<EntityId> shown;
  std::map<std::string, int> spawns, effects;  ///< On the client.

 private:
  void play(const char* effect, const Entity& entity, Step& step) {
    if (step.once(effect, entity) && server.entities().find(entity.id()) != &entity) ++effects[effect];
  }

  void shoot(Entity& hero, Click click, Step& step) const {
    if (!click) return;
    Entity& shell = step.spawn("shell", hero);
    shell.set(position, hero.in_world(position));
    shell.set(fuse, fuse_ticks);
  }

  void drive(Entity& driven, float pedal, Step& step) {
    const float from = driven.get(position).x;
    driven.set(position, {from + 10 * pedal * static_cast<float>(step.seconds()), 0});
    if (from < 4.9F && driven.get(position).x >= 4.9F) play("bump", driven, step);
  }

  void burn(Step& step) {
    for (Entity* entity : step.entities()) {
      if (!entity->has(fuse)) continue;
      entity->set(fuse, entity->get(fuse) - 1);
      if (entity->get(fuse) > 0) continue;
      if (entity->is_a("shell")) {
        play("blast", *entity, step);
        step.spawn("smoke", *entity).set(fuse, 20);
      }
      step.destroy(*entity);
    }
  }

  void run_tick() override {
    server.poll();
    gunners.apply();
    drivers.apply();
    simulator.step();
    server.tick();
  }

  void run_frame() override {
    client.poll();
    view.update();
    shooting.update(std::exchange(fires, false));
    driving.update(throttle);
    std::set<EntityId> found;
    for (const Entity* entity : view.entities()) found.insert(entity->id());
    REQUIRE(found == shown);
  }
};

}  // namespace

TEST_CASE("a car answers at once, whichever of two predictions the view was given first") {
  for (const bool adds_driving_first : {false, true}) {
    DriveBy game({.latency = 75ms}, adds_driving_first);
    game.throttle = 1;
    game.frame();
    CHECK(game.drawn_car() > 0);
    game.run(2, [&] { REQUIRE(game.drawn_car() == doctest::Approx(game.driving.get(game.position).x)); });
    CHECK(game.driving.stats().corrections == 0);
    CHECK(game.effects["bump"] == 1);
  }
}

TEST_CASE("what two predictions both simulate is spawned, removed and played once") {
  for (const bool adds_driving_first : {false, true}) {
    for (const int fuse_ticks : {6, 8, 20}) {
      CAPTURE(fuse_ticks);
      DriveBy game({.latency = 75ms}, adds_driving_first);
      game.fuse_ticks = fuse_ticks;
      game.fires = true;
      game.run(3);
      CHECK(game.spawns["shell"] == 1);
      CHECK(game.spawns["smoke"] == 1);
      CHECK(game.effects["blast"] == 1);
      CHECK(game.shown.size() == 2);
    }
  }
}

TEST_CASE("random games with two predictions: the view tells of what it shows, and ends as the server's world") {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    DriveBy game(internet(seed), seed % 2 == 0);
    game.fuse_ticks = static_cast<int>(2 * seed);
    for (int turn = 0; turn < 200; ++turn) {
      game.throttle = static_cast<float>(dice() % 3) - 1;
      game.fires = dice() % 2 == 0;
      if (dice() % 10 == 0) REQUIRE(game.drivers.take(game.car));
      if (dice() % 5 == 0) REQUIRE(game.drivers.give(game.car, game.client.id()));
      if (dice() % 30 == 0) game.hitch(0.3);
      game.run(0.1);
    }
    game.throttle = 0;
    game.run(4);
    CHECK(game.shown.size() == 2);
    CHECK(std::abs(game.drawn_car() - game.car.get(game.position).x) < 0.01);
    CHECK(game.errors.empty());
  }
}

}  // namespace tandem::play
