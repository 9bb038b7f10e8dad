#include <set>

#include <tandem/store.hpp>

#include "store/database.hpp"
#include "store/json_value.hpp"
#include "store/record.hpp"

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

Record record_from(const ResultRow& row, const Schema& schema) {
  if (std::set(row.names.begin(), row.names.end()).size() != row.names.size())
    throw Failure(ErrorCode::invalid_argument, "two columns have the same name");
  Record record;
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    Property value = property_from(row.values[i], schema.find(row.names[i]));
    if (row.names[i] != "type") {
      record.values.push_back({row.names[i], std::move(value)});
    } else if (!value.empty()) {
      record.type = value_of(convert(value, {Kind::string}), "'type': ").stored<std::string>();
    }
  }
  if (schema.find_type(record.type) == nullptr)
    throw Failure(ErrorCode::not_found, "there is no type '" + record.type + "'; declare it in the schema");
  value_of(schema.resolve(record.values));
  return record;
}

std::vector<EntityId> spawn(EntityManager& entities, const std::string& location, const std::string& query,
                            dedicated::Rows which) {
  std::vector<Record> records;
  const auto database = connect(location, Access::read);
  database->execute(database->dialect().begin_reading);
  database->run(query, {}, [&](const ResultRow& row) {
    const std::string place = "row " + std::to_string(records.size() + 1) + ": ";
    records.push_back(value_of(attempt(place, [&] { return record_from(row, entities.schema()); })));
  });
  if (which == dedicated::Rows::transient)
    std::erase_if(records, [&](const Record& record) { return !entities.schema().find_type(record.type)->transient; });

  std::vector<EntityId> ids;
  ids.reserve(records.size());
  const Batch batch(entities);
  for (const Record& record : records) ids.push_back(value_of(entities.create(record.type, record.values))->id());
  return ids;
}

}  // namespace
}  // namespace tandem::store

namespace tandem::dedicated {

Result<std::vector<EntityId>> spawn_rows(EntityManager& entities, const std::string& location, const std::string& query,
                                         Rows which) {
  return store::attempt("cannot spawn from \"" + query + "\" in " + store::describe(location) + ": ",
                        [&] { return store::spawn(entities, location, query, which); });
}

}  // namespace tandem::dedicated
