#include "recording/studio.hpp"
#include "recording/world_copy.hpp"

namespace tandem::test {

TEST_CASE_FIXTURE(Studio, "a server's recording shows what an onlooker of everything sees, at every tick") {
  play(40);
  truth.clear();
  Player& player = join();
  REQUIRE(static_cast<bool>(interest().watch(player.id(), Vec3{}, 1)));
  server->pacing().set_interval("orc", 5);
  record_game(300);
  check_recording(path);
  CHECK(read_file().find("plan") == std::string::npos);
}

TEST_CASE_FIXTURE(Studio, "with secrets it shows every property, and only its owner may read the file") {
  with_secrets = true;
  record_game(150, {.secrets = true, .seek_interval = 30});
  check_recording(path);
#ifndef _WIN32
  using std::filesystem::perms;
  CHECK((std::filesystem::status(path).permissions() & (perms::group_all | perms::others_all)) == perms::none);
#endif
}

TEST_CASE_FIXTURE(Studio, "a world too large for one tick's share of a key plays and seeks exactly") {
  std::vector<Entity*> crowd = spawn_many(2500);
  {
    const Recorder recorder = record(*server, {.seek_interval = 4});
    for (int tick = 0; tick < 14; ++tick) {
      for (int i = 0; i < 20; ++i) {
        crowd[random() % crowd.size()]->set(health, tick);
        const auto doomed = crowd.begin() + static_cast<std::ptrdiff_t>(random() % crowd.size());
        world().destroy((*doomed)->id());
        crowd.erase(doomed);
      }
      if (tick == 5) spawn_many(1100);
      shoot();
    }
  }
  check_recording(path);
}

TEST_CASE_FIXTURE(Studio, "huge values and a growing schema arrive in their own tick") {
  {
    const Recorder recorder = record(*server, {.seek_interval = 7});
    play(10);
    world().find(cast[0])->set(name, std::string(1'000'000, 'x'));
    for (Entity* entity : spawn_many(300)) entity->set(name, std::string(2000, 'y'));
    play(3);
    world().create("dragon").set(schema.add<double>("heat"), 0.1);
    play(10);
  }
  check_recording(path);
}

TEST_CASE_FIXTURE(Studio, "playing across seek points gives each callback once, with final values") {
  std::vector<EntityId> created;
  std::vector<EntityId> destroyed;
  world().on_created([&](Entity& entity) { created.push_back(entity.id()); });
  world().on_destroyed([&](Entity& entity, Removal) { destroyed.push_back(entity.id()); });
  record_game(200, {.seek_interval = 3});

  Replay replay(schema);
  std::multiset<EntityId> arrived;
  std::multiset<EntityId> gone;
  replay.entities().on_created([&](Entity& entity) {
    arrived.insert(entity.id());
    CHECK(replay.seek(1).error().code == ErrorCode::invalid_state);
  });
  replay.entities().on_changed(health, [&](Entity& entity, int old) { CHECK(entity.get(health) != old); });
  replay.entities().on_destroyed([&](Entity& entity, Removal) {
    gone.insert(entity.id());
    CHECK(entity.get(health) == -1);
  });
  REQUIRE(replay.open(path));
  REQUIRE(replay.advance(1h));
  CHECK(replay.tick() == 200);
  const auto was_seen = [&](EntityId id) {
    return std::ranges::any_of(truth, [&](const auto& entry) { return entry.second.portraits.contains(id); });
  };
  for (const EntityId id : created) CHECK(arrived.count(id) == (was_seen(id) ? 1 : 0));
  for (const EntityId id : destroyed) CHECK(gone.count(id) == (was_seen(id) ? 1 : 0));
  CHECK(gone.size() > 20);
}

TEST_CASE_FIXTURE(Studio, "a seek keeps the entities that remain, and tells only of what differs") {
  Entity& statue = spawn();
  {
    const Recorder recorder = record(*server, {.seek_interval = 10});
    play(50);
    statue.set(health, 7);
    play(50);
  }
  Replay replay(schema);
  REQUIRE(replay.open(path));
  const Entity* copy = replay.entities().find(statue.id());
  std::vector<int> healths;
  replay.entities().on_destroyed([&](Entity& entity, Removal) { CHECK(entity.id() != statue.id()); });
  replay.entities().on_changed(health, [&](Entity& entity) {
    if (&entity == copy) healths.push_back(entity.get(health));
  });
  for (const Tick tick : {95, 60, 5, 45}) REQUIRE(replay.seek(tick));
  CHECK(healths == std::vector{7, 100});
}

TEST_CASE_FIXTURE(Studio, "a seek also keeps the entities that are younger than its seek point") {
  record_game(120, {.seek_interval = 40});
  Replay replay(schema);
  REQUIRE(replay.open(path));
  std::set<EntityId> removed;
  replay.entities().on_destroyed([&](Entity& entity, Removal) { removed.insert(entity.id()); });
  for (Tick tick = replay.last_tick(); tick > 3; tick -= 3) {
    const Picture before(replay.entities());
    removed.clear();
    REQUIRE(replay.seek(tick));
    REQUIRE(shows_truth(replay));
    for (const Entity& entity : replay.entities())
      REQUIRE_MESSAGE(!(before.portraits.contains(entity.id()) && removed.contains(entity.id())), "tick ", tick);
  }
}

TEST_CASE_FIXTURE(Studio, "local entities do not pile up in a recorder that waits for its client to connect") {
  Client client(schema);
  recording::WorldCopy shadow(client.entities());
  shadow.commit();
  client.entities().create_local();
  CHECK(!shadow.has_news());
}

TEST_CASE_FIXTURE(Studio, "a client's recording is its mirror, on a bad link and across a restart of the server") {
  network.set_conditions(bad_link);
  Player& player = connect();
  Recorder recorder = record(player, {.seek_interval = 25});
  play(5);
  sync(player);
  REQUIRE(static_cast<bool>(interest().watch(player.id(), Vec3{}, 6)));
  std::map<Tick, Picture> mirrored;
  for (int i = 0; i < 200; ++i) {
    play(1);
    mirrored[player.server_tick()] = Picture(player.entities());
  }
  const auto left = std::ranges::count(player.removed, Removal::left_view, &std::pair<EntityId, Removal>::second);
  const ClientId first_session = player.id();

  restart();
  spawn({1, 2, 3}, "newcomer");
  step_until([&] { return player.state() == ClientState::disconnected; });
  REQUIRE(player.connect(address));
  settle();
  REQUIRE(recorder.close());

  Replay replay(schema);
  int left_in_replay = 0;
  replay.entities().on_destroyed([&](Entity&, Removal how) { left_in_replay += how == Removal::left_view; });
  REQUIRE(replay.open(path));
  CHECK(replay.recorded_by() == first_session);
  mirrored.erase(std::prev(mirrored.end()));  // More of that tick may have come later.
  for (const auto& [tick, picture] : mirrored) {
    REQUIRE(replay.advance(std::chrono::duration<double>(static_cast<double>(tick - replay.tick()) / second)));
    REQUIRE_MESSAGE((Picture(replay.entities()) == picture), "tick ", tick);
  }
  CHECK(left > 5);
  CHECK(left_in_replay >= left - 2);
  REQUIRE(replay.seek(replay.last_tick()));
  CHECK((Picture(replay.entities()) == Picture(player.entities())));
  CHECK(replay.entities().begin()->type() == "newcomer");
  REQUIRE(replay.seek(mirrored.rbegin()->first));
  CHECK((Picture(replay.entities()) == mirrored.rbegin()->second));
}

TEST_CASE_FIXTURE(Studio, "an entity that is replaced within one poll is recorded as the new one") {
  const EntityId id = spawn({}, "old").id();
  Player& player = join({.timeout = 1s});
  Recorder recorder = record(player);
  step();
  player.disconnect();
  restart();
  REQUIRE(spawn({}, "new").id() == id);
  REQUIRE(player.connect(address));
  while (server->clients().empty()) step();
  player.stalled = true;
  step(3);
  player.stalled = false;
  settle();
  REQUIRE(recorder.close());

  Replay replay;
  REQUIRE(replay.open(path));
  CHECK(replay.entities().find(id)->type() == "old");
  REQUIRE(replay.advance(1h));
  REQUIRE(replay.entities().size() == 1);
  CHECK(replay.entities().find(id)->type() == "new");
  REQUIRE(replay.seek(replay.first_tick()));
  CHECK(replay.entities().find(id)->type() == "old");
}

TEST_CASE_FIXTURE(Studio, "a world at rest costs one small frame a second, and a recorder may outlive its server") {
  spawn_many(100);
  Recorder recorder = record(*server);
  step();
  const std::uint64_t start = recorder.bytes_written();
  step(10 * second + 5);
  CHECK(recorder.bytes_written() - start <= 10 * 25);
  server.reset();
  REQUIRE(recorder.close());

  Replay replay;
  REQUIRE(replay.open(path));
  CHECK(replay.last_tick() == 10 * second + 6);
  for (int frame = 0; frame < 144; ++frame) REQUIRE(replay.advance(std::chrono::duration<double>(1.0 / 144)));
  CHECK(replay.tick() == 1 + second);
}

TEST_CASE_FIXTURE(Studio, "seek points come by themselves, so a seek reads little of a long recording") {
  const std::vector<Entity*> crowd = spawn_many(500);
  {
    const Recorder recorder = record(*server);
    for (int tick = 1; tick <= 500; ++tick) {
      for (Entity* entity : crowd) entity->set(health, tick * static_cast<int>(entity->id().value()));
      server->tick();
    }
  }
  std::string bytes = read_file();
  bytes[bytes.size() / 2] ^= 1;
  write_file(bytes);
  Replay replay(schema);
  REQUIRE(replay.open(path));
  REQUIRE(outcome(replay.seek(500)) == "fine");
  CHECK(replay.entities().find(EntityId(3))->get(health) == 1500);
}

TEST_CASE_FIXTURE(Studio, "a replay refuses what does not fit, and says why") {
  play(5);
  record_game(5);
  Schema other;
  other.add<std::string>("health");
  CHECK(mentions(outcome(Replay(other).open(path)), "property 'health' is int32"));
  CHECK(mentions(outcome(Replay({.max_entities = 2}).open(path)), "max_entities allows 2"));

  Replay replay;
  CHECK(replay.seek(1).error().code == ErrorCode::invalid_state);
  REQUIRE(replay.open(path));
  CHECK(replay.advance(-1s).error().code == ErrorCode::invalid_argument);
}

}  // namespace tandem::test
