#pragma once

// Where an entity's values lie. Here only so that `get` and `set` can be inline.

#include <cstdint>
#include <memory>
#include <vector>

#include <tandem/schema.hpp>

namespace tandem::detail {

class World;
struct Access;

/// The dirty mask has a bit for each column below this one.
inline constexpr std::uint32_t first_wide_column = 63;

/// Identifies both the schema and the property, so that one comparison checks a key.
constexpr std::uint32_t stamp_of(PropertyId id) { return id.tag + id.index; }
inline constexpr std::uint32_t no_stamp = ~std::uint32_t{0};

/// An entry of a layout's lookup table. If a key's stamp matches, its value lies at `offset`.
struct Cell {
  std::uint32_t read_stamp = no_stamp;
  std::uint32_t write_stamp = no_stamp;  ///< no_stamp if a write must take the slow path, as for a callback.
  std::uint32_t offset = 0;
  std::uint8_t column = 0;
  bool quiet = false;  ///< Nothing observes the property, so a mirror may write it with a plain store.
};

/// One property of a layout, and where its value lies in an entity's block.
struct Column {
  const PropertyInfo* info;
  std::uint32_t index;  ///< Of the property.
  std::uint32_t offset;
  Kind kind;
};

/// What entities must have in common, besides their properties, to share a layout.
struct Family {
  const TypeInfo* type = nullptr;
  const ClassInfo* subclass = nullptr;
  bool replica = false;
  friend bool operator==(const Family&, const Family&) = default;
};

/// Shared by the entities of one manager that have the same family and properties.
struct Layout : std::enable_shared_from_this<Layout> {
  explicit Layout(const Schema& owner) : schema(owner) {}

  /// The table is indexed by the low bits of a property's index, so its size follows the columns and not the schema.
  /// When two properties collide, the later one has no cell and needs find().
  const Cell& cell(PropertyId id) const { return cells[id.index & cell_mask]; }
  /// Null if the property is absent or of another schema.
  const Column* find(PropertyId id) const;
  std::uint32_t number_of(const Column& column) const { return static_cast<std::uint32_t>(&column - columns.data()); }

  std::vector<Cell> cells;
  std::uint32_t cell_mask = 0;
  std::uint32_t fixed_bytes = 0;  ///< Fixed-size values come first. Both sizes are multiples of 8.
  World* world = nullptr;         ///< Null once the manager is gone.
  std::uint32_t total_bytes = 0;
  std::uint32_t entity_count = 0;
  std::uint64_t serial = 0;     ///< From 1; never reused by its manager.
  std::vector<Column> columns;  ///< By ascending property index.
  Family family;
  Schema schema;  ///< Keeps the infos alive.
};

}  // namespace tandem::detail
