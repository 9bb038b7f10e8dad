#pragma once

// Entities from the rows of a table, such as a spreadsheet's. Each column sets the property of its name, or one part of
// a vector, as `position.x` does. A column `type` names the entity's type, and a column `id` is its ID unless a
// property has that name. A name's case matters only between properties that differ in nothing else. An empty cell
// leaves the default.

#include <span>
#include <unordered_set>

#include <tandem/data/load.hpp>
#include <tandem/entity_row.hpp>

namespace tandem::data {

struct TableOptions {
  /// The type of the rows that name none. "" is the plain type.
  std::optional<std::string> type{};
};

/// Reads a CSV file in UTF-8, whose first line names the columns. An error names the file, line and column.
Result<std::vector<EntityRow>> read_csv(const Schema& schema, const Source& source, const TableOptions& options = {});

/// Reads it and creates its entities, or none if one is wrong. Gives their IDs in the file's order.
Result<std::vector<EntityId>> load_csv(EntityManager& entities, const Source& source, const TableOptions& options = {});

/// Checks and converts the rows of a table from any other source. An error names the column.
class TableReader {
 public:
  /// A column whose name begins with # holds notes, and is skipped. One with no name must be empty.
  static Result<TableReader> with_columns(const Schema& schema, const std::vector<std::string>& names,
                                          const TableOptions& options = {});

  bool has_type_column() const { return type_column() < columns_.size(); }
  /// What the column's cells are converted to. Its kind is `none` if it sets nothing.
  const ValueType& type_of(std::size_t column) const { return columns_[column].type; }
  /// The same error, with the column's number and name in front.
  Error in_column(std::size_t column, const Error& error) const;
  /// Takes one cell for each column, and converts them as Conversion::from_data does.
  Result<EntityRow> read(std::span<const Property> cells);

 private:
  enum class Role : std::uint8_t { note, unnamed, type, id, value, part };
  struct Column {
    std::string name;
    Role role = Role::note;
    ValueType type{};
    const PropertyInfo* property = nullptr;
    std::size_t part = 0;  ///< Of a vector: 0 for x.
  };

  TableReader(const Schema& schema, TableOptions options) : schema_(schema), options_(std::move(options)) {}
  std::size_t type_column() const;
  Status add_column(const std::string& name);
  Result<const TypeInfo*> read_type(std::span<const Property> cells) const;
  Status read_cell(const Column& column, const Property& cell, const TypeInfo& type, EntityRow& row);

  Schema schema_;
  TableOptions options_;
  std::vector<Column> columns_;
  std::unordered_set<EntityId> ids_;
};

}  // namespace tandem::data
