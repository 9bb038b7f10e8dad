// The desync check, proved by corrupting a mirror on purpose.

#include "model/access.hpp"
#include "support/stage.hpp"

namespace tandem::test {

using detail::Access;

TEST_CASE_FIXTURE(Stage, "a corrupted mirror is noticed, named, counted on both sides and healed") {
  const std::vector<Entity*> entities = spawn_many(20);
  Entity& entity = *entities[13];
  entity.set(name, "orc");
  entity.set(items, {1, 2, 3});
  entity.set(scores, {{"a", 1}});
  Player& player = join();
  const Player& other = join();
  settle();
  Entity& copy = player.copy_of(entity);
  const Entity* untouched = &player.copy_of(*entities[0]);
  const auto property = [&](const std::string& called) {
    return "'" + called + "' of entity " + std::to_string(entity.id().value());
  };
  std::string complaint;
  SUBCASE("a number") { Access::assign(copy, health, 99), complaint = property("health"); }
  SUBCASE("one step of a vector") {
    Access::assign(copy, position, Vec3{13, 0.14F, 0}), complaint = property("position");
  }
  SUBCASE("a string") { Access::assign(copy, name, "elf"), complaint = property("name"); }
  SUBCASE("a list's order") { Access::assign(copy, items, List<int>{2, 1, 3}), complaint = property("items"); }
  SUBCASE("a map") { Access::assign(copy, scores, Map<std::string, int>{{"a", 2}}), complaint = property("scores"); }
  SUBCASE("a lost property") { Access::remove(copy, name), complaint = property("name"); }
  SUBCASE("a property too many") { Access::assign(copy, mana, 1), complaint = property("mana"); }
  SUBCASE("the owner") { Access::set_owner(copy, other.id()), complaint = "entity 14 has the wrong owner"; }
  REQUIRE(difference(player, world()) != std::string());

  step_until([&] { return player.stats().desyncs != 0; }, 20 * second);
  CHECK_FALSE(player.synced());
  expected_desyncs = 1;
  settle();
  CHECK(mentions(player.log, complaint));
  CHECK(mentions(log, complaint));
  CHECK(stats(player).desyncs == 1);
  CHECK(player.syncs == 2);
  CHECK(other.syncs == 1);
  CHECK(&player.copy_of(*entities[0]) == untouched);
  CHECK(player.removed.empty());
  step(20 * second);
  settle();
}

TEST_CASE_FIXTURE(Stage, "a desync is healed over a bad link while the world moves on") {
  std::vector<Entity*> entities = spawn_many(12);
  Player& player = join();
  settle();
  network.set_conditions(bad_link);
  Access::assign(player.copy_of(*entities[0]), health, -1);
  for (int tick = 0; player.syncs < 2; ++tick, step()) {
    REQUIRE(tick < 60 * second);
    for (Entity* entity : entities) entity->set(mana, tick);
    world().destroy(std::exchange(entities.back(), &spawn())->id());
  }
  expected_desyncs = 1;
  settle();
}

TEST_CASE_FIXTURE(Stage, "loss, reordering and a tight budget raise no false alarm") {
  restart({.bytes_per_second = 10'000, .checks_per_second = 50});
  const auto gold = schema.add<int>("gold", {.audience = Audience::owner});
  network.set_conditions(bad_link);
  std::vector<Entity*> entities = spawn_many(100);
  const Player& player = join();
  for (int tick = 0; tick < 60 * second; ++tick, step()) {
    for (std::size_t i = tick % 7; i < entities.size(); i += 7) entities[i]->set(Group{health, gold}, tick, -tick);
    entities[tick * 13 % 100]->edit(items).push_back(tick);
    entities[tick * 17 % 100]->set_owner(tick % 3 == 0 ? player.id() : ClientId());
    if (tick % 20 == 0) world().destroy(std::exchange(entities[tick % 97], &spawn())->id());
  }
  settle();
  CHECK(player.syncs == 1);
}

}  // namespace tandem::test
