#include <tandem/data/rules.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "declarations.hpp"
#include "document.hpp"

namespace tandem::data {
namespace {

constexpr std::uint32_t most_spawned = 10'000'000;

bool is_position(const PropertyInfo* info) { return info != nullptr && tandem::is_position(info->kind); }

const PropertyInfo& require_position(const Schema& schema, const Rules& rules, const Field& field) {
  if (!rules.position)
    field.refuse("it needs a vec2, vec3 or dvec3 property named position, or named by interest.position");
  return *schema.find(rules.position);
}

Vec3 read_scatter(const Field& field, const PropertyInfo& position) {
  const Vec3 scatter = position.kind != Kind::vec2 ? field.as<Vec3>() : Vec3{field.as<Vec2>().x, field.as<Vec2>().y};
  for (const float reach : {scatter.x, scatter.y, scatter.z}) {
    if (!std::isfinite(reach) || reach < 0) field.refuse("each number must be finite, and 0 or more");
  }
  return scatter;
}

SpawnRule read_spawn(const Schema& schema, const Rules& rules, const Field& field) {
  const TypeInfo& type = read_entity_type(schema, field);
  SpawnRule rule{field["type"].as<std::string>(), read_values(schema, field)};
  if (const auto scatter = field.find("scatter")) {
    const PropertyInfo& position = require_position(schema, rules, *scatter);
    rule.scatter = read_scatter(*scatter, position);
    const Property centre = first_value(type, rule.properties, position);
    std::erase_if(rule.properties, [&](const NamedValue& value) { return value.name == position.name; });
    rule.properties.push_back({position.name, centre.empty() ? position.options.default_value : centre});
  }
  rule.count = field.get_or("count", rule.count);
  if (rule.count > most_spawned) field["count"].refuse({ErrorCode::limit_exceeded, "it must be 10,000,000 at most"});
  if (const auto seconds = field.find("respawn_seconds")) rule.respawn_seconds = seconds->amount();
  require_needs(schema, field, type, rule.properties);
  return rule;
}

void read_interest(const Schema& schema, const Field& interest, Rules& rules) {
  interest.allow_only({"position", "axes", "radius", "always_visible"});
  if (const auto name = interest.find("position")) {
    const PropertyInfo* position = schema.find(name->as<std::string>());
    if (!is_position(position)) name->refuse("it must name a vec2, vec3 or dvec3 property");
    rules.position = position->id;
  }
  if (const auto axes = interest.find("axes")) {
    const auto name = axes->as<std::string>();
    if (name != "xyz" && name != "xy" && name != "xz") axes->refuse("it must be xyz, xy or xz");
    if (name != "xyz") rules.axes = name == "xy" ? Axes::xy : Axes::xz;
  }
  if (const auto radius = interest.find("radius")) {
    require_position(schema, rules, *radius);
    rules.radius = static_cast<float>(std::min<double>(radius->positive(), std::numeric_limits<float>::max()));
  }
  for (const Field& type : interest.elements_of("always_visible")) {
    const auto& name = rules.always_visible.emplace_back(type.as<std::string>());
    if (schema.find_type(name) == nullptr)
      type.refuse({ErrorCode::not_found, "unknown type; declare it as [types." + name + "]"});
  }
}

std::optional<SpeedLimit> read_speed_limit(const Schema& schema, const Rules& rules, const Field& player) {
  const std::optional<Field> speed = player.find("max_speed");
  const std::optional<Field> catch_up = player.find("catch_up_seconds");
  if (!speed && catch_up) catch_up->refuse("it belongs to a speed limit, so add max_speed");
  if (!speed) return std::nullopt;
  const PropertyInfo& position = require_position(schema, rules, *speed);
  if (!position.options.owner_writes)
    speed->refuse("no player can move until the property \"" + position.name + "\" has owner_writes = true");
  SpeedLimit limit{speed->positive()};
  if (catch_up) limit.catch_up_seconds = catch_up->positive();
  return limit;
}

TableOptions read_table_options(const Schema& schema, const Field& table) {
  return table.find("type") ? TableOptions{read_entity_type(schema, table).name} : TableOptions{};
}

void read_player(const Schema& schema, const Field& world, Rules& rules) {
  const Field player = world["player"];
  player.allow_only({"type", "properties", "scatter", "max_speed", "catch_up_seconds"});
  rules.player = read_spawn(schema, rules, player);
  rules.speed_limit = read_speed_limit(schema, rules, player);
  const TypeInfo& type = read_entity_type(schema, player);
  if (rules.radius && first_value(type, rules.player->properties, *schema.find(rules.position)).empty())
    player.refuse("interest.radius needs the player's entity to start with a position; give it one");
}

}  // namespace

Result<Rules> load_rules(const Schema& schema, const Source& source) {
  return with_document<Rules>(source, [&](const Field& world) {
    Rules rules;
    if (is_position(schema.find("position"))) rules.position = schema.find("position")->id;
    if (const auto interest = world.find("interest")) read_interest(schema, *interest, rules);
    if (world.find("player"))
      read_player(schema, world, rules);
    else if (rules.radius)
      world["interest"]["radius"].refuse("it is measured from each player's entity, so add a [player] table");
    for (const Field& spawn : world.elements_of("spawns")) {
      spawn.allow_only({"type", "properties", "scatter", "count", "respawn_seconds"});
      rules.spawns.push_back(read_spawn(schema, rules, spawn));
    }
    for (const Field& sql : world.elements_of("sql")) {
      sql.allow_only({"database", "query", "type"});
      rules.sql.push_back({sql["database"].as<std::string>(), sql["query"].as<std::string>(), sql.place(),
                           read_table_options(schema, sql)});
    }
    for (const Field& csv : world.elements_of("csv")) {
      csv.allow_only({"file", "type"});
      rules.csv.push_back({csv["file"].as<std::string>(), csv.place(), read_table_options(schema, csv)});
    }
    return rules;
  });
}

Result<Settings> load_settings(const Source& source, const std::string& table, std::vector<std::string> other_keys) {
  other_keys.insert(other_keys.begin(), table);
  return with_document<Settings>(source, [&](const Field& root) {
    root.allow_only(other_keys);
    const std::optional<Field> found = root.find(table);
    Settings settings{.alone = found && root.members().size() == 1};
    for (const Field& member : found ? found->members() : std::vector<Field>())
      settings.values.push_back({member.name(), member.value(), member.place()});
    return settings;
  });
}

}  // namespace tandem::data
