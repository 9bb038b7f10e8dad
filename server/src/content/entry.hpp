#pragma once

#include <optional>
#include <random>
#include <string>
#include <string_view>

#include <tandem/entity_manager.hpp>

namespace tandem::content {

/// The server-only property in which an entity with no ID of the file's holds its entry's key.
inline constexpr std::string_view origin_name = "tandem.origin";

inline const Row no_values;

/// One part of a game's schema or content, as a store remembers it from one start to the next.
struct Entry {
  enum class Part : std::uint8_t {
    entity,
    spawn,
    type,        ///< A declared type. The values are its defaults.
    properties,  ///< There is one. Each value names a property's type, or is "transient".
    content,     ///< There is one, which is empty, once a start has been given content.
  };

  Part part = Part::entity;
  std::string type{};
  Row values{};  ///< With a `scatter`, the last is the position.
  EntityId id{};
  std::uint32_t count = 1;
  Vec3 scatter{};
  bool transient = false;  ///< Whether its type is.
  /// Unique in the store, and the same for as long as the files have this entry.
  std::uint64_t key = 0;

  bool is_content() const { return part == Part::entity || part == Part::spawn; }
  bool operator==(const Entry&) const = default;
};

/// As a record, in which the members beside `type` and `values` are values whose names begin with "tandem.entry".
std::string encode(const Entry& entry);
Entry decode_entry(std::uint64_t key, std::string_view record);

/// The entries for the schema's properties and declared types.
std::vector<Entry> entries_of(const Schema& schema);

/// The values with the last, a position, moved by up to `scatter` along each axis.
Row scattered(Row values, Vec3 scatter, std::mt19937& random);

/// Null if the row lacks the name.
const Property* find_value(const Row& row, std::string_view name);
void set_value(Row& row, std::string_view name, Property value);
void erase_value(Row& row, std::string_view name);
/// The key that an entity holds as its origin, or 0.
std::uint64_t origin_in(const Row& row);
/// Whether `now` is what `before` has become, allowing for a change of the property's type. Null is no value.
bool is_same(const Property* before, const Property* now);

}  // namespace tandem::content
