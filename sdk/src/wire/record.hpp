#pragma once

// The items of a packet that are not chunks. Each starts with a byte that holds its kind, and a low bit of 0.

#include <optional>
#include <string_view>
#include <vector>

#include <tandem/ids.hpp>

#include "wire/life.hpp"
#include "wire/malformed.hpp"

namespace tandem::wire {

enum class ItemKind : std::uint8_t {
  update,
  spawn,
  destroyed,
  left,
  fragment,
  check,
  message,
  deferred,
  // The runs of records.
  destroyed_list = 10,
  left_list,
  moves = 14,
  packed
};

/// Some kinds have a fourth bit, where the others have a flag.
constexpr ItemKind kind_of_item(char first_byte) {
  return static_cast<ItemKind>(first_byte >> 1 & ((first_byte & 4) != 0 ? 15 : 7));
}
constexpr bool is_run(ItemKind kind) { return kind > ItemKind::deferred; }
constexpr std::uint8_t first_byte_of(ItemKind kind) {
  return static_cast<std::uint8_t>(static_cast<unsigned>(kind) << 1);
}

/// Property numbers, ascending.
using PropertySet = std::vector<std::uint32_t>;

void write_set(OutputArchive& out, const PropertySet& set);
void read_set(InputArchive& in, PropertySet& set);

/// What precedes the values in a record: the absolute state of one entity, or what changed since a tick that the
/// client has. The values of `tuple` follow, and then those of `valued`.
struct RecordHeader {
  ItemKind kind = ItemKind::update;
  Life life;
  std::uint32_t type = 0;  ///< In a spawn.
  std::optional<ClientId> owner;
  std::optional<std::uint32_t> net_index;  ///< Binds the index to this entity, with `tuple` as what its deltas carry.
  bool complete = false;                   ///< The entity has only the properties in these sets.
  PropertySet tuple;
  PropertySet valued;
  PropertySet bare;  ///< Zero in a spawn, and otherwise unchanged.

  void clear();
  void write(OutputArchive& out) const;
  void read(InputArchive& in);
  /// What write() puts before the network index, and after it.
  void write_start(OutputArchive& out) const;
  void write_sets(OutputArchive& out) const;

  /// Its shape is all but the numbers of its entity, owner and index. Reading leaves those 0.
  void write_shape(OutputArchive& out) const;
  void read_shape(InputArchive& in);
};

/// Part of a record that is too large for a packet, or of the records of linked entities, the first of which is `life`.
struct Fragment {
  static constexpr std::size_t most_overhead = 48;

  Life life;
  Tick age = 0;  ///< How many ticks before its packet the record was made.
  std::uint64_t total = 0;
  std::uint64_t offset = 0;
  std::string_view bytes;

  void write(OutputArchive& out) const;
  static Fragment read(InputArchive& in);
};

/// Reads an item that holds an unreliable message, and gives that.
std::string_view read_message_item(InputArchive& in);

/// What the mirror should hold at the tick of its packet: one entity, or with no ID, a number of entities.
struct Check {
  EntityId id;
  std::uint64_t entities = 0;
  bool acknowledged = false;  ///< Otherwise it holds only if the entity's state is from this very tick.
  bool complete = false;      ///< The entity has no other properties.
  ClientId owner;
  PropertySet properties;
  std::string fingerprints;  ///< One for each property.

  void write(OutputArchive& out) const;
  static Check read(InputArchive& in);
};

}  // namespace tandem::wire
