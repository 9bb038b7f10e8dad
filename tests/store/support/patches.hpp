#pragma once

#include <algorithm>

#include "store/support/scene.hpp"

/// The text with its one `from` replaced.
inline std::string with(std::string text, const std::string& from, const std::string& to) {
  const std::size_t place = text.find(from);
  REQUIRE_MESSAGE(place != std::string::npos, from);
  return text.replace(place, from.size(), to);
}

/// A scene whose servers take their schema and content from the text of a world file.
struct Patches : Scene {
  static Schema schema_of(const std::string& world) {
    Schema schema;
    REQUIRE_OK(data::load_schema(schema, data::Source::from_text(world), {.other_keys = {"spawns"}}));
    return schema;
  }

  static Content content_of(Server& server, const std::string& world) {
    const data::Source source = data::Source::from_text(world);
    const auto rows = data::read_entities(server.entities(), source);
    const auto rules = data::load_rules(server.entities().schema(), source);
    REQUIRE_OK(rows);
    REQUIRE_OK(rules);
    Result<Content> content = Content::make(server, *rows, rules->spawns);
    REQUIRE_OK(content);
    return *std::move(content);
  }

  Result<Host*> try_world(const std::string& world) {
    const Result<Host*> opened = open(options, schema_of(world));
    REQUIRE_OK(opened);
    Host& host = **opened;
    const Result<void> loaded = host.store->load(&host.content.emplace(content_of(host.server, world)));
    if (loaded) return &serve(host);
    crash(host);
    return loaded.error();
  }

  Host& run(const std::string& world) {
    const Result<Host*> host = try_world(world);
    REQUIRE_OK(host);
    return **host;
  }

  /// What check_store logs, and then its error.
  std::string check(const std::string& world) const {
    std::string log;
    StoreOptions logging = options;
    logging.log = [&](LogLevel, std::string_view line) { log.append(line).append("\n"); };
    Server server(schema_of(world));
    Content content = content_of(server, world);
    const Result<void> checked = check_store(logging, server.entities().schema(), &content);
    return checked ? log : log + "error: " + checked.error().message;
  }

  std::string exported() {
    const std::string file = "export-" + std::to_string(++exports) + ".json";
    REQUIRE_OK(export_store(options.location, folder / file));
    return folder.read(file);
  }

  /// The client needs no schema of its own.
  Entity& hero_of(Host& host, std::uint64_t user) {
    const std::vector<EntityId>& own = host.joined[join(host, user).id()];
    REQUIRE(own.size() == 1);
    return *host.entities().find(own.front());
  }

  static std::vector<Entity*> all_named(Host& host, const std::string& name) {
    std::vector<Entity*> found;
    for (Entity& entity : host.entities()) {
      if (entity.get("name") == name) found.push_back(&entity);
    }
    return found;
  }

  static Entity& named(Host& host, const std::string& name) {
    const std::vector<Entity*> found = all_named(host, name);
    REQUIRE_MESSAGE(found.size() == 1, name);
    return *found.front();
  }

  Patches() { schema = Schema(); }

  StoreOptions options{folder / "world.db"};
  int exports = 0;
};

#define CHECK_HAS(text, part) CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(part))

/// The fixtures of format 2 were saved from this, so it must not change.
inline const std::string town = R"(
[properties]
position = "vec3"
name = "string"
health = "int32"
gold = "uint32"
price = "float"
stock = "map<string, int32>"
keeper = "entity"
greeting = "string"

[types]
npc = { properties = { greeting = "Hello", health = 30 } }
rat = {}
item = { properties = { price = 1.5 } }
shop = {}
hero = { properties = { gold = 25, health = 100 } }
moth = { transient = true }

[[entities]]
type = "npc"
id = 100
properties = { name = "Marta", position = [5, 5, 0] }

[[entities]]
type = "shop"
properties = { name = "Forge", keeper = 100, stock = { sword = 3, shield = 1 } }

[[entities]]
type = "item"
properties = { name = "Key", position = [-3, 2, 0], price = 12.25 }

[[entities]]
type = "item"
properties = { name = "Map" }

[[entities]]
type = "rat"
properties = { name = "King", position = [500, 0, 0] }

[[spawns]]
type = "rat"
count = 2
properties = { name = "cellar", position = [0, 0, 0] }
scatter = [3, 3, 0]
respawn_seconds = 0.1

[[spawns]]
type = "rat"
count = 2
properties = { name = "sewer", position = [100, 0, 0] }
respawn_seconds = 0.1

[[spawns]]
type = "item"
count = 3
properties = { name = "Coin" }

[[spawns]]
type = "moth"
count = 2
properties = { name = "moth" }
)";

inline const std::string new_npc = R"(
[[entities]]
type = "npc"
properties = { name = "Odo", position = [1, 1, 0] }
)";
