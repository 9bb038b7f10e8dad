#include <fstream>
#include <iostream>

#include <tandem/store.hpp>

#include "store/files.hpp"
#include "store/json_value.hpp"
#include "store/progress.hpp"
#include "store/record.hpp"
#include "store/tables.hpp"

namespace tandem::store {
namespace {

std::string line_of(const StoredEntity& entity) {
  const Record record = decode(entity.record);
  Json json{{"id", std::to_string(entity.id.value())}, {"zone", entity.zone}};
  if (entity.user) json["user"] = std::to_string(entity.user.value());
  json["type"] = record.type;
  Json& properties = json["properties"] = Json::object();
  for (const auto& [name, value] : record.values) properties[name] = tagged_json(value);
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Failure(ErrorCode::malformed,
                  label_of(entity.id) + " has a type or property whose name is not UTF-8, which JSON needs");
  }
}

std::uint64_t write_json(const std::string& location, std::ostream& stream, const std::string& name,
                         const dedicated::JobOptions& job) {
  Progress progress(job, "exporting entities");
  const auto database = connect(location, Access::read);
  database->execute(database->dialect().begin_reading);
  require_store(*database);
  if (!is_shared(location)) require_no_orphans(*database);

  Json zones = Json::array();
  database->run("SELECT name FROM tandem_zones WHERE saves > 0", {},
                [&](const ResultRow& row) { zones.push_back(row.text(0)); });
  std::sort(zones.begin(), zones.end());
  const std::int64_t next_id = database->integer("SELECT next_id FROM tandem_world").value_or(1);

  const auto write = [&](const std::string& text) { require_written(static_cast<bool>(stream << text), name); };
  const std::int64_t its_format = format_of(*database);
  write(R"({"format":)" + std::to_string(its_format) + R"(,"next_id":")" + std::to_string(next_id) + R"(","zones":)" +
        zones.dump(-1, ' ', false, Json::error_handler_t::replace) + R"(,"entities":[)");
  std::uint64_t lines = 0;
  const auto write_line = [&](const StoredEntity& row) {
    write((lines++ == 0 ? "\n" : ",\n") + line_of(row));
    progress.step();
  };
  read_entities(*database, "TRUE ORDER BY id", {}, write_line);
  const std::uint64_t count = std::exchange(lines, 0);
  if (its_format > 1) {
    write("\n],\"content\":[");
    progress.begin("exporting the content");
    read_content(*database, "TRUE ORDER BY id", {}, write_line);
  }
  write("\n]}\n");
  require_written(stream.flush().good(), name);
  return count;
}

std::uint64_t export_to(const std::string& location, const std::string& json_file, const dedicated::JobOptions& job) {
  if (json_file == "-") return write_json(location, std::cout, "the standard output", job);
  NewFile file(json_file);
  std::ofstream stream(file.temp_path(), std::ios::binary);
  const std::uint64_t count = write_json(location, stream, json_file, job);
  stream.close();
  require_written(stream.good(), json_file);
  file.finish();
  return count;
}

}  // namespace
}  // namespace tandem::store

namespace tandem::dedicated {

Result<std::uint64_t> export_store(const std::string& location, const std::string& json_file, const JobOptions& job) {
  return store::attempt("cannot export " + store::describe(location) + ": ",
                        [&] { return store::export_to(location, json_file, job); });
}

}  // namespace tandem::dedicated
