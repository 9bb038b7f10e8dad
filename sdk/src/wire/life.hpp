#pragma once

#include <tandem/archive.hpp>
#include <tandem/ids.hpp>

namespace tandem::wire {

/// One life of an entity. An ID can return after its entity was destroyed, as at a second login, while news of the old
/// entity is still on its way. Of two lives with one ID, the later has the greater `born`.
struct Life {
  /// In place of `born`, from a side that does not have the entity. No ID returns in the first tick.
  static constexpr Tick any = 1;

  EntityId id;
  Tick born = 0;  ///< The tick of its creation if the ID may have had an earlier life, and otherwise 0.

  auto operator<=>(const Life&) const = default;

  /// No ID is 0, so that marks the rare case and a first life costs only its ID.
  void write(OutputArchive& out) const {
    if (born != 0) out(std::uint8_t{0}, born);
    out(id.value());
  }
  static Life read(InputArchive& in) {
    if (const EntityId id{in.read_varint()}) return {id};
    const Tick born = in.read_varint();
    return {EntityId(in.read_varint()), born};
  }
};

}  // namespace tandem::wire
