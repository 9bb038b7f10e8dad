#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <unordered_set>

#include <tandem/store.hpp>

#include "store/json_value.hpp"
#include "store/progress.hpp"
#include "store/record.hpp"
#include "store/tables.hpp"

namespace tandem::store {
namespace {

void require_keys(const Json& json, std::initializer_list<std::string_view> known) {
  if (!json.is_object())
    throw Failure(ErrorCode::malformed, std::string("expected an object but got ") + json.type_name());
  for (const auto& item : json.items()) {
    if (std::ranges::find(known, item.key()) == known.end())
      throw Failure(ErrorCode::malformed, "unknown key '" + item.key() + "'");
  }
}

const Json& member(const Json& object, const std::string& key, Json::value_t type) {
  if (object.contains(key) && object[key].type() == type) return object[key];
  throw Failure(ErrorCode::malformed, "'" + key + "' must be there, and be a JSON " + Json(type).type_name());
}

std::uint64_t number_at(const Json& object, const std::string& key, std::uint64_t most) {
  const Property given = from_plain_json(object.value(key, Json()));
  const auto number = convert(given, {Kind::uint64}, Conversion::from_data);
  if (number && number->stored<std::uint64_t>() - 1 < most) return number->stored<std::uint64_t>();
  throw Failure(ErrorCode::malformed, "'" + key + "' must be a whole number from 1 to " + std::to_string(most));
}

/// Writes each entity as it is parsed, so that a file of any size needs little memory.
class Importer {
 public:
  Importer(Database& database, const dedicated::JobOptions& job)
      : database_(database), progress_(job, "importing entities") {}

  std::uint64_t read(std::istream& file) {
    const Json rest =
        Json::parse(file, [this](int depth, Event event, Json& json) { return take(depth, event, json); });
    require_keys(rest, {"format", "next_id", "zones", "entities", "content"});
    require_known_format(static_cast<std::int64_t>(number_at(rest, "format", INT64_MAX)));
    for (const std::string section : {"entities", "content"}) {
      if ((section == "entities" || rest.contains(section)) && !member(rest, section, Json::value_t::array).empty())
        throw Failure(ErrorCode::malformed, "'" + section + "' must hold only objects");
    }
    flush();

    for (const Json& zone : member(rest, "zones", Json::value_t::array)) add_zone(zone.is_string() ? zone : "");
    for (const std::string& zone : zones_) {
      database_.execute(
          "INSERT INTO tandem_zones (name, saves) VALUES (?1, 1) ON CONFLICT (name)"
          " DO UPDATE SET saves = 1, epoch = tandem_zones.epoch + 1",
          {zone});
    }
    database_.execute("DELETE FROM tandem_users");
    for (const auto& [user, zone] : homes_)
      database_.execute("INSERT INTO tandem_users VALUES (?1, ?2)", {sql_value(user), zone});
    database_.execute("UPDATE tandem_world SET next_id = ?1 WHERE next_id < ?1",
                      {static_cast<std::int64_t>(number_at(rest, "next_id", INT64_MAX))});
    return entities_.ids.size();
  }

 private:
  using Event = Json::parse_event_t;
  static constexpr int deepest = 12;

  struct Table {
    std::unordered_set<EntityId> ids;
    std::vector<StoredEntity> rows;  ///< Those that are yet to be written.
  };

  /// False leaves the value out of the parsed document.
  bool take(int depth, Event event, const Json& json) {
    if (depth > deepest) throw Failure(ErrorCode::malformed, "values are nested too deeply");
    if (event == Event::object_start) keys_.emplace_back();
    if (event == Event::object_end) keys_.pop_back();
    if (event == Event::key && !keys_.back().insert(json).second)
      throw Failure(ErrorCode::malformed, "the key " + json.dump() + " is there twice, near " + place());
    if (depth == 1 && event == Event::key) section_ = json;
    if (depth == 1 && event == Event::value && section_ == "format" && json.is_number_integer())
      require_known_format(json);
    if (depth != 2 || event != Event::object_end || (section_ != "entities" && section_ != "content")) return true;
    value_of(attempt(place() + ": ", [&] { add_row(json); }));
    if (table().rows.size() == rows_in_a_statement) flush();
    progress_.step();
    return false;
  }

  Table& table() { return section_ == "content" ? content_ : entities_; }
  std::string place() {
    return (section_ == "content" ? "content[" : "entities[") + std::to_string(table().ids.size()) + "]";
  }

  const std::string& add_zone(const std::string& name) {
    require_zone_name(name);
    return *zones_.insert(name).first;
  }

  static const std::string& checked_name(const std::string& name) {
    if (name.size() <= max_name_bytes) return name;
    throw Failure(ErrorCode::limit_exceeded, "a name is longer than " + std::to_string(max_name_bytes) + " bytes");
  }

  void add_row(const Json& json) {
    require_keys(json, {"id", "zone", "user", "type", "properties"});
    if (section_ == "content") require_keys(json, {"id", "zone", "type", "properties"});
    Record record{checked_name(member(json, "type", Json::value_t::string))};
    for (const auto& item : member(json, "properties", Json::value_t::object).items()) {
      const auto value = attempt("'" + item.key() + "': ", [&] { return from_tagged_json(item.value()); });
      record.values.push_back({checked_name(item.key()), value_of(value)});
    }
    StoredEntity row{EntityId(number_at(json, "id", INT64_MAX)), add_zone(member(json, "zone", Json::value_t::string))};
    if (json.contains("user")) row.user = UserId(number_at(json, "user", UINT64_MAX));
    if (row.user && homes_.emplace(row.user, row.zone).first->second != row.zone)
      throw Failure(ErrorCode::malformed, "user " + std::to_string(row.user.value()) + " has entities in two zones");
    if (!table().ids.insert(row.id).second)
      throw Failure(ErrorCode::already_exists, "the ID " + std::to_string(row.id.value()) + " is there twice");
    row.record = records_.emplace_back(encode(record));
    table().rows.push_back(row);
  }

  void flush() {
    write_entities(database_, "", entities_.rows);
    write_content(database_, content_.rows);
    entities_.rows.clear();
    content_.rows.clear();
    records_.clear();
  }

  Database& database_;
  Progress progress_;
  std::string section_;
  std::vector<std::set<std::string>> keys_;  ///< The keys so far of each open object.
  std::set<std::string> zones_;
  std::map<UserId, std::string_view> homes_;
  Table entities_, content_;
  std::deque<std::string> records_;
};

std::uint64_t import_from(const std::string& location, const std::string& json_file, const dedicated::JobOptions& job) {
  std::ifstream file;
  if (json_file != "-") file.open(json_file, std::ios::binary);
  if (!file) throw Failure(ErrorCode::io, std::generic_category().message(errno));
  const FileLock lock(location);
  const auto database = open_store(location);

  database->execute(database->dialect().begin_writing);
  for (const std::string& statement : database->dialect().before_creating) database->execute(statement);
  const std::string in_use = is_shared(location) ? " OR expires > " + database->dialect().now : "";
  if (database->integer("SELECT 1 FROM tandem_zones WHERE saves > 0" + in_use))
    throw Failure(ErrorCode::already_exists, "it has a world or a server already; import into a new store");
  try {
    const std::uint64_t count = Importer(*database, job).read(file.is_open() ? file : std::cin);
    database->execute("COMMIT");
    return count;
  } catch (const Json::exception& error) {
    throw Failure(ErrorCode::malformed, error.what());
  } catch (const std::ios::failure& error) {
    throw Failure(ErrorCode::io, error.code().message());
  }
}

}  // namespace
}  // namespace tandem::store

namespace tandem::dedicated {

Result<std::uint64_t> import_store(const std::string& location, const std::string& json_file, const JobOptions& job) {
  return store::attempt("cannot import " + json_file + " into " + store::describe(location) + ": ",
                        [&] { return store::import_from(location, json_file, job); });
}

}  // namespace tandem::dedicated
