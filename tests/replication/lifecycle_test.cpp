// Entities and clients come and go, in small worlds and in huge ones.

#include "support/stage.hpp"

namespace tandem::test {

TEST_CASE_FIXTURE(Stage, "an entity that dies in the tick of its birth is never seen") {
  Player& player = join();
  world().destroy(spawn().id());
  settle();
  CHECK(player.created.empty());
  CHECK(player.removed.empty());
}

TEST_CASE_FIXTURE(Stage, "callbacks see an entity's first and last values") {
  Player& player = join();
  std::vector<int> seen;
  player.entities().on_created([&](Entity& copy) { seen.push_back(copy.get(health)); });
  player.entities().on_destroyed([&](Entity& copy, Removal) { seen.push_back(copy.get(health)); });
  Entity& entity = spawn();
  const EntityId id = entity.id();
  settle();
  entity.set(health, -5);
  world().destroy(id);
  step_losing(Direction::to_client);
  settle();
  CHECK(seen == std::vector{100, -5});
  CHECK(player.removed == std::vector{std::pair(id, Removal::destroyed)});
}

TEST_CASE_FIXTURE(Stage, "a late update of a dead entity does not touch its successor") {
  Entity& first = spawn();
  const EntityId dead = first.id();
  Player& player = join();
  for (int tick = 0; tick < 10; ++tick, step()) first.set(health, tick);
  tap = [](MemoryNetwork::Datagram& datagram) { datagram.delay = 333ms; };
  first.set(health, -1);
  step();
  tap = {};
  world().destroy(dead);
  step();
  Entity& successor = spawn();
  for (int tick = 0; tick < second; ++tick) {
    successor.set(health, 1000 + tick);
    step();
    REQUIRE(player.copy_of(successor).get(health) == 1000 + tick);
    REQUIRE(player.entities().find(dead) == nullptr);
  }
  settle();
}

TEST_CASE_FIXTURE(Stage, "a late joiner gets the present world, with entities that have no properties") {
  Entity& orc = spawn({1, 2, 3}, "orc");
  const Entity& bare = world().create();
  const EntityId doomed = spawn().id();
  world().create_local().set(health, 1);
  join();
  orc.set(health, 7);
  world().destroy(doomed);
  settle();
  Player& late = connect();
  Ids at_sync;
  late.on_synced([&] { at_sync = late.view(); });
  settle();
  CHECK(at_sync == Ids{orc.id(), bare.id()});
  CHECK(late.created.size() == 2);
  CHECK(late.syncs == 1);
}

TEST_CASE_FIXTURE(Stage, "a mirror refuses writes, and keeps local entities to itself") {
  const Entity& entity = spawn();
  Player& player = join();
  const Status written = player.copy_of(entity).set(health, 1);
  REQUIRE_FALSE(written);
  CHECK(written.error().code == ErrorCode::read_only);
  CHECK_FALSE(player.entities().destroy(entity.id()));
  const EntityId local = player.entities().create_local().id();
  step(3 * second);
  settle();
  CHECK(player.entities().find(local) != nullptr);
  CHECK(world().size() == 1);
}

TEST_CASE_FIXTURE(Stage, "callbacks run after all that arrived is applied, and only for real changes") {
  Entity& a = spawn();
  Entity& b = spawn();
  Player& player = join();
  int calls = 0;
  player.entities().on_changed(health, [&](Entity&, int old) {
    ++calls;
    CHECK(old == 100);
    CHECK(difference(player, world()) == std::string());
  });
  a.set(health, 1);
  b.set(health, 2);
  b.set(target, spawn().id());
  settle();
  a.set(health, 50);
  a.set(health, 1);
  a.set(name, "renamed");
  settle();
  CHECK(calls == 2);
}

TEST_CASE_FIXTURE(Stage, "a change callback may destroy its entity, spawn a thousand and cancel itself") {
  Entity& entity = spawn();
  Player& player = join();
  int first_calls = 0;
  int second_calls = 0;
  Subscription first = world().on_changed(health, [&](Entity& changed) {
    ++first_calls;
    world().destroy(changed.id());
    spawn_many(1000);
    first.cancel();
  });
  const EntityId id = entity.id();
  world().on_changed(health, [&](Entity& changed) { second_calls += changed.id() == id ? 1 : 0; });
  entity.set(health, 0);
  settle();
  CHECK(first_calls == 1);
  CHECK(second_calls == 1);
  CHECK(player.entities().size() == 1000);
}

TEST_CASE_FIXTURE(Stage, "a client may disconnect from its own callback") {
  Player& player = join();
  player.entities().on_created([&](Entity&) { player.disconnect(); });
  spawn_many(500);
  settle();
  CHECK(player.ended_as(ReasonCode::client_left));
}

TEST_CASE_FIXTURE(Stage, "disconnecting a client in the middle of a tick skips no other") {
  Player& first = join();
  Player& middle = join();
  Player& last = join();
  interest().set_predicate([&](ClientId client, const Entity&) {
    if (client == middle.id()) server->disconnect(client);
    return true;
  });
  const Entity& entity = spawn();
  step();
  CHECK(first.has(entity));
  CHECK(last.has(entity));
  settle();
  CHECK(middle.ended_as(ReasonCode::kicked));
  CHECK(departures.size() == 1);
  CHECK(server->clients() == std::vector{first.id(), last.id()});
}

TEST_CASE_FIXTURE(Stage, "both sides learn why a session ended") {
  const Entity& entity = spawn();
  Player& player = join();
  Reason reason{ReasonCode::first_game_code, "cheating"};
  SUBCASE("the game's reason") { server->disconnect(player.id(), reason); }
  SUBCASE("the client leaves") {
    reason = {ReasonCode::client_left, "the client left"};
    player.disconnect();
  }
  SUBCASE("the server closes") {
    reason = {ReasonCode::server_closed, "maintenance"};
    server->close(reason);
  }
  step(second);
  REQUIRE(player.ended_as(reason.code));
  CHECK(player.endings[0].text == reason.text);
  REQUIRE(departures.size() == 1);
  CHECK(departures[0].first == player.id());
  CHECK(departures[0].second.code == reason.code);
  CHECK(departures[0].second.text == reason.text);
  CHECK(player.has(entity));
  CHECK(server->clients().empty());
}

TEST_CASE_FIXTURE(Stage, "a client that finds no server says so") {
  server->close();
  Player& player = connect();
  step_until([&] { return !player.endings.empty(); }, 11 * second);
  CHECK(player.ended_as(ReasonCode::unreachable));
}

TEST_CASE_FIXTURE(Stage, "a client that comes back has a new ID and nothing stale") {
  const EntityId doomed = spawn().id();
  Entity& buffed = spawn();
  buffed.set(mana, 3);
  Player& player = join();
  const ClientId old_id = player.id();
  player.disconnect();
  step();
  world().destroy(doomed);
  buffed.remove(mana);
  spawn();
  REQUIRE(player.connect(address));
  settle();
  CHECK(player.id() != old_id);
  CHECK(player.syncs == 2);
}

TEST_CASE_FIXTURE(Stage, "a join into a changing world keeps its budget, syncs once and starves no one") {
  constexpr std::uint32_t budget = 30'000;
  std::vector<Entity*> entities = spawn_many(2000);
  Entity& clock = spawn();
  Player& resident = join();
  network.set_conditions(1, {.latency = 30ms, .loss = 0.05, .seed = 3});
  server->on_connected([&](ClientId client) { server->pacing().set_budget(client, budget); });
  Player& joiner = connect();
  int ticks = 0;
  for (; !joiner.synced(); ++ticks) {
    REQUIRE(ticks < 10 * second);
    for (std::size_t i = ticks % 10; i < entities.size(); i += 10) entities[i]->set(health, ticks);
    for (int i = 0; i < 5; ++i) world().destroy(std::exchange(entities[(ticks * 37 + i * 401) % 2000], &spawn())->id());
    clock.set(health, ticks);
    step();
    REQUIRE(resident.copy_of(clock).get(health) == ticks);
  }
  CHECK(sent_to(joiner) <= budget * (ticks + 1) / second);
  CHECK(joiner.entities().size() > 1900);
  settle();
  CHECK(joiner.syncs == 1);
}

TEST_CASE_FIXTURE(Stage,
                  "a join of 100,000 entities is paced, and holds up neither other clients nor what has arrived") {
  Entity& clock = spawn();
  Player& resident = join();
  interest().set_scope(resident.id(), Scope::watched);
  interest().set_visibility(clock.id(), Visibility::shown);
  visible = [&](ClientId client, const Entity& entity) { return client != resident.id() || &entity == &clock; };
  spawn_many(100'000);
  Player& joiner = connect();
  int ticks = 0;
  for (; !joiner.synced(); ++ticks) {
    REQUIRE(ticks < 10 * second);
    const std::uint64_t before = sent_to(joiner);
    clock.set(health, ticks);
    step();
    REQUIRE(sent_to(joiner) - before <= ServerOptions().bytes_per_second / second * 3 / 2);
    REQUIRE(resident.copy_of(clock).get(health) == ticks);
    if (joiner.has(clock)) REQUIRE(joiner.copy_of(clock).get(health) == ticks);
  }
  MESSAGE("100,000 entities joined in ", ticks, " ticks and ", sent_to(joiner), " B");
  CHECK(joiner.entities().size() == 100'001);
  settle();
}

TEST_CASE_FIXTURE(Stage, "a large value arrives whole and stalls nothing else, even when it changes on the way") {
  std::size_t size = 1 << 20;
  SUBCASE("1 MB") {}
  SUBCASE("3 KB") { size = 3000; }
  Entity& book = spawn();
  Entity& clock = spawn();
  Player& player = join();
  network.set_conditions({.latency = 30ms, .loss = 0.05, .seed = 5});
  const Entity& copy = player.copy_of(book);
  const auto write = [&](char letter) {
    book.set(name, std::string(size, letter));
    book.set(health, static_cast<unsigned char>(letter));
  };
  player.entities().on_changed(
      name, [&](Entity&) { CHECK((copy.get(name) == std::string(size, static_cast<char>(copy.get(health))))); });
  clock.set(mana, 0);
  for (int tick = 0; copy.get(health) != 'c'; ++tick) {
    REQUIRE(tick < 10 * second);
    if (tick < 3) write(static_cast<char>('a' + tick));
    clock.set(mana, tick);
    step();
    REQUIRE(tick - player.copy_of(clock).get(mana) <= 6);
  }
  settle();
}

TEST_CASE_FIXTURE(Stage, "a value past the limit is refused, and the mirror keeps the old one") {
  Entity& entity = spawn();
  entity.set(name, "short");
  Player& player = join();
  const Status written = entity.set(name, std::string(max_value_bytes + 1, 'x'));
  REQUIRE_FALSE(written);
  CHECK(mentions(written.error().message, "max_value_bytes"));
  settle();
  CHECK(player.copy_of(entity).get(name) == "short");
}

}  // namespace tandem::test
