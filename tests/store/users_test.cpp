#include "store/support/scene.hpp"

TEST_CASE_FIXTURE(Scene, "a user's entities are unloaded when the user leaves, and come back with the user") {
  const StoreOptions options{any_store(folder)};
  Host& host = start(options);
  Client& client = join(host, UINT64_MAX);
  CHECK(host.joined[client.id()].empty());
  Entity& hero = host.entities().create();
  const EntityId id = hero.id();
  hero.set_owner(client.id());
  host.server.on_disconnected([&](ClientId, const Reason&) { host.entities().find(id)->set(gold, 12); });
  bool seen_unloading = false;
  host.entities().on_destroyed(
      [&](Entity& entity, Removal) { seen_unloading = host.store->is_unloading(entity.id()); });
  client.disconnect();
  until([&] { return host.entities().size() == 0; });
  CHECK(seen_unloading);

  Client& again = join(host, UINT64_MAX);
  CHECK(host.joined[again.id()] == std::vector{id});
  CHECK(host.entities().find(id)->owner() == again.id());
  until([&] { return again.entities().find(id) != nullptr; });
  CHECK(again.entities().find(id)->get(gold) == 12);

  host.entities().find(id)->set(gold, 13);
  save(host);
  crash(host);
  Host& next = start(options);
  CHECK(next.entities().size() == 0);
  join(next, UINT64_MAX);
  CHECK(next.entities().find(id)->get(gold) == 13);
}

TEST_CASE_FIXTURE(Scene, "a second connection of a user takes over the entities as they are") {
  Host& host = start({.location = any_store(folder), .save_interval = 1h});
  Client& old = join(host, 7);
  Entity& hero = host.entities().create();
  const EntityId id = hero.id();
  hero.set_owner(old.id());
  save(host);
  hero.set(gold, 99);

  Client& overtaken = connect(host, 7);
  Client& newest = join(host, 7);
  CHECK(host.entities().size() == 1);
  CHECK(host.entities().find(id)->get(gold) == 99);
  CHECK(host.entities().find(id)->owner() == newest.id());
  until([&] { return endings.contains(&old) && endings.contains(&overtaken); });
  CHECK(endings[&old].text == "this user has connected again");
}

TEST_CASE_FIXTURE(Scene, "an entity goes with whoever owns it last, and stays destroyed") {
  const StoreOptions options{any_store(folder)};
  Host& host = start(options);
  const ClientId ann = join(host, 1).id();
  const ClientId bob = join(host, 2).id();
  std::vector<Entity*> things;
  for (int i = 0; i < 3; ++i) things.emplace_back(&host.entities().create())->set_owner(ann);
  const EntityId given = things[0]->id();
  const EntityId dropped = things[1]->id();
  save(host);
  things[0]->set_owner(bob);
  things[1]->set_owner({});
  host.entities().destroy(things[2]->id());
  stop(host);

  Host& next = start(options);
  CHECK(next.entities().size() == 1);
  CHECK(next.entities().find(dropped) != nullptr);
  CHECK(next.joined[join(next, 1).id()].empty());
  CHECK(next.joined[join(next, 2).id()] == std::vector{given});
}

TEST_CASE_FIXTURE(Scene, "an entity of a shared type stays the world's, whoever owns it") {
  REQUIRE(schema.add_type("vehicle", {.shared = true}));
  REQUIRE(schema.add_type("car", {.parent = "vehicle"}));
  const StoreOptions options{any_store(folder)};
  Host& host = start(options);
  const Client& driver = join(host, 1);
  Entity& hero = host.entities().create();
  Entity& car = host.entities().create("car");
  const EntityId hero_id = hero.id();
  const EntityId car_id = car.id();
  hero.set_owner(driver.id());
  car.set_owner(driver.id());
  car.set(gold, 5);
  save(host);
  crash(host);

  Host& next = start(options);
  REQUIRE(next.entities().find(car_id) != nullptr);
  CHECK(next.entities().find(car_id)->get(gold) == 5);
  Client& again = join(next, 1);
  CHECK(next.joined[again.id()] == std::vector{hero_id});
  CHECK(!next.entities().find(car_id)->owner());

  next.entities().find(car_id)->set_owner(again.id());
  again.disconnect();
  until([&] { return next.entities().find(hero_id) == nullptr; });
  CHECK(next.entities().find(car_id) != nullptr);
}

TEST_CASE_FIXTURE(Scene, "a client with no ticket joins with nothing, and its entities are the world's") {
  tickets = false;
  const StoreOptions options{any_store(folder)};
  Host& host = start(options);
  host.entities().create().set_owner(join(host, 0).id());
  stop(host);
  CHECK(start(options).entities().size() == 1);
}

TEST_CASE_FIXTURE(Scene, "a user whose save cannot be loaded is turned away, not started afresh") {
  const StoreOptions options{any_store(folder)};
  Host& host = start(options);
  host.entities().create().set_owner(join(host, 7).id());
  stop(host);
  sql(options.location, "UPDATE tandem_entities SET checksum = checksum + 1");

  Host& next = start(options);
  Client& client = connect(next, 7);
  until([&] { return endings.contains(&client); });
  CHECK(endings[&client].code == ReasonCode::rejected);
  CHECK(next.joined.empty());
  CHECK(next.has_logged("cannot load user 7: entity 1 is damaged"));
  join(next, 8);
  stop(next);
  CHECK(sql(options.location, "SELECT count(*) FROM tandem_entities WHERE user_id = 7") == 1);
}

TEST_CASE_FIXTURE(Scene, "a user sees nothing until the game has set up the view") {
  Host& host = start({any_store(folder)});
  host.entities().create();
  host.store->on_joined([&](ClientId client, const auto&) {
    host.server.interest().set_scope(client, Scope::watched);
    host.entities().create().set_owner(client);
  });
  for (int user = 1; user <= 3; ++user) {
    Client& client = connect(host, user);
    client.entities().on_created([&](Entity& entity) { CHECK(entity.owner() == client.id()); });
    until([&] { return client.synced(); });
    CHECK(client.entities().size() == 1);
  }
}

TEST_CASE_FIXTURE(Scene, "on_joined callbacks run in order, and each can be cancelled, even while it runs") {
  Host& host = start({folder / "world.db"});
  std::string calls;
  Subscription once;
  once = host.store->on_joined([&](ClientId, const auto&) {
    once.cancel();
    calls += 'a';
    host.store->on_joined([&](ClientId, const auto&) { calls += 'c'; });
  });
  host.store->on_joined({});
  Subscription second = host.store->on_joined([&](ClientId, const auto&) { calls += 'b'; });
  join(host, 1);
  CHECK(calls == "ab");
  join(host, 2);
  CHECK(calls == "abbc");
  second.cancel();
  join(host, 3);
  CHECK(calls == "abbcc");
}

TEST_CASE_FIXTURE(Scene, "the store releases its own hold on a client, and not the game's") {
  SUBCASE("with a ticket") {}
  SUBCASE("with none") { tickets = false; }
  Host& host = start({folder / "world.db"});
  host.entities().create();
  host.server.on_connected([&](ClientId client) { host.server.admission().hold(client); });
  Client& client = join(host, tickets ? 7 : 0);
  for (int i = 0; i < 50; ++i) step();
  CHECK(client.entities().size() == 0);
  host.server.admission().release(client.id());
  until([&] { return client.entities().size() == 1; });
}

TEST_CASE_FIXTURE(Scene, "a client with no ticket sees nothing either, while the store cannot announce it") {
  tickets = false;
  Host& host = start({folder / "world.db"});
  host.entities().create();
  REQUIRE_OK(host.store->close());
  Client& client = connect(host, 0);
  until([&] { return client.state() == ClientState::connected; });
  for (int i = 0; i < 50; ++i) step();
  REQUIRE(host.joined.empty());
  CHECK(client.entities().size() == 0);
}
