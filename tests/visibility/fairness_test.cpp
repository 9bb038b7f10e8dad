// Nothing large, late or unruly may hold up or confuse the rest.

#include "support/stage.hpp"

namespace tandem::test {

TEST_CASE("a burst of large records keeps to the budget, and what the client owns keeps moving") {
  Stage stage({.bytes_per_second = 16'000});
  const std::vector<Entity*> others = stage.spawn_many(64);
  Entity& own = stage.spawn();
  Player& player = stage.join();
  own.set_owner(player.id());
  stage.settle();

  for (Entity* other : others) other->set(stage.name, std::string(1000, 'x'));
  int longest_lag = 0;
  for (int tick = 1; tick <= 5 * second; ++tick) {
    const std::uint64_t before = stage.sent_to(player);
    own.set(stage.mana, tick);
    stage.step();
    REQUIRE(stage.sent_to(player) - before < 2500);
    longest_lag = std::max(longest_lag, tick - player.copy_of(own).get(stage.mana));
  }
  CHECK(longest_lag <= 3);
  stage.settle();
}

TEST_CASE("several huge values do not hold up one that is merely large") {
  Stage stage({.bytes_per_second = 100'000});
  const std::vector<Entity*> entities = stage.spawn_many(6);
  Player& player = stage.join();
  for (std::size_t i = 1; i < entities.size(); ++i) entities[i]->set(stage.name, std::string(15 << 20, 'x'));
  stage.step(second);
  entities[0]->set(stage.name, std::string(2000, 'y'));
  CHECK(stage.step_until([&] { return player.copy_of(*entities[0]).has(stage.name); }) < second);
}

TEST_CASE_FIXTURE(Stage, "an interval holds back none of what a client owns") {
  Player& player = join();
  std::vector<Entity*> own;
  for (int i = 0; i < 8; ++i) own.emplace_back(&spawn({}, "slow"))->set_owner(player.id());
  server->pacing().set_interval("slow", 10);
  for (int tick = 1; tick <= second; ++tick) {
    for (Entity* entity : own) entity->set(mana, tick);
    step();
    for (const Entity* entity : own) REQUIRE(player.copy_of(*entity).get(mana) == tick);
  }
}

TEST_CASE("a client whose view is narrowed while it joins is synced only when the new view has arrived") {
  Stage stage({.bytes_per_second = 50'000});
  for (int i = 0; i < 5000; ++i) stage.spawn();
  Player& player = stage.connect();
  stage.step_until([&] { return player.entities().size() > 0; });
  REQUIRE(stage.interest().watch(player.id(), Vec3{}, 10));
  stage.sync(player);
  CHECK(player.entities().size() == 5000);
}

TEST_CASE_FIXTURE(Stage, "the predicate sees only live entities, and can break nothing") {
  const Player& player = join();
  Entity& entity = spawn();
  const EntityId id = entity.id();
  REQUIRE(interest().watch(player.id(), Vec3{}, 100));

  SUBCASE("one that moves and dies in a tick is not asked about") {
    interest().set_predicate([&](ClientId, const Entity& asked) { return world().find(asked.id())->id() == id; });
    settle();
    entity.set(position, {50, 0, 0});
    world().destroy(id);
    settle();
    CHECK(player.removed == std::vector{std::pair(id, Removal::destroyed)});
  }
  SUBCASE("it cannot change the world or the rules") {
    interest().set_predicate([&](ClientId client, const Entity&) {
      CHECK_FALSE(world().destroy(id));
      CHECK_FALSE(entity.set(position, {1, 2, 3}));
      CHECK_FALSE(interest().watch(client, Vec3{}, 5));
      interest().set_predicate(nullptr);
      return true;
    });
    settle();
    CHECK(player.view() == Ids{id});
    CHECK(mentions(log, "the predicate cannot change"));
  }
  SUBCASE("one that throws hides") {
    interest().set_predicate([](ClientId, const Entity&) -> bool { throw std::runtime_error("no map"); });
    step(second);
    CHECK(player.view().empty());
    CHECK(mentions(log, "predicate threw"));
  }
}

TEST_CASE_FIXTURE(Stage, "a kick for being idle is not taken for a dropped link") {
  const Player& player = join();
  server->disconnect(player.id(), {ReasonCode::timed_out, "idle"});
  step(5 * second);
  REQUIRE(player.ended_as(ReasonCode::kicked));
  CHECK(player.endings[0].text == "idle");
  CHECK(departures.at(0).second.code == ReasonCode::timed_out);
  CHECK(server->clients().empty());
}

TEST_CASE_FIXTURE(Stage, "a client measures its own round trip") {
  network.set_conditions({.latency = 100ms});
  const Player& player = join();
  step(10 * second);
  CHECK(player.stats().round_trip >= 200ms);
  CHECK(player.stats().round_trip < 300ms);
}

TEST_CASE_FIXTURE(Stage, "a property that a client declares late is filled in, and keeps up") {
  Entity& entity = spawn();
  entity.set(name, "orc");
  Schema own;
  own.add<Vec3>("position");
  Player& player = sync(connect_with(own));
  const auto move = [&](int ticks) {
    for (int tick = 0; tick < ticks; ++tick, step()) entity.set(mana, entity.get(mana) + 1);
  };
  move(10);
  const Key<int> own_mana = own.add<int>("mana");
  const Key<std::string> own_name = own.add<std::string>("name");
  move(second);
  CHECK(player.copy_of(entity).get(own_name) == "orc");
  CHECK(player.copy_of(entity).get(own_mana) == entity.get(mana));
  CHECK(player.stats().desyncs == 0);
}

TEST_CASE_FIXTURE(Stage, "an entity that only creeps for a long time, and so is forgotten as a mover, moves again") {
  Entity& entity = spawn();
  Player& player = join();
  const auto move = [&](int ticks, float stride) {
    for (int tick = 0; tick < ticks; ++tick, step()) entity.set(position, {entity.get(position).x + stride, 0, 0});
  };
  move(10, 1);
  move(800, 1e-6F);
  move(1, 1);
  CHECK(player.copy_of(entity).get(position).x == doctest::Approx(11));
  settle();
}

}  // namespace tandem::test
