#include <tandem/ticket.hpp>

#include "fleet.hpp"

TEST_CASE_FIXTURE(Fleet, "a player goes to another zone with all that it owns, and its client follows") {
  Host& west = start_zone("west");
  Host& east = start_zone("east");
  Client& client = join(west, 7);
  const EntityId hero = create_for(west, client, 1);
  const EntityId sword = create_for(west, client);
  const EntityId dog = west.entities().create().id();
  const EntityId tree = west.entities().create().id();
  CHECK(east.entities().create().id() > tree);
  until([&] { return client.synced(); });
  int arrivals = 0;
  client.on_synced([&] { ++arrivals; });

  bool done = false;
  REQUIRE_OK(
      west.store->hand_off({hero, "east", {dog}, [&](const Status& outcome) { done = static_cast<bool>(outcome); }}));
  CHECK_FAILS(west.store->hand_off({sword, "east"}), "already");
  west.entities().find(hero)->set(gold, 2);
  until([&] { return arrivals > 0 && client.entities().find(hero) && client.entities().find(dog); });

  CHECK(done);
  CHECK(arrivals == 1);
  CHECK(endings.empty());
  CHECK(east.joined[client.id()] == std::vector{hero, sword});
  CHECK(east.server.admission().find(client.id())->data == "pass");
  CHECK(client.entities().find(hero)->get(gold) == 2);
  CHECK(client.entities().find(tree) == nullptr);
  CHECK(west.entities().size() == 1);

  REQUIRE_OK(hand_off(east, hero, "west", {dog}));
  until([&] { return west.entities().size() == 4 && client.entities().find(tree); });
  CHECK(east.entities().size() == 1);
  CHECK(west.store->stats().hand_offs == 1);
}

TEST_CASE_FIXTURE(Fleet, "a shared entity that is named in a hand-off arrives with its owner, and stays there") {
  REQUIRE(schema.add_type("car", {.shared = true}));
  Host& west = start_zone("west");
  Host& east = start_zone("east");
  Client& client = join(west, 7);
  const EntityId hero = create_for(west, client);
  Entity& parked = west.entities().create("car");
  Entity& driven = west.entities().create("car");
  const EntityId car = driven.id();
  parked.set_owner(client.id());
  driven.set_owner(client.id());

  REQUIRE_OK(hand_off(west, hero, "east", {car}));
  until([&] { return !east.joined.empty() && client.synced(); });
  CHECK(east.joined[client.id()] == std::vector{hero, car});
  CHECK(west.entities().size() == 1);

  client.disconnect();
  until([&] { return east.entities().find(hero) == nullptr; });
  stop(east);
  CHECK(start_zone("east").entities().find(car) != nullptr);
}

TEST_CASE_FIXTURE(Fleet, "an entity stays, untouched, when the other zone is unknown, down or full") {
  Host& west = start_zone("west");
  Host& east = start_zone("east", {.capacity = 1});
  stop(start_zone("north"));
  Client& first = join(west, 1);
  Client& second = join(west, 2);
  const EntityId lucky = create_for(west, first);
  const EntityId hero = create_for(west, second);
  west.entities().on_destroyed([&](Entity& entity, Removal) { CHECK(entity.id() != hero); });

  CHECK_FAILS(hand_off(west, hero, "atlantis"), "there is no zone 'atlantis'");
  CHECK_FAILS(hand_off(west, hero, "north"), "zone 'north' is down");
  REQUIRE_OK(west.store->hand_off({lucky, "east"}));
  CHECK_FAILS(hand_off(west, hero, "east"), "zone 'east' is full");
  until([&] { return east.entities().size() == 1; });
  CHECK_FAILS(hand_off(west, hero, "east"), "zone 'east' is full");
  CHECK(west.store->stats().refused_hand_offs == 4);

  // A server that was killed says nothing more.
  sql(location, "UPDATE tandem_zones SET address = '127.0.0.1:1', heard = heard - 2000 WHERE name = 'north'");
  CHECK_FAILS(hand_off(west, hero, "north"), "zone 'north' is down");
  CHECK(endings.empty());
}

TEST_CASE_FIXTURE(Fleet, "a hand-off that makes no sense is refused") {
  tickets = false;
  Host& west = start_zone("west");
  start_zone("east");
  const EntityId rock = west.entities().create().id();
  const EntityId guest = create_for(west, join(west, 0));
  CHECK_FAILS(hand_off(west, EntityId(999), "east"), "there is no entity 999");
  CHECK_FAILS(hand_off(west, rock, "west"), "in that zone already");
  CHECK_FAILS(hand_off(west, rock, "e'st"), "letters, digits");
  CHECK_FAILS(hand_off(west, west.entities().create("spark").id(), "east"), "transient");
  CHECK_FAILS(hand_off(west, rock, "east", {guest}), "another owner");
  CHECK_FAILS(hand_off(west, guest, "east"), "with a ticket");

  std::string outcome;
  const auto note = [&](const Status& done) { outcome = message_of(done); };
  REQUIRE_OK(west.store->hand_off({rock, "east", {}, note}));
  west.entities().destroy(rock);
  until([&] { return !outcome.empty(); });
  CHECK(outcome == "there is no entity 1");

  REQUIRE_OK(west.store->hand_off({west.entities().create().id(), "east", {}, note}));
  stop(west);
  CHECK(outcome == "the server is closing");
  CHECK(start_zone("west").entities().size() == 2);
}

TEST_CASE_FIXTURE(Fleet, "an entity exists once, at whichever step of its hand-off both servers crash") {
  Host* west = &start_zone("west");
  Host* east = &start_zone("east");
  const auto restart = [&](Host*& host) {
    const std::string zone = host->store->zone();
    crash(*host);
    host = &start_zone(zone);
  };
  const auto ordered = [](EntityId) { return true; };
  const auto unloaded = [&](EntityId id) { return west->entities().find(id) == nullptr; };
  const auto committed = [&](EntityId) { return west->store->stats().hand_offs > 0; };
  const auto arrived = [&](EntityId id) { return east->entities().find(id) != nullptr; };
  for (const auto& reached : std::vector<std::function<bool(EntityId)>>{ordered, unloaded, committed, arrived}) {
    const EntityId id = west->entities().create().id();
    save(*west);
    REQUIRE_OK(west->store->hand_off({id, "east"}));
    until([&] { return reached(id); });
    restart(west);
    restart(east);
    until([&] { return !unloaded(id) || arrived(id); });
    save(*east);
    CHECK(unloaded(id) == arrived(id));
  }
  CHECK(west->entities().size() + east->entities().size() == 4);
  CHECK(sql(location, "SELECT count(*) FROM tandem_entities WHERE arriving = 0") == 4);
}

TEST_CASE_FIXTURE(Fleet, "a user who connects to the wrong zone is sent home") {
  Host& west = start_zone("west");
  Host& east = start_zone("east");
  Client& first = join(west, 7);
  const EntityId hero = create_for(west, first);
  const EntityId secret = east.entities().create().id();
  Client& lost = connect(east, 7);
  lost.entities().on_created([&](Entity& entity) { CHECK(entity.id() != secret); });
  until([&] { return lost.entities().find(hero) != nullptr && lost.entities().find(hero)->owner() == lost.id(); });
  CHECK(east.joined.empty());

  stop(west);
  Client& late = connect(east, 7);
  until([&] { return endings.contains(&late); });
  CHECK(endings[&late].text == "your game is in zone 'west', which is down");
}

TEST_CASE_FIXTURE(Fleet, "a client that the game holds is redirected, and is sent nothing until it is released") {
  Host& west = start_zone("west");
  Host& east = start_zone("east");
  for (Host* host : {&west, &east}) {
    host->entities().create();
    host->server.on_connected([host](ClientId client) { host->server.admission().hold(client); });
  }
  Client* client = &join(west, 7);
  REQUIRE_OK(hand_off(west, create_for(west, *client), "east"));
  until([&] { return east.joined.size() == 1; });
  SUBCASE("after a hand-off") {}
  SUBCASE("after connecting to the wrong zone") {
    client = &connect(west, 7);
    until([&] { return east.joined.size() == 2; });
  }
  for (int i = 0; i < 50; ++i) step();
  CHECK(client->entities().size() == 0);
  east.server.admission().release(client->id());
  until([&] { return client->entities().size() == 2; });
}

TEST_CASE_FIXTURE(Fleet, "what a player gains or drops between ticks, up to its hand-off, goes or stays") {
  Host& west = start_zone("west");
  Host& east = start_zone("east");
  Client& client = join(west, 7);
  const EntityId hero = create_for(west, client);
  std::vector<EntityId> own{hero, create_for(west, client)};
  std::size_t dropped = 0;
  REQUIRE_OK(west.store->hand_off({hero, "east"}));
  wait_until([&] { return west.entities().find(hero) == nullptr; },
             [&] {
               east.store->poll();
               west.server.tick();
               west.entities().find(own.back())->set_owner({});
               ++dropped;
               {
                 const Batch batch(west.entities());
                 own.back() = create_for(west, client);
               }
               west.store->poll();
             });
  until([&] { return !east.joined.empty(); });
  CHECK(east.joined.begin()->second == own);
  CHECK(west.entities().size() == dropped);
}

TEST_CASE_FIXTURE(Fleet, "the directory lists zones with their load, and gives passes") {
  CHECK_FAILS(directory.zones(), "no saved world");
  Host& west = start_zone("west", {.capacity = 10});
  Host& east = start_zone("east", {.capacity = 2});
  create_for(west, join(west, 1));
  until([&] { return listed("west").entities == 1; });
  CHECK(listed("west").clients == 1);
  CHECK(listed("west").capacity == 10);
  CHECK(listed("west").address == west.address);

  CHECK(directory.pass(signing_key, UserId(1), "east")->zone == "west");
  const auto pass = directory.pass(signing_key, UserId(2));
  REQUIRE_OK(pass);
  CHECK(pass->zone == "east");
  CHECK(directory.pass(signing_key, UserId(3))->zone == "west");
  REQUIRE_OK(directory.pass(signing_key, UserId(4), "east"));
  CHECK_FAILS(directory.pass(signing_key, UserId(5), "east"), "is full");
  CHECK_FAILS(directory.pass(signing_key, UserId(5), "north"), "no zone 'north'");
  connect(pass->address, pass->ticket);
  until([&] { return !east.joined.empty(); });

  west.store->announce("");
  until([&] { return !listed("west").up; });
  CHECK_FAILS(directory.pass(signing_key, UserId(1)), "is down");
}

TEST_CASE_FIXTURE(Fleet, "a user's entities that are not loaded go to the other zone too") {
  Host& earlier = start({.location = location, .zone = "older"}, Schema());  // Sparks are not transient there.
  const ClientId owner = join(earlier, 7).id();
  earlier.entities().create("spark").set_owner(owner);
  earlier.entities().create("hero").set_owner(owner);
  stop(earlier);

  Host& west = start_zone("west");
  start_zone("east");
  for (const std::string table : {"tandem_users", "tandem_entities"})
    sql(location, "UPDATE " + table + " SET zone = 'west'");
  const std::vector<EntityId> loaded = west.joined[join(west, 7).id()];
  REQUIRE(loaded.size() == 1);
  REQUIRE_OK(hand_off(west, loaded[0], "east"));
  CHECK(sql(location, "SELECT count(*) FROM tandem_entities WHERE zone = 'east'") == 2);
}

TEST_CASE_FIXTURE(Fleet, "only the home zone edits an offline user, and not while the user is on the way to it") {
  Host& west = start_zone("west");
  Host& east = start_zone("east");
  const Client& client = join(west, 7);
  const EntityId hero = create_for(west, client, 1);
  const OfflineEdit gift{UserId(7), hero, {{"gold", 2}}};
  CHECK_FAILS(edit_offline(east, gift), "user 7 is in zone 'west'");

  // The client is lost between the zones, where it has a place in the east for a few seconds.
  const auto lose_client = [&](const Status&) { west.server.disconnect(client.id()); };
  REQUIRE_OK(west.store->hand_off({.entity = hero, .zone = "east", .done = lose_client}));
  until([&] { return west.entities().size() == 0; });
  CHECK_FAILS(edit_offline(west, gift), "user 7 is in zone 'east'");
  sql(location, "UPDATE tandem_seats SET expires = expires + 600000");
  CHECK_FAILS(edit_offline(east, gift), "user 7 is logging in");
  sql(location, "UPDATE tandem_seats SET expires = 0");
  REQUIRE_OK(edit_offline(east, gift));

  const SavedUser from_afar = *read_user(west, 7);
  CHECK(from_afar.zone == "east");
  CHECK(value_in(from_afar.entities.at(0), "gold") == 2);
  join(east, 7);
  CHECK(east.entities().find(hero)->get(gold) == 2);
}
