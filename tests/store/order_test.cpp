// No order of calls may crash, or save a world that is not that of a tick.

#include "store/support/scene.hpp"

TEST_CASE_FIXTURE(Scene, "what the game does after a tick is not saved with that tick") {
  const StoreOptions options{.location = folder / "world.db", .save_interval = 0ms};
  Host& host = start(options);
  const EntityId chest = (*host.entities().create("", {{"gold", 1}}))->id();
  const EntityId orc = (*host.entities().create("", {{"name", std::string(200, 'x')}}))->id();
  host.server.tick();
  host.entities().find(chest)->set(gold, 2);
  host.entities().destroy(orc);
  host.store->after_tick();
  wait_until([&] { return host.store->durable_tick() == 1; }, [&] { host.store->poll(); });
  crash(host);

  Host& next = start(options);
  REQUIRE(next.entities().size() == 2);
  CHECK(next.entities().find(chest)->get(gold) == 1);
  CHECK(next.entities().find(orc)->get(name) == std::string(200, 'x'));
}

TEST_CASE_FIXTURE(Scene, "a trade with a user who is being unloaded is saved whole") {
  const StoreOptions options{.location = folder / "world.db", .save_interval = 0ms};
  Host& host = start(options);
  Client& client = join(host, 7);
  const EntityId hero = host.entities().create().id();
  const EntityId chest = host.entities().create().id();
  host.entities().find(hero)->set_owner(client.id());
  client.disconnect();
  int paid = 0;
  until([&] {
    for (int i = 0; i < 2; ++i) {
      host.server.tick();
      host.entities().find(hero)->set(gold, -++paid);
      host.entities().find(chest)->set(gold, paid);
    }
    host.server.poll();
    host.store->poll();
    REQUIRE_OK(host.store->status());
    if (host.entities().find(hero) != nullptr) step();
    return host.entities().find(hero) == nullptr;
  });
  save(host);
  crash(host);

  Host& next = start(options);
  REQUIRE(next.joined[join(next, 7).id()] == std::vector{hero});
  CHECK(next.entities().find(hero)->get(gold) == -paid);
  CHECK(next.entities().find(chest)->get(gold) == paid);
}

TEST_CASE_FIXTURE(Scene, "a store follows its server through a move, and outlives it") {
  const StoreOptions options{folder / "world.db"};
  auto first = std::make_unique<Server>(schema);
  auto store = *Store::open(*first, options);
  auto second = std::make_unique<Server>(std::move(*first));
  first.reset();
  REQUIRE_OK(store->load());
  second->entities().create();
  second->tick();
  store->after_tick();
  wait_until([&] { return store->durable_tick() == 1; }, [&] { store->poll(); });

  second->entities().create();
  second.reset();
  store->poll();
  store->after_tick();
  store->announce("127.0.0.1:1");
  CHECK_FAILS(store->status(), "the server was destroyed");
  CHECK_FAILS(store->load(), "the server was destroyed");
  CHECK_FAILS(store->hand_off({EntityId(1), "east"}), "the server was destroyed");
  CHECK_FAILS(store->close(), "after tick 1 was not saved");
  CHECK(start(options).entities().size() == 1);
}

TEST_CASE_FIXTURE(Scene, "a store that is closed where it cannot tick says what it did not save") {
  Host& host = start({folder / "world.db"});
  std::string outcome;
  host.server.on_connected([&](ClientId) {
    host.entities().create();
    outcome = message_of(host.store->close());
  });
  connect(host, 7);
  until([&] { return !outcome.empty(); });
  CHECK(outcome.find("was not saved") != std::string::npos);
}

TEST_CASE_FIXTURE(Scene, "a store that is told to unload inside a tick stops, and loses no user's entity") {
  const StoreOptions options{folder / "world.db"};
  Host& host = start(options);
  Client& client = join(host, 7);
  host.entities().create().set_owner(client.id());
  save(host);
  host.server.on_ticked([&](const ChangeSet&) { host.store->after_tick(); });
  client.disconnect();
  until([&] { return !host.store->status(); });
  CHECK_FAILS(host.store->status(), "inside Server::tick()");
  crash(host);
  Host& next = start(options);
  CHECK(next.joined[join(next, 7).id()].size() == 1);
}
