#include <filesystem>

#include "store/support/patches.hpp"

namespace {

/// A town in which user 42 has left a hero with 9,000 gold.
struct PlayedTown : Patches {
  void play() {
    Host& host = run(town);
    (*host.entities().create("hero", {{"gold", 9000}}))->set_owner(join(host, 42).id());
    stop(host);
  }

  const std::string coins = with(with(town, R"(gold = "uint32")", R"(coins = "uint32")"), "gold = 25", "coins = 25");
  const std::string knights = with(town, "hero = {", "knight = {");
};

std::string with_mice(std::string world) {
  world = with(world, "rat = {}", "mouse = { was = 'rat' }");
  while (world.find("\"rat\"") != std::string::npos) world = with(world, "\"rat\"", "\"mouse\"");
  return world;
}

/// What a server of format 1 saved of the town, after play had hurt Marta and killed the king.
const char* const town_of_format_1 = R"({"format":1,"next_id":"4294967297","zones":["main"],"entities":[
{"id":"100","zone":"main","type":"npc","properties":{"name":{"string":"Marta"},"position":{"vec3":[5,5,0]},
  "health":{"int32":7},"greeting":{"string":"Hello"}}},
{"id":"101","zone":"main","type":"shop","properties":{"name":{"string":"Forge"},"keeper":{"entity":"100"},
  "stock":{"map":[[{"string":"shield"},{"int32":1}],[{"string":"sword"},{"int32":3}]]}}},
{"id":"102","zone":"main","type":"item","properties":{"name":{"string":"Key"},"position":{"vec3":[9,9,0]},
  "price":{"float":12.25}}},
{"id":"103","zone":"main","type":"item","properties":{"name":{"string":"Map"},"price":{"float":1.5}}},
{"id":"105","zone":"main","type":"rat","properties":{"name":{"string":"cellar"},"position":{"vec3":[1,2,0]}}},
{"id":"107","zone":"main","type":"rat","properties":{"name":{"string":"sewer"},"position":{"vec3":[100,0,0]}}},
{"id":"108","zone":"main","type":"rat","properties":{"name":{"string":"sewer"},"position":{"vec3":[100,0,0]}}},
{"id":"109","zone":"main","type":"item","properties":{"name":{"string":"Coin"},"price":{"float":1.5}}},
{"id":"120","zone":"main","user":"42","type":"hero","properties":{"gold":{"uint32":9000},"health":{"int32":100}}}
]})";

}  // namespace

TEST_CASE_FIXTURE(PlayedTown, "a renamed property or type keeps what is saved, for offline users too") {
  options.location = any_store(folder);
  play();
  std::string renamed = with(with_mice(coins), R"(coins = "uint32")", R"(coins = { type = "int64", was = "gold" })");
  renamed = with(renamed, "hero = {", "knight = { was = 'hero',");
  Host& first = run(renamed);
  CHECK(first.entities().size() == 14);
  CHECK(named(first, "King").type() == "mouse");
  stop(first);

  // The former names are needed for one start only.
  renamed = with(with(with(renamed, "was = 'hero',", ""), R"(, was = "gold")", ""), "was = 'rat'", "");
  Host& second = run(renamed);
  CHECK_FALSE(second.has_logged("update: "));
  const Entity& hero = hero_of(second, 42);
  CHECK(hero.type() == "knight");
  CHECK(hero.get("coins") == std::int64_t{9000});
  second.entities().destroy(all_named(second, "sewer")[0]->id());
  until([&] { return all_named(second, "sewer").size() == 2; });
}

TEST_CASE_FIXTURE(Scene, "a game with no content renames from C++") {
  const StoreOptions options{folder / "world.db"};
  Host& first = start(options);
  const EntityId id = (*first.entities().create("orc", {{"gold", 5}}))->id();
  stop(first);

  Schema later;
  const auto coins = later.add<int>("coins", {.was = "gold"});
  REQUIRE(later.add_type("goblin", {.was = "orc"}));
  const Entity& goblin = *start(options, later).entities().find(id);
  CHECK(goblin.type() == "goblin");
  CHECK(goblin.get(coins) == 5);
}

TEST_CASE_FIXTURE(PlayedTown, "a start that would lose saved values is refused, and says how to go on") {
  options.location = any_store(folder);
  play();
  const std::string before = exported();
  const std::pair<std::string, const char*> cases[] = {
      {coins, "property 'gold' is no longer declared, but has saved values: entity 1000114 of user 42"},
      {coins, "give its new name `was = \"gold\"`, or start once with --drop gold"},
      {knights, "type 'hero' is no longer declared, but is saved: entity 1000114 of user 42"},
      {with(town, R"("uint32")", R"({ type = "uint32", transient = true })"), "property 'gold' is transient now"},
      {with(town, "hero = {", "hero = { transient = true,"), "type 'hero' is transient now"},
      {with(town, R"("uint32")", R"("uint8")"), "'gold' no longer fits its type, uint8: entity 1000114 of user 42"},
  };
  for (const auto& [world, complaint] : cases) {
    CHECK_FAILS(try_world(world + new_npc), complaint);
    CHECK_HAS(check(world), complaint);
  }
  const auto without_ids = [](const std::string& json) { return json.substr(json.find("\"zones\"")); };
  CHECK(without_ids(exported()) == without_ids(before));
  CHECK(hero_of(run(town), 42).get("gold") == 9000U);
}

TEST_CASE_FIXTURE(PlayedTown, "what is given up by name is deleted") {
  play();
  options.drop = {"health"};
  CHECK_FAILS(try_world(coins), "--drop gold");
  options.drop = {"gold"};
  Host& first = run(coins);
  CHECK_HAS(first.log, "update: drop what is saved as 'gold': entity 1000114 of user 42");
  CHECK(hero_of(first, 42).get("coins") == 25U);
  stop(first);

  options.drop = {"hero"};
  Host& second = run(with(coins, "hero = {", "knight = {"));
  CHECK(second.joined[join(second, 42).id()].empty());
}

TEST_CASE_FIXTURE(Patches,
                  "nothing counts as lost that the file replaces, and what is dropped takes the file's value") {
  const auto world_of = [](const std::string& type, const std::string& kind, const std::string& price) {
    return "properties.price = '" + kind + "'\ntypes." + type + " = {}\nentities = [{ id = 1, type = '" + type +
           "', properties.price = " + price + " }]";
  };
  stop(run(world_of("thing", "float", "1.5")));
  Host& second = run(world_of("ware", "int32", "150"));
  Entity& ware = *second.entities().find(EntityId(1));
  CHECK(ware.type() == "ware");
  CHECK(ware.get("price") == 150);
  REQUIRE(ware.set("price", 900));
  stop(second);
  options.drop = {"price"};
  CHECK(run(world_of("ware", "uint8", "150")).entities().find(EntityId(1))->get("price") == 150U);
}

TEST_CASE_FIXTURE(PlayedTown, "a check tells what a start would do, and changes nothing") {
  CHECK_HAS(check(town), "a start would make a new store");
  CHECK(std::filesystem::is_empty(folder / ""));
  play();
  Host& running = run(town);
  CHECK_HAS(check(town), "a start would change no saved entity");
  REQUIRE(named(running, "Marta").set("health", 7));
  save(running);
  crash(running);

  const std::string before = folder.read("world.db");
  const std::string said = check(with_mice(with(town, "price = 12.25", "price = 20")) + new_npc);
  CHECK_HAS(said, "a start would add entities of type 'npc': one named \"Odo\"");
  CHECK_HAS(said, "a start would change 'price': entity 1000102");
  CHECK_HAS(said, "a start would rename type 'rat' to 'mouse'");
  CHECK(said.find("error") == std::string::npos);
  CHECK(folder.read("world.db") == before);

  options.location = folder / "no/such/world.db";
  CHECK_HAS(check(town), "No such file");
}

TEST_CASE_FIXTURE(Patches, "a rename waits until no running zone uses the former name") {
  options.location = Postgres::instance().new_store();
  const std::string world = with(town, "id = 100\n", "");
  stop(run(world));
  options.zone = "east";
  Host& east = run(world);
  save(east);
  options.zone = "main";
  CHECK_FAILS(try_world(with_mice(world)), "still uses a former name: zone 'east'");
  stop(east);
  CHECK(named(run(with_mice(world)), "King").type() == "mouse");
}

TEST_CASE_FIXTURE(Patches, "a world of format 1 finds its content, and then follows the file") {
  options.location = any_store(folder);
  folder.write("old.json", town_of_format_1);
  REQUIRE_OK(import_store(options.location, folder / "old.json"));
  Host& first = run(town);
  CHECK(named(first, "Marta").get("health") == 7);
  CHECK(named(first, "Key").get("position") == Vec3{9, 9, 0});
  CHECK(all_named(first, "King").empty());
  CHECK(all_named(first, "cellar").size() == 2);
  CHECK(all_named(first, "sewer").size() == 2);
  CHECK(all_named(first, "Coin").size() == 1);
  stop(first);

  Host& second = run(with(town, "price = 12.25", "price = 20") + new_npc);
  CHECK(second.entities().find(EntityId(102))->get("price") == 20.0F);
  CHECK(all_named(second, "Odo").size() == 1);
  CHECK(all_named(second, "King").empty());
  CHECK(hero_of(second, 42).get("gold") == 9000U);
}

TEST_CASE_FIXTURE(Patches, "10,000 offline users come whole through a patch, a backup and a restore") {
  constexpr std::uint64_t users = 10'000;
  const std::string first_store = folder / "first.db";
  const std::string location = any_store(folder);
  options.location = first_store;
  Host& opening = run(town);
  REQUIRE(named(opening, "Marta").set("health", 7));
  opening.entities().destroy(named(opening, "King").id());
  stop(opening);

  std::string heroes;
  for (std::uint64_t user = 1; user <= users; ++user) {
    const std::string number = std::to_string(user);
    heroes += R"({"id":")" + std::to_string(2'000'000 + user) + R"(","zone":"main","user":")" + number;
    heroes += R"(","type":"hero","properties":{"name":{"string":"Hero )" + number + R"("},"gold":{"uint32":)";
    heroes += number + "}}},\n";
  }
  folder.write("players.json", with(exported(), "\"entities\":[\n", "\"entities\":[\n" + heroes));
  options.location = location;
  REQUIRE_OK(import_store(location, folder / "players.json"));

  std::string patched = with(town, R"(gold = "uint32")", R"(coins = { type = "uint32", was = "gold" })") + new_npc;
  patched = with(with(patched, "gold = 25", "coins = 25"), "price = 12.25", "price = 20");
  Host& patching = run(patched);
  CHECK_HAS(patching.log, "rename property 'gold' to 'coins': entity 2000001 of user 1, ");
  save(patching);
  CHECK(*back_up_store(location, folder / "backup.db") == users + 12);
  REQUIRE(hero_of(patching, 1).set("coins", 0U));
  patching.entities().destroy(named(patching, "Odo").id());
  stop(patching);
  REQUIRE_OK(restore_store(location, folder / "backup.db"));

  Host& restored = run(patched);
  CHECK_FALSE(restored.has_logged("update: "));
  CHECK(restored.entities().size() == 14);
  CHECK(named(restored, "Odo").get("greeting") == "Hello");
  CHECK(named(restored, "Key").get("price") == 20.0F);
  CHECK(named(restored, "Marta").get("health") == 7);
  std::uint64_t answered = 0;
  std::uint64_t whole = 0;
  for (std::uint64_t user = 1; user <= users; ++user) {
    restored.store->read_user(UserId(user), [&, user](const Result<SavedUser>& saved) {
      ++answered;
      whole += saved && saved->entities.size() == 1 && saved->entities[0].id == EntityId(2'000'000 + user) &&
               value_in(saved->entities[0], "coins") == static_cast<std::uint32_t>(user) &&
               value_in(saved->entities[0], "name") == "Hero " + std::to_string(user);
    });
  }
  until([&] { return answered == users; });
  CHECK(whole == users);
  CHECK(hero_of(restored, 1).get("coins") == 1U);
}
