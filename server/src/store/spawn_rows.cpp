#include <set>

#include <tandem/store.hpp>

#include "store/database.hpp"
#include "store/json_value.hpp"

namespace tandem::store {
namespace {

/// SQL has no vectors, lists or maps that both databases know, so those come as JSON.
Property property_from(const SqlValue& value, const PropertyInfo* info) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* blob = std::get_if<Blob>(&value)) return Property::from_text(Kind::bytes, std::string(blob->bytes));
  const auto* text = std::get_if<std::string_view>(&value);
  if (text == nullptr) return {};
  if (info == nullptr || !(is_collection(info->kind) || is_vector(info->kind))) return *text;
  const Json json = Json::parse(*text, nullptr, false);
  if (!json.is_structured())
    throw Failure(ErrorCode::wrong_type, "'" + info->name + "' takes JSON text, such as [1, 2, 3]");
  return from_plain_json(json);
}

EntityRow entity_from(const ResultRow& row, const Schema& schema) {
  if (std::set(row.names.begin(), row.names.end()).size() != row.names.size())
    throw Failure(ErrorCode::invalid_argument, "two columns have the same name");
  EntityRow entity;
  Row cells;
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    const PropertyInfo* info = schema.find(row.names[i]);
    Property value = property_from(row.values[i], info);
    if (row.names[i] == "id" && info == nullptr) {
      if (!value.empty())
        entity.id = value_of(convert(value, {Kind::entity}, Conversion::from_data), "'id': ").stored<EntityId>();
    } else if (row.names[i] != "type") {
      cells.push_back({row.names[i], std::move(value)});
    } else if (!value.empty()) {
      entity.type = value_of(convert(value, {Kind::string}), "'type': ").stored<std::string>();
    }
  }
  if (schema.find_type(entity.type) == nullptr)
    throw Failure(ErrorCode::not_found, "there is no type '" + entity.type + "'; declare it in the schema");
  for (auto& [id, value] : value_of(schema.resolve(cells))) entity.values.push_back({schema.find(id)->name, value});
  return entity;
}

std::vector<EntityRow> select_rows(const Schema& schema, const std::string& location, const std::string& query) {
  std::vector<EntityRow> rows;
  const auto database = connect(location, Access::read);
  database->execute(database->dialect().begin_reading);
  database->run(query, {}, [&](const ResultRow& row) {
    const std::string place = "row " + std::to_string(rows.size() + 1) + ": ";
    rows.push_back(value_of(attempt(place, [&] { return entity_from(row, schema); })));
  });
  return rows;
}

}  // namespace
}  // namespace tandem::store

namespace tandem::dedicated {

Result<std::vector<EntityRow>> read_rows(const Schema& schema, const std::string& location, const std::string& query) {
  return store::attempt("cannot spawn from \"" + query + "\" in " + store::describe(location) + ": ",
                        [&] { return store::select_rows(schema, location, query); });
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
