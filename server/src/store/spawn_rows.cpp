#include <tandem/data/table.hpp>
#include <tandem/store.hpp>

#include "base/native_path.hpp"
#include "store/database.hpp"
#include "store/json_value.hpp"

namespace tandem::store {
namespace {

/// SQL has no vectors, lists or maps that both databases know, so those come as JSON.
Property property_from(const SqlValue& value, const ValueType& type) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* blob = std::get_if<Blob>(&value)) return Property::from_text(Kind::bytes, std::string(blob->bytes));
  const auto* text = std::get_if<std::string_view>(&value);
  if (text == nullptr) return {};
  if (!is_collection(type.kind) && !is_vector(type.kind)) return *text;
  const Json json = Json::parse(*text, nullptr, false);
  if (!json.is_structured()) throw Failure(ErrorCode::wrong_type, "it takes JSON text, such as [1, 2, 3]");
  return from_plain_json(json);
}

EntityRow entity_from(const ResultRow& row, data::TableReader& reader) {
  std::vector<Property> cells;
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    Result<Property> cell = attempt("", [&] { return property_from(row.values[i], reader.type_of(i)); });
    if (!cell) throw Failure(reader.in_column(i, cell.error()));
    cells.push_back(*std::move(cell));
  }
  return value_of(reader.read(cells));
}

/// The driver takes any file that it cannot read for a damaged store.
std::unique_ptr<Database> open_content(const std::string& location) try {
  if (std::error_code ignored;
      !is_shared(location) && !std::filesystem::exists(native_path(file_path(location)), ignored))
    throw Failure(ErrorCode::not_found, "there is no such file");
  auto database = connect(location, Access::read);
  database->execute(database->dialect().begin_reading);
  return database;
} catch (const Failure& failure) {
  if (std::string_view(failure.what()).find("not a database") == std::string_view::npos) throw;
  throw Failure(failure.code, "it is not a SQLite database; a spreadsheet's CSV is read by [[csv]] or data::read_csv");
}

std::vector<EntityRow> select_rows(const Schema& schema, const std::string& location, const std::string& query,
                                   const std::optional<std::string>& type) try {
  std::vector<EntityRow> rows;
  std::optional<data::TableReader> reader;
  open_content(location)->run(query, {}, [&](const ResultRow& row) {
    if (!reader) reader = value_of(data::TableReader::with_columns(schema, row.names, {type}));
    const std::string place = "row " + std::to_string(rows.size() + 1) + ": ";
    rows.push_back(value_of(attempt(place, [&] { return entity_from(row, *reader); })));
  });
  return rows;
} catch (const RefusedStatement& mistake) {
  throw Failure(ErrorCode::invalid_argument, mistake.what());  // Not `io`, since trying again would not help.
}

}  // namespace
}  // namespace tandem::store

namespace tandem::dedicated {

Result<std::vector<EntityRow>> read_rows(const Schema& schema, const std::string& location, const std::string& query,
                                         const std::optional<std::string>& type) {
  return store::attempt("cannot spawn from \"" + query + "\" in " + store::describe(location) + ": ",
                        [&] { return store::select_rows(schema, location, query, type); });
}

Result<std::vector<EntityId>> spawn_rows(EntityManager& entities, const std::string& location, const std::string& query,
                                         Rows which) {
  Result<std::vector<EntityRow>> rows = read_rows(entities.schema(), location, query);
  if (!rows) return rows.error();
  if (which == Rows::transient)
    std::erase_if(*rows, [&](const EntityRow& row) { return !entities.schema().find_type(row.type)->transient; });
  return create_rows(entities, *rows);
}

}  // namespace tandem::dedicated
