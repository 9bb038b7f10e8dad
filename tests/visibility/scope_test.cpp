// What a client with no watch sees, watches far from the origin, and the types that pacing names.

#include "support/stage.hpp"

namespace tandem::test::scope {

TEST_CASE_FIXTURE(Stage, "once the game uses watches, a client with none sees nothing by distance") {
  const Entity& sign = spawn();
  bool is_first = true;
  server->on_connected([&](ClientId who) {
    if (std::exchange(is_first, false)) REQUIRE(static_cast<bool>(interest().watch(who, Vec3{}, 10)));
  });
  CHECK(join().has(sign));
  Player& later = join();
  step(second);
  CHECK(later.created.empty());
  CHECK_FALSE(mentions(log, "set_scope(Scope::watched)"));
  interest().set_scope(later.id(), Scope::everywhere);
  step(3);
  CHECK(later.has(sign));
}

TEST_CASE_FIXTURE(Stage,
                  "a first watch that comes after the world was sent is an error, unless the server declared it") {
  bool declares = false;
  SUBCASE("undeclared") {}
  SUBCASE("declared") {
    declares = true;
    REQUIRE(interest().set_scope(Scope::watched));
  }
  const Entity& near = spawn();
  spawn({500, 0, 0});
  Player& player = join();
  CHECK(player.created.size() == (declares ? 0U : 2U));
  REQUIRE(static_cast<bool>(interest().watch(player.id(), Vec3{}, 10)));
  step(3);
  CHECK(player.view() == Ids{near.id()});
  CHECK(mentions(log, "set_scope(Scope::watched)") == !declares);
}

TEST_CASE_FIXTURE(Stage, "a radius holds where floats are metres apart") {
  const auto x = schema.add<double>("x");
  const auto y = schema.add<double>("y");
  REQUIRE(interest().set_position({x, y}));
  const auto place = [&](double offset) -> Entity& {
    Entity& entity = world().create();
    entity.set(x, 3e7 + 0.9 + offset);
    entity.set(y, -3e7);
    return entity;
  };
  const EntityId centre = place(0).id();
  Ids inside{centre};
  for (const double offset : {-1.95, -1.0, 0.5, 1.95}) inside.insert(place(offset).id());
  for (const double offset : {-2.8, -2.25, 2.25, 2.9}) place(offset);
  server->on_connected([&](ClientId who) { REQUIRE(static_cast<bool>(interest().watch(who, centre, 2))); });
  CHECK(join().view() == inside);
}

TEST_CASE_FIXTURE(Stage, "a type inherits its parent's interval until it has its own, and a mistyped one is refused") {
  REQUIRE(static_cast<bool>(schema.add_type("bird")));
  REQUIRE(static_cast<bool>(schema.add_type("crow", {.parent = "bird"})));
  Entity& crow = spawn({}, "crow");
  Player& player = join();
  int updates = 0;
  player.entities().on_changed(health, [&](Entity&) { ++updates; });
  const auto updates_in_a_second = [&] {
    updates = 0;
    for (int tick = 0; tick < second; ++tick) {
      crow.set(health, crow.get(health) + 1);
      step();
    }
    return updates;
  };
  REQUIRE(server->pacing().set_interval("bird", 10));
  CHECK(updates_in_a_second() == 3);
  REQUIRE(server->pacing().set_interval("crow", 1));
  CHECK(updates_in_a_second() == second);
  CHECK_FALSE(server->pacing().set_interval("crwo", 2));
  CHECK_FALSE(server->pacing().set_importance("crwo", 2));
  CHECK(schema.find_type("crwo") == nullptr);
}

TEST_CASE_FIXTURE(Stage, "an entity that is created after the IDs have run out still reaches clients") {
  REQUIRE(world().use_ids({EntityId(10), 1}));
  spawn();
  const Entity& extra = spawn();
  CHECK(mentions(log, "run out of IDs"));
  CHECK(join().has(extra));
}

}  // namespace tandem::test::scope
