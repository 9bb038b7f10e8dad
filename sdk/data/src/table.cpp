#include <tandem/data/table.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/printable.hpp"
#include "cell.hpp"
#include "declarations.hpp"

namespace tandem::data {
namespace {

/// The property of that name, or else the only one whose name differs from it in case alone.
const PropertyInfo* find_in_any_case(const Schema& schema, const std::string& name) {
  if (const PropertyInfo* exact = schema.find(name)) return exact;
  std::vector<const PropertyInfo*> alike;
  for (std::size_t i = 0; i < schema.property_count(); ++i) {
    if (in_lower_case(schema.property(i).name) == in_lower_case(name)) alike.push_back(&schema.property(i));
  }
  return alike.size() == 1 ? alike.front() : nullptr;
}

/// For a name such as `position.y`, the vector and the number of its part. Otherwise null.
std::pair<const PropertyInfo*, std::size_t> find_part(const Schema& schema, const std::string& name) {
  if (name.size() < 3 || name[name.size() - 2] != '.') return {};
  const PropertyInfo* vector = find_in_any_case(schema, name.substr(0, name.size() - 2));
  if (vector == nullptr || !is_vector(vector->kind)) return {};
  const std::size_t part = std::string_view("xyzw").find(in_lower_case(name).back());
  if (part >= fixed_size(vector->kind) / fixed_size(component_of(vector->kind))) return {};
  return {vector, part};
}

Property default_of(const TypeInfo& type, const PropertyInfo& property) {
  const Property inherited = first_value(type, {}, property);
  return inherited.empty() ? property.options.default_value : inherited;
}

Property with_part(const Property& vector, std::size_t part, const Property& number) {
  std::array<std::byte, sizeof(DVec3)> bytes{};
  std::memcpy(bytes.data(), vector.data(), fixed_size(vector.kind()));
  std::memcpy(&bytes[part * fixed_size(number.kind())], number.data(), fixed_size(number.kind()));
  return Property::from_fixed(vector.kind(), bytes.data());
}

}  // namespace

Result<TableReader> TableReader::with_columns(const Schema& schema, const std::vector<std::string>& names,
                                              const TableOptions& options) {
  TableReader reader(schema, options);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const Status added = reader.add_column(names[i]); !added) return reader.in_column(i, added.error());
  }
  if (std::ranges::all_of(reader.columns_, [](const Column& column) { return column.type.kind == Kind::none; }))
    return Error{ErrorCode::malformed, "no column sets anything"};
  return reader;
}

Status TableReader::add_column(const std::string& name) {
  Column& column = columns_.emplace_back(Column{name});
  if (name == "type" || (in_lower_case(name) == "type" && schema_.find(name) == nullptr)) {
    column = {name, Role::type, {Kind::string}};
  } else if (const PropertyInfo* property = find_in_any_case(schema_, name)) {
    column = {name, Role::value, *property, property};
  } else if (in_lower_case(name) == "id") {
    column = {name, Role::id, {Kind::entity}};
  } else if (const auto [vector, part] = find_part(schema_, name); vector != nullptr) {
    column = {name, Role::part, {component_of(vector->kind)}, vector, part};
  } else if (name.empty() || name.starts_with('#')) {
    column.role = name.empty() ? Role::unnamed : Role::note;
    return {};
  } else {
    return Error{ErrorCode::not_found,
                 "no property has this name. A column is named type, id, a declared property or a part of a vector "
                 "such as position.x; one whose name begins with # is skipped"};
  }
  for (const Column& earlier : std::span(columns_).first(columns_.size() - 1)) {
    const bool overlaps = earlier.property == column.property &&
                          (earlier.role == column.role ? earlier.part == column.part : column.property != nullptr);
    if (overlaps) return Error{ErrorCode::invalid_argument, "an earlier column sets the same"};
  }
  return {};
}

std::size_t TableReader::type_column() const {
  return static_cast<std::size_t>(std::ranges::find(columns_, Role::type, &Column::role) - columns_.begin());
}

Error TableReader::in_column(std::size_t column, const Error& error) const {
  const std::string name = column < columns_.size() ? printable(columns_[column].name) : "";
  return {error.code,
          "column " + std::to_string(column + 1) + (name.empty() ? "" : " (" + name + ")") + ": " + error.message};
}

Result<EntityRow> TableReader::read(std::span<const Property> cells) {
  if (cells.size() != columns_.size()) return Error{ErrorCode::invalid_argument, "a row needs a cell for each column"};
  const Result<const TypeInfo*> type = read_type(cells);
  if (!type) return type.error();
  EntityRow row{.type = (*type)->name};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (const Status taken = read_cell(columns_[i], cells[i], **type, row); !taken) return in_column(i, taken.error());
  }
  if (const Status met = check_needs(schema_, **type, row.values); !met) return met.error();
  return row;
}

Result<const TypeInfo*> TableReader::read_type(std::span<const Property> cells) const {
  const auto named = [&](const std::string& name) -> Result<const TypeInfo*> {
    if (const TypeInfo* type = schema_.find_type(name)) return type;
    return Error{ErrorCode::not_found, "there is no type '" + printable(name) + "'; declare it first"};
  };
  if (!has_type_column()) return named(options_.type.value_or(""));

  const std::size_t column = type_column();
  const std::optional<std::string> name = cells[column].empty() ? "" : cells[column].as<std::string>();
  if (!name) return in_column(column, {ErrorCode::wrong_type, "expected the name of a type"});
  if (name->empty() && !options_.type) {
    return in_column(column, {ErrorCode::not_found,
                              "it is empty or NULL; name a type here, or give the table a `type` for such rows"});
  }
  const Result<const TypeInfo*> type = named(name->empty() ? *options_.type : *name);
  return type ? type : in_column(column, type.error());
}

Status TableReader::read_cell(const Column& column, const Property& cell, const TypeInfo& type, EntityRow& row) {
  if (cell.empty() || column.role == Role::note || column.role == Role::type) return {};
  if (column.role == Role::unnamed) return Error{ErrorCode::malformed, "it has a value, but the column has no name"};
  const Result<Property> value = convert(cell, column.type, Conversion::from_data);
  if (!value) return value.error();

  if (column.role == Role::id) {
    row.id = value->stored<EntityId>();
    if (!row.id || is_local(row.id)) return Error{ErrorCode::out_of_range, "an ID must lie between 1 and 2^63 - 1"};
    if (!ids_.insert(row.id).second)
      return Error{ErrorCode::already_exists, "an earlier row has the ID " + std::to_string(row.id.value())};
  } else if (column.role == Role::value) {
    row.values.push_back({column.property->name, *value});
  } else {
    auto vector = std::ranges::find(row.values, column.property->name, &NamedValue::name);
    if (vector == row.values.end())
      vector = row.values.insert(vector, {column.property->name, default_of(type, *column.property)});
    vector->value = with_part(vector->value, column.part, *value);
  }
  return {};
}

}  // namespace tandem::data
