#include <cmath>

#include <tandem/actions.hpp>
#include <tandem/data/dump.hpp>
#include <tandem/data/load.hpp>

#include "model/game.hpp"

namespace model_test {
namespace {

using data::Source;

constexpr std::string_view world = R"([properties]
health = "int32"
level = { type = "uint8", default = 1, audience = "owner" }
route = { type = "list<vec2>", precision = 0.5 }
drops = "map<int, string>"

[types.monster]
properties = { health = 10, position = [0, 0, 0] }
actions = [{ action = "regenerate", property = "health", per_second = 1, limit = 60 }]

[types.goblin]
parent = "monster"
properties.health = 50
actions = [
  { action = "sequence", steps = [
    { action = "move_to", property = "position", target = [4, 0, 0], speed = 2 },
    { action = "expire", seconds = 1 },
  ] },
]

[[entities]]
type = "goblin"
properties = { target = 1, route = [[1.3, 2]], drops = { 7 = "axe" } }

[[entities]]
id = 1
properties.name = """
two
lines"""
)";

constexpr std::string_view loaded_world = R"({"tick":0,"entities":{
"1":{"type":"","properties":{"name":"two\nlines"}},
"2":{"type":"goblin","properties":{"drops":{"7":"axe"},"health":50,"position":[0.0,0.0,0.0],"route":[[1.5,2.0]],"target":"1"}}
}}
)";

Source text(std::string_view toml) { return Source::from_text(std::string(toml), "world.toml"); }

TEST_CASE_FIXTURE(Game, "a world loads with its types and actions") {
  entities.on_created([&](Entity&) { CHECK(entities.size() == 2); });
  CHECK(*data::load_world(entities, text(world)) == std::vector{EntityId(2), EntityId(1)});
  CHECK(data::dump(entities, 0) == loaded_world);
  const Entity& goblin = *entities.find(EntityId(2));
  CHECK(goblin.get(*schema.find<std::uint8_t>("level")) == 1);
  entities.update(1);
  CHECK(goblin.get(Group{health, position}) == std::tuple(51, Vec3{2, 0, 0}));
  entities.update(2);
  CHECK(entities.size() == 1);
  CHECK(log.empty());
}

TEST_CASE_FIXTURE(Game, "a dvec3 keeps its digits through a file, an action and a dump") {
  REQUIRE(data::load_world(entities, text(R"([properties]
orbit = "dvec3"
[types.probe]
properties.orbit = [1000000000.125, 0, 0]
actions = [{ action = "move_to", property = "orbit", target = [1000000010, 0, 0], speed = 0.5 }]
[[entities]]
type = "probe"
)")));
  entities.update(1);
  const Property orbit = entities.begin()->get("orbit");
  CHECK(data::dump(orbit) == "[1000000000.625,0.0,0.0]");
  CHECK(*data::from_json(data::to_json(orbit), {Kind::dvec3}) == orbit);
}

TEST_CASE_FIXTURE(Game, "a file can allow attachment, and seat a rider") {
  CHECK(fails_with(data::load_world(entities, text("attachment.position = 'health'")), ErrorCode::invalid_argument,
                   "world.toml:1: attachment: "));
  CHECK(schema.status());
  REQUIRE(data::load_world(entities, text(R"(attachment.position = "position"
entities = [{ id = 1, properties = { position = [2, 0, 0], "tandem.parent" = 2 } },
            { id = 2, properties = { position = [500, 0, 0] } }]
)")));
  entities.update(0);
  CHECK(entities.find(EntityId(1))->in_world(position) == Vec3{502, 0, 0});
}

TEST_CASE_FIXTURE(Game, "a file can declare a shared type") {
  REQUIRE(data::load_world(entities, text("types = { vehicle.shared = true, car.parent = 'vehicle', hero = {} }")));
  CHECK(schema.find_type("car")->shared);
  CHECK(!schema.find_type("hero")->shared);
}

TEST_CASE_FIXTURE(Game, "a file saved on Windows gives the same world") {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : world) saved += c == '\n' ? "\r\n" : std::string(1, c);
  REQUIRE(data::load_world(entities, text(saved)));
  CHECK(data::dump(entities, 0) == loaded_world);
  CHECK(fails_with(data::load_world(entities, text({"\xFF\xFE#\0", 4})), ErrorCode::malformed, "UTF-8"));
  CHECK(fails_with(data::load_world(entities, text("")), ErrorCode::malformed, "nothing"));
  CHECK(fails_with(data::load_world(entities, "no/such.toml"), ErrorCode::io, "no/such.toml"));
}

TEST_CASE_FIXTURE(Game, "an error names the file, line and key, and loads nothing") {
  const struct {
    std::string_view from, to, message;
  } faults[] = {
      {"\"int32\"", "\"float\"", "world.toml:2: properties.health: the schema has it already, as int32"},
      {"\"int32\"", "{ type = 'int32', default = 5 }", "world.toml:2: properties.health: the schema has it already"},
      {"default = 1", "default = 256", "world.toml:3: properties.level.default: 256 is outside the range of uint8"},
      {"\"owner\"", "\"owners\"", "world.toml:3: properties.level.audience: "},
      {"precision", "precison", "world.toml:4: properties.route.precison: unknown key"},
      {"<vec2>", "<vec4>", "world.toml:4: properties.route.type: unknown type"},
      {"= \"monster\"", "= \"beast\"", R"(world.toml:11: types.goblin: type "goblin": declare its parent "beast")"},
      {"health = 50", "health = 0.5", "world.toml:13: types.goblin.properties.health: expected int32"},
      {"health = 50", "health = = 50", "world.toml:13: "},
      {", speed = 2", "", "world.toml:16: types.goblin.actions[0].steps[0]: the key `speed` is missing"},
      {"seconds = 1", "seconds = -1", "world.toml:17: types.goblin.actions[0].steps[1].seconds: "},
      {"\"expire\"", "\"explode\"", "world.toml:17: types.goblin.actions[0].steps[1].action: unknown action"},
      {", position = [0, 0, 0]", "",
       "world.toml:21: entities[0]: an action of its type needs the property \"position\""},
      {"type = \"goblin\"", "type = \"gobiln\"", "world.toml:22: entities[0].type: unknown type"},
      {"[1.3, 2]", "[1.3]", "world.toml:23: entities[0].properties.route[0]: a vec2 takes 2 numbers"},
      {"type = \"goblin\"", "id = 1", "world.toml:26: entities[1].id: another entity has this ID"},
      {"id = 1", "id = 9223372036854775807", "world.toml:25: entities[1]: the manager has too few IDs"},
      {"properties.name", "properties.nmae", "world.toml:27: entities[1].properties.nmae: unknown property"},
  };
  const std::size_t properties = schema.property_count();
  for (const auto& [from, to, message] : faults) {
    const auto loaded = data::load_world(entities, text(std::string(world).replace(world.find(from), from.size(), to)));
    REQUIRE(!loaded);
    CHECK(loaded.error().message.substr(0, message.size()) == message);
  }
  CHECK(schema.property_count() == properties);
  CHECK(schema.type_count() == 1);
  CHECK(entities.size() == 0);
}

TEST_CASE_FIXTURE(Game, "a schema, an action of the game's own and a single object load") {
  data::LoadOptions options{.other_keys = {"title"}, .local = true};
  options.actions["shout"] = [&](const Schema&, const Row& arguments) -> Result<ActionMaker> {
    const std::string word = arguments.at(0).value.as<std::string>().value();
    return ActionMaker([this, word] { return actions::call([this, word](Entity&) { notes.push_back(word); }); });
  };
  const Source types = text("title = 'x'\n[types.crier]\nactions = [{ action = 'shout', word = 'hear ye' }]");
  REQUIRE(data::load_schema(schema, types, options));
  const auto id = data::load_entity(entities, text("type = 'crier'\n[properties]\nspeed = 3"), options);
  REQUIRE(id);
  CHECK(is_local(*id));
  CHECK(entities.find(*id)->get(speed) == 3);
  entities.update(1);
  CHECK(notes == Lines{"hear ye"});
}

TEST_CASE_FIXTURE(Game, "a dump is valid JSON for any value, and keeps the server's secrets") {
  Entity& orc = entities.create("\"orc\"");
  orc.set(position, {0.349F, NAN, -INFINITY});
  orc.set(name, "bad \xff byte");
  orc.set(schema.add<Bytes>("blob"), {0, 171});
  orc.set(schema.add<int>("secret", {.audience = Audience::server}), 1);
  CHECK(data::dump(orc) == R"({"type":"\"orc\"","properties":{"blob":"00ab","name":"bad )"
                           "\xEF\xBF\xBD"
                           R"( byte","position":[0.35,"NaN","-Infinity"]}})");
  CHECK(mentions(data::dump(orc, {.server_only = true}), R"("secret":1)"));
  entities.destroy(orc.id());
  entities.create_local();
  CHECK(data::dump(entities, 9) == "{\"tick\":9,\"entities\":{\n}}\n");
}

}  // namespace
}  // namespace model_test
