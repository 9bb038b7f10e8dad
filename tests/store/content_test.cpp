#include "store/support/patches.hpp"

TEST_CASE_FIXTURE(Patches, "after a restart each entity still belongs to its own spawn") {
  stop(run(town));
  Host& host = run(town);
  CHECK_FALSE(host.has_logged("update: "));
  CHECK(host.entities().size() == 14);
  for (const char* one : {"King", "cellar", "sewer", "Coin"}) host.entities().destroy(all_named(host, one)[0]->id());
  until([&] { return host.entities().size() == 12; });
  for (int i = 0; i < 50; ++i) step();
  host.entities().destroy(all_named(host, "sewer")[0]->id());  // It is still waiting to respawn at the stop.

  const auto check_counts = [](Host& each, std::size_t in_sewer) {
    CHECK(all_named(each, "King").empty());
    CHECK(all_named(each, "cellar").size() == 2);
    CHECK(all_named(each, "sewer").size() == in_sewer);
    CHECK(all_named(each, "Coin").size() == 2);
    CHECK(all_named(each, "moth").size() == 2);
  };
  check_counts(host, 1);
  stop(host);
  check_counts(run(town), 2);
}

TEST_CASE_FIXTURE(Patches, "what the file changed takes effect, and what only play changed stays") {
  options.location = any_store(folder);
  Host& first = run(town);
  const EntityId key = named(first, "Key").id();
  REQUIRE(named(first, "Marta").set("health", 7));
  REQUIRE(named(first, "Key").set("position", Vec3{9, 9, 0}));
  REQUIRE(named(first, "Key").set("price", 2.0F));
  REQUIRE(named(first, "Forge").set("stock", Map<std::string, int>{{"sword", 0}, {"shield", 1}, {"boot", 1}}));
  first.entities().destroy(named(first, "King").id());
  const EntityId dropped = (*first.entities().create("item", {{"name", "Dropped"}}))->id();
  stop(first);

  std::string patched = with(town, "price = 12.25", "price = 20") + new_npc;
  patched = with(patched, R"(greeting = "Hello", health = 30)", R"(greeting = "Hail", health = 40)");
  patched = with(patched, "sword = 3, shield = 1", "sword = 3, axe = 2");
  patched = with(patched, "price = 1.5", "price = 3");
  patched = with(patched, "[500, 0, 0]", "[400, 0, 0]");
  Host& second = run(patched);
  CHECK(named(second, "Key").id() == key);
  CHECK(named(second, "Key").get("price") == 20.0F);
  CHECK(named(second, "Key").get("position") == Vec3{9, 9, 0});
  CHECK(named(second, "Marta").get("greeting") == "Hail");
  CHECK(named(second, "Marta").get("health") == 7);
  CHECK(named(second, "Odo").get("health") == 40);
  CHECK(named(second, "Map").get("price") == 3.0F);
  CHECK(second.entities().find(dropped)->get("price") == 3.0F);
  CHECK(named(second, "Forge").get("stock") == Map<std::string, int>{{"sword", 0}, {"axe", 2}, {"boot", 1}});
  CHECK(all_named(second, "King").empty());
  CHECK_HAS(second.log, "update: add entities of type 'npc': one named \"Odo\"");
  CHECK_HAS(second.log, "update: change 'greeting': entity 100");

  REQUIRE(named(second, "Key").set("price", 5.0F));
  second.entities().destroy(named(second, "Odo").id());
  stop(second);
  Host& third = run(patched);
  CHECK(named(third, "Key").get("price") == 5.0F);
  CHECK(all_named(third, "Odo").empty());
}

TEST_CASE_FIXTURE(Patches, "an entity is known by its ID, or else by its values, wherever it stands in the file") {
  Host& first = run(town);
  const EntityId key = named(first, "Key").id();
  const EntityId map = named(first, "Map").id();
  REQUIRE(named(first, "Marta").set("gold", 8U));
  stop(first);

  std::string patched = with(town, R"(name = "Marta", position = [5, 5, 0])", R"(name = "Una", position = [0, 1, 0])");
  patched = with(patched, R"(name = "Map")", R"(name = "Old key", position = [-3, 2, 0], price = 12.25)");
  patched = with(patched, R"(name = "Key", position = [-3, 2, 0], price = 12.25)", R"(name = "Map")");
  Host& second = run(patched);
  CHECK(named(second, "Una").id() == EntityId(100));
  CHECK(named(second, "Una").get("gold") == 8U);
  CHECK(named(second, "Old key").id() == key);
  CHECK(named(second, "Map").id() == map);
  CHECK(second.entities().size() == 14);
}

TEST_CASE_FIXTURE(Patches, "what the file no longer has is removed, unless a user owns it") {
  Host& first = run(town);
  named(first, "Key").set_owner(join(first, 7).id());
  stop(first);

  std::string patched = with(town, "count = 3", "count = 1");
  patched.erase(patched.find("[[entities]]\ntype = \"item\""),
                patched.find("[[entities]]\ntype = \"rat\"") - patched.find("[[entities]]\ntype = \"item\""));
  Host& second = run(patched);
  CHECK(all_named(second, "Map").empty());
  CHECK(all_named(second, "Coin").size() == 1);
  CHECK(hero_of(second, 7).get("name") == "Key");
  stop(second);
  CHECK(all_named(run(with(patched, "count = 1", "count = 5")), "Coin").size() == 5);
}

TEST_CASE_FIXTURE(Patches, "a spawn that is moved takes its entities along") {
  stop(run(town));
  Host& host = run(with(town, R"("cellar", position = [0, 0, 0])", R"("cellar", position = [-70, 0, 0])"));
  const std::vector<Entity*> rats = all_named(host, "cellar");
  REQUIRE(rats.size() == 2);
  for (const Entity* rat : rats) CHECK(std::abs(rat->get("position").as<Vec3>()->x + 70) <= 3);
  CHECK(rats[0]->get("position") != rats[1]->get("position"));
}

TEST_CASE_FIXTURE(Patches, "a crash just after an update neither loses nor doubles what it adds") {
  options.save_interval = 1h;
  stop(run(town));
  const std::string patched = with(with(town, "price = 12.25", "price = 20"), "count = 3", "count = 5") + new_npc;
  crash(run(patched));
  Host& second = run(patched);
  save(second);
  crash(second);
  Host& third = run(patched);
  CHECK(named(third, "Key").get("price") == 20.0F);
  CHECK(all_named(third, "Odo").size() == 1);
  CHECK(all_named(third, "Coin").size() == 5);
}

TEST_CASE_FIXTURE(Patches, "a later file can name further IDs, but not one that is taken") {
  Host& first = run(town);
  const std::string taken = std::to_string(first.entities().create("rat").id().value());
  const std::string forge = std::to_string(named(first, "Forge").id().value());
  stop(first);
  CHECK_FAILS(try_world(town + "[[entities]]\nid = " + taken), "gives a new entity the ID of a saved one");
  CHECK_FAILS(try_world(with(town, "type = \"shop\"", "type = \"shop\"\nid = 7")), "saved under another");
  stop(run(with(town, "type = \"shop\"", "type = \"shop\"\nid = " + forge)));
  Host& last = run(town + new_npc + "id = 101");
  CHECK(named(last, "Odo").id() == EntityId(101));
  CHECK(named(last, "Forge").id() == EntityId(std::stoull(forge)));
}

TEST_CASE_FIXTURE(Patches, "a reset brings the content back as the file has it, and leaves the rest") {
  Host& first = run(town);
  REQUIRE(named(first, "Marta").set("health", 7));
  first.entities().destroy(named(first, "King").id());
  first.entities().destroy(all_named(first, "Coin")[0]->id());
  REQUIRE(first.entities().create("item", {{"name", "Dropped"}}));
  REQUIRE(named(first, "Marta").set("gold", 3U));
  stop(first);
  options.reset_content = true;
  Host& second = run(town);
  CHECK(named(second, "Marta").get("health") == 30);
  CHECK_FALSE(named(second, "Marta").has("gold"));
  CHECK(all_named(second, "King").size() == 1);
  CHECK(second.entities().size() == 15);
}

TEST_CASE_FIXTURE(Patches, "a changed ID is refused while its entity lives, and else is a new entity") {
  const std::string renumbered = with(town, "id = 100", "id = 99");
  stop(run(town));
  CHECK_FAILS(try_world(renumbered), "entity 100 would be 99");
  Host& host = run(town);
  host.entities().destroy(EntityId(100));
  stop(host);
  CHECK(named(run(renumbered), "Marta").id() == EntityId(99));
}

TEST_CASE_FIXTURE(Patches, "rows that are little alike are not one entity, and of like rows the nearest are") {
  const auto world_of = [](std::initializer_list<const char*> rows) {
    std::string world = "properties = { name = 'string', model = 'string', position = 'vec2', gold = 'int' }\n";
    for (const char* row : rows) world += std::string("[[entities]]\nproperties = {") + row + "}\n";
    return world;
  };
  Host& first = run(world_of({"name = 'Bandit', model = 'human', position = [0, 0], gold = 1", "name = 'Well'",
                              "name = 'Chest', position = [0, 0]", "name = 'Chest', position = [100, 0]"}));
  const EntityId well = named(first, "Well").id();
  first.entities().destroy(named(first, "Bandit").id());
  first.entities().destroy(all_named(first, "Chest")[0]->id());
  const float x_of_chest = named(first, "Chest").get("position").as<Vec2>()->x;
  stop(first);
  Host& second = run(world_of({"name = 'Baker', model = 'human', position = [9, 9], gold = 2",
                               "name = 'Well', model = 'stone', position = [1, 1], gold = 5",
                               "name = 'Chest', position = [101, 0]", "name = 'Chest', position = [1, 0]"}));
  CHECK(all_named(second, "Baker").size() == 1);
  CHECK(named(second, "Well").id() == well);
  CHECK(named(second, "Chest").get("position") == Vec2{x_of_chest + 1, 0});
}

TEST_CASE_FIXTURE(Patches, "a user's entity that the file takes out and puts back is still the one") {
  const std::string with_odo = town + new_npc + "id = 101";
  Host& first = run(with_odo);
  named(first, "Odo").set_owner(join(first, 7).id());
  stop(first);
  stop(run(town));
  Host& last = run(with_odo);
  CHECK(all_named(last, "Odo").empty());
  CHECK(hero_of(last, 7).id() == EntityId(101));
}

TEST_CASE_FIXTURE(Patches, "the content's transient values come back at each start") {
  const std::string world = with(town, R"(price = "float")", R"(price = { type = "float", transient = true })");
  Host& first = run(world);
  REQUIRE(named(first, "Key").set("price", 1.0F));
  stop(first);
  CHECK(named(run(world), "Key").get("price") == 12.25F);
}

TEST_CASE_FIXTURE(Patches, "a rider that the file moves gets off, and stands where the file says") {
  const std::string world = town + "[attachment]\nposition = 'position'";
  Host& first = run(world);
  REQUIRE(named(first, "Marta").attach_to(named(first, "King")));
  stop(first);
  const Entity& marta = named(run(with(world, "[5, 5, 0]", "[6, 5, 0]")), "Marta");
  CHECK(marta.get("position") == Vec3{6, 5, 0});
  CHECK_FALSE(marta.has("tandem.parent"));
}

TEST_CASE_FIXTURE(Patches, "an export remembers the content") {
  Host& first = run(town);
  first.entities().destroy(named(first, "King").id());
  stop(first);
  const std::string before = exported();
  options.location = Postgres::instance().new_store();
  REQUIRE_OK(import_store(options.location, folder / "export-1.json"));
  CHECK(exported() == before);
  Host& second = run(with(town, "price = 12.25", "price = 20"));
  CHECK(named(second, "Key").get("price") == 20.0F);
  CHECK(all_named(second, "King").empty());
}

TEST_CASE_FIXTURE(Patches, "content that is wrong, or used wrongly, says how") {
  Server server(schema_of(town));
  CHECK_FAILS(Content::make(server, {{.type = "bat"}}), "there is no type 'bat'");
  CHECK_FAILS(Content::make(server, {{.values = {{"helth", 1}}}}), "helth");
  CHECK_FAILS(Content::make(server, {{EntityId(4)}, {EntityId(4)}}), "entity 4 is there twice");
  CHECK_FAILS(Content::make(server, {}, {{.type = "rat", .scatter = {1, 1, 1}}}), "needs a position");

  Host& host = **open(options, schema_of(town));
  REQUIRE_OK(host.content.emplace(content_of(host.server, town)).create());
  CHECK_FAILS(host.store->load(&*host.content), "leave that to the store");
}
