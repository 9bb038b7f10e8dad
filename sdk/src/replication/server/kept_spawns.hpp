#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "wire/item_writer.hpp"
#include "wire/run.hpp"

namespace tandem::replication {

/// The recent spawns that one client was told to keep, as bases for later ones. They hold only what that client was
/// sent, so nothing leaks through a base.
class KeptSpawns {
 public:
  /// One bit for each slot.
  using Slots = std::uint32_t;
  /// More are a burst, whose spawns are told against each other, and in the same bytes for all clients.
  static constexpr std::size_t most_per_tick = 8;

  bool has_room(std::size_t spawns, Tick now) const { return (now == tick_ ? count_ : 0) + spawns <= most_per_tick; }
  /// Gives the slot for the first spawn of a run.
  unsigned begin_run(Tick now);
  /// Gives the slot, as a mask.
  Slots keep(const wire::RecordParts& spawn);

  /// Of those that have arrived, the best base for a spawn, if it makes that take fewer `bits`.
  std::optional<unsigned> best_base(const wire::RecordParts& spawn, std::size_t bits) const;
  bool has_any_of(Tick tick) const { return std::ranges::count(slots_, tick, &Slot::tick) != 0; }
  /// The slot of the entity's spawn of that tick.
  std::optional<unsigned> find(EntityId id, Tick tick) const;
  const wire::RecordParts& operator[](unsigned slot) const { return slots_[slot].parts; }

  void sent(Slots slots, std::uint64_t item);
  void delivered(const wire::SentItems& sent_items);

 private:
  struct Slot {
    wire::RecordParts parts;
    Tick tick = 0;
    std::uint64_t item = 0;
  };

  void drop_idle_slots();

  std::vector<Slot> slots_;
  Slots in_flight_ = 0;
  Slots arrived_ = 0;
  unsigned next_ = 0;
  unsigned count_ = 0;  // Kept in `tick_`.
  Tick tick_ = 0;
};

}  // namespace tandem::replication
