#pragma once

// The parts of a world file that only a server can act on. They are checked and read here, and nothing is created.

#include <tandem/data/load.hpp>
#include <tandem/data/table.hpp>
#include <tandem/interest.hpp>
#include <tandem/speed_limit.hpp>

namespace tandem::data {

/// Entities of one type, each somewhere within `scatter` of the position that it would otherwise have.
struct SpawnRule {
  std::string type;
  Row properties;  ///< With a `scatter`, the last is that position.
  Vec3 scatter;
  std::uint32_t count = 1;
  std::optional<double> respawn_seconds;  ///< From an entity's destruction to its replacement.
};

/// Entities from the rows that a query gives.
struct SqlRule {
  std::string database;
  std::string query;
  std::string place;  ///< For errors.
  TableOptions options{};
};

/// Entities from the rows of a CSV file.
struct CsvRule {
  std::string file;
  std::string place;  ///< For errors.
  TableOptions options{};
};

struct Rules {
  std::vector<SpawnRule> spawns;
  std::vector<SqlRule> sql;
  std::vector<CsvRule> csv;
  std::optional<SpawnRule> player;  ///< The entity that each player gets.
  PropertyId position;              ///< A Vec2, Vec3 or DVec3 property, if there is one.
  Axes axes = Axes::xyz;
  std::optional<float> radius;              ///< How far a player sees from its entity.
  std::vector<std::string> always_visible;  ///< Types that everyone sees, as they do those that inherit from them.
  std::optional<SpeedLimit> speed_limit;    ///< On the position that a player writes.
};

/// The `spawns`, `sql`, `csv`, `player` and `interest` of a world whose schema is loaded.
Result<Rules> load_rules(const Schema& schema, const Source& source);

struct Setting {
  std::string name;
  Property value;     ///< A bool, an int64, a double, a string or a collection.
  std::string place;  ///< Such as `world.toml:3: server.listen`.
};

struct Settings {
  std::vector<Setting> values;
  bool alone = false;  ///< The file holds nothing else.
};

/// The members of one top-level table, for the program to make sense of. A top-level key that is neither this nor one
/// of `other_keys` is an error.
Result<Settings> load_settings(const Source& source, const std::string& table, std::vector<std::string> other_keys);

}  // namespace tandem::data
