#include <filesystem>

#include "store/support/patches.hpp"
#include "store/support/samples.hpp"

namespace {

const std::string fixtures = TANDEM_SOURCE_DIR "/tests/store/fixtures/";

/// The world of the fixtures: entity 1 holds the samples, and entity 2 is user 7's.
void check_sample_world(Scene& scene, const std::string& location) {
  const Samples samples;
  Host& host = scene.start({location}, samples.schema);
  CHECK(host.entities().size() == 1);
  samples.check(host.entities().find(EntityId(1)));
  CHECK(host.joined[scene.join(host, 7).id()] == std::vector{EntityId(2)});
  CHECK(host.entities().find(EntityId(2))->type() == "hero");
  CHECK(host.entities().create().id() > EntityId(3));
  scene.stop(host);
}

std::string world_with(const std::string& entities) {
  return R"({"format": 1, "next_id": "9", "zones": [], "entities": [)" + entities + "]}";
}

std::string entity_with(const std::string& properties, const std::string& id = "1") {
  return R"({"id": )" + id + R"(, "zone": "main", "type": "", "properties": {)" + properties + "}}";
}

}  // namespace

TEST_CASE_FIXTURE(Scene, "a store of format 1 migrates whole, or stays as it is") {
  const std::string file = folder / "world.db";
  const auto format_of = [](const std::string& location) { return sql(location, "SELECT format FROM tandem_world"); };
  std::filesystem::copy_file(fixtures + "format-1.db", file);
  Host& refused = **open({file});
  CHECK_FAILS(refused.store->load(), "property 'flag' is no longer declared");
  crash(refused);
  REQUIRE_OK(back_up_store(file, folder / "backup.db"));
  CHECK(format_of(folder / "backup.db") == 1);

  sql(file, "CREATE TRIGGER fault BEFORE UPDATE OF saves ON tandem_zones BEGIN SELECT RAISE(ABORT, 'a fault'); END");
  Host& interrupted = **open({file}, Samples().schema);
  CHECK_FAILS(interrupted.store->load(), "a fault");
  crash(interrupted);
  CHECK(format_of(file) == 1);
  CHECK(sql(file, "SELECT count(*) FROM tandem_content") == 0);
  sql(file, "DROP TRIGGER fault");

  check_sample_world(*this, file);
  CHECK(format_of(file) == 2);
  Samples().check(start({file}, Samples().schema).entities().find(EntityId(1)));
}

TEST_CASE_FIXTURE(Patches, "a store and an export of format 2 open, and remember their content") {
  SUBCASE("the store") { std::filesystem::copy_file(fixtures + "format-2.db", options.location); }
  SUBCASE("the export") { REQUIRE_OK(import_store(options.location, fixtures + "format-2.json")); }
  Host& host = run(with(town, "price = 12.25", "price = 20"));
  CHECK(host.entities().size() == 13);
  CHECK(named(host, "Key").get("price") == 20.0F);
  CHECK(named(host, "Marta").get("health") == 7);
  CHECK(all_named(host, "King").empty());
  CHECK(hero_of(host, 42).get("gold") == 9000U);
}

TEST_CASE_FIXTURE(Scene, "an export of format 1 imports") {
  const std::string location = any_store(folder);
  REQUIRE_OK(import_store(location, fixtures + "format-1.json"));
  check_sample_world(*this, location);
}

TEST_CASE_FIXTURE(Scene, "JSON takes a running world to the other database and back, unchanged") {
  const Samples samples;
  Host& host = start({folder / "first.db"}, samples.schema);
  REQUIRE(host.entities().create("", samples.row));
  host.entities().create("hero").set_owner(join(host, 7).id());
  host.entities().destroy(host.entities().create().id());
  save(host);

  const std::string shared = Postgres::instance().new_store();
  CHECK(*export_store(folder / "first.db", folder / "first.json") == 2);
  REQUIRE_OK(import_store(shared, folder / "first.json"));
  REQUIRE_OK(export_store(shared, folder / "second.json"));
  CHECK(folder.read("first.json") == folder.read("second.json"));
  CHECK(*import_store(folder / "second.db", folder / "second.json") == 2);
  check_sample_world(*this, shared);
  check_sample_world(*this, folder / "second.db");
}

TEST_CASE_FIXTURE(Scene, "an export keeps every bit of a DVec3") {
  Samples samples;
  samples.add("orbit", DVec3{1e12 + 0.001, -0.0, std::numeric_limits<double>::infinity()}, {.precision = 1});
  samples.add("course", List<DVec3>{{0.1, 0.2, 0.3}});
  Host& first = start({folder / "first.db"}, samples.schema);
  REQUIRE(first.entities().create("", samples.row));
  stop(first);

  REQUIRE_OK(export_store(folder / "first.db", folder / "world.json"));
  REQUIRE_OK(import_store(folder / "second.db", folder / "world.json"));
  samples.check(start({folder / "second.db"}, samples.schema).entities().find(EntityId(1)));
}

TEST_CASE_FIXTURE(Scene, "export and import replace nothing") {
  const std::string location = any_store(folder);
  CHECK_FAILS(export_store(location, folder / "world.json"), "cannot export");
  CHECK(std::filesystem::is_empty(folder / ""));
  REQUIRE_OK(import_store(location, fixtures + "format-1.json"));
  CHECK_FAILS(import_store(location, fixtures + "format-1.json"), "import into a new store");
  folder.write("precious", "mine");
  CHECK_FAILS(export_store(location, folder / "precious"), "exists");
  CHECK(folder.read("precious") == "mine");
}

TEST_CASE_FIXTURE(Scene, "a bad export is refused whole, with its place") {
  const std::string location = any_store(folder);
  std::string many;
  for (int id = 10; id < 300; ++id) many += entity_with("", std::to_string(id)) + ",";
  const std::pair<std::string, const char*> cases[] = {
      {"", "parse error"},
      {"[]", "expected an object"},
      {world_with(many).substr(0, 15'000), "parse error"},
      {R"({"format": 3, "entities": [{"new": 1}]})", "it has format 3"},
      {R"({"tick": 90, "entities": {}})", "unknown key 'tick'"},
      {world_with("5"), "only objects"},
      {world_with(std::string(100'000, '[')), "nested too deeply"},
      {world_with(many + entity_with("", "10")), "entities[290]: the ID 10 is there twice"},
      {world_with(entity_with("", "0")), "'id' must be a whole number"},
      {world_with(R"({"id": 1, "type": "", "properties": {}})"), "'zone' must be there"},
      {world_with(entity_with(R"("gold": 5)")), "'gold': expected a kind and a value"},
      {world_with(entity_with(R"("gold": {"int32": 1.5})")), "'gold': expected int32"},
      {world_with(entity_with(R"("gold": {"int32": 1}, "gold": {"int32": 2})")), "is there twice"},
      {world_with(entity_with(R"("key": {"bytes": {"hex": "0g"}})")), "'key': expected text"},
  };
  for (const auto& [text, message] : cases) {
    folder.write("bad.json", text);
    CHECK_FAILS(import_store(location, folder / "bad.json"), message);
  }
  CHECK_FAILS(import_store(location, folder / ""), "cannot import");
  CHECK(sql(location, "SELECT count(*) FROM tandem_entities") == 0);
  CHECK(start({location}).store->fresh());
}

TEST_CASE_FIXTURE(Scene, "the rows of a game's own table become entities") {
  const std::string location = any_store(folder);
  const auto position = schema.add<Vec3>("position");
  const auto speed = schema.add<float>("speed");
  const auto boss = schema.add<bool>("boss");
  REQUIRE(schema.add_type("orc", {.defaults = {{"gold", 3}}}));
  sql(location, "CREATE TABLE monsters (type TEXT, name TEXT, gold INTEGER, speed REAL, boss BOOLEAN, position TEXT)");
  sql(location,
      "INSERT INTO monsters VALUES ('orc', 'Who?', NULL, 1.5, TRUE, '[1, 2.5, 3]'), ('orc', '007', 8, 2, FALSE, NULL)");

  EntityManager entities(schema);
  CHECK_FAILS(spawn_rows(entities, location, "SELECT gold AS coins FROM monsters"), "coins");
  CHECK_FAILS(spawn_rows(entities, location, "SELECT name AS gold FROM monsters ORDER BY name"), "row 2");
  CHECK_FAILS(spawn_rows(entities, location, "SELECT 'ork' AS type"), "no type 'ork'");
  CHECK_FAILS(spawn_rows(entities, location, "SELECT name AS position FROM monsters"), "takes JSON");
  CHECK_FAILS(spawn_rows(entities, location, "SELECT * FROM nowhere"), "nowhere");
  CHECK_FAILS(spawn_rows(entities, location, "DELETE FROM monsters"), "read");
  CHECK(entities.size() == 0);

  const auto ids = spawn_rows(entities, location, "SELECT * FROM monsters WHERE name <> '?' ORDER BY speed;");
  REQUIRE_OK(ids);
  REQUIRE(ids->size() == 2);
  const Entity& orc = *entities.find(ids->front());
  CHECK(orc.type() == "orc");
  CHECK(orc.get(gold) == 3);
  CHECK(orc.get(speed) == 1.5F);
  CHECK(orc.get(boss));
  CHECK(orc.get(position) == Vec3{1, 2.5F, 3});
  CHECK(entities.find(ids->back())->get(name) == "007");

  CHECK(spawn_rows(entities, location, "SELECT * FROM mosnters").error().code == ErrorCode::invalid_argument);
  CHECK_FAILS(spawn_rows(entities, location, "SELECT NULL AS type"), "empty or NULL");
  CHECK_FAILS(spawn_rows(entities, location, R"(SELECT "nmae" AS name FROM monsters)"), "nmae");
  REQUIRE_OK(spawn_rows(entities, location, R"(SELECT 70 AS id, 2.5 AS "position.y")"));
  CHECK(entities.find(EntityId(70))->get(position) == Vec3{0, 2.5F, 0});
}
