#pragma once

#include "base/hints.hpp"
#include "replication/server/replication_state.hpp"

namespace tandem::replication {

/// In a large world, a client's tables and the entities that it sees have left the processor's caches by its next turn.
/// Asking for them early lets the waits overlap, which saves about a quarter of a real tick. Nothing here changes a
/// result.
struct Prefetch {
  /// What update() and the choice of baselines will read, for a client whose baselines have this age.
  static void tables(const ReplicationState& state, unsigned age) {
    const PerClientIndexes& indexes = state.per_client();
    if (indexes.pages() == 0) return;
    const BaselineTable& baselines = indexes.baselines();
    const Tick now = state.history().now();
    prefetch(baselines.pages_.data());
    prefetch(baselines.details_.data(), sizeof baselines.details_[0]);
    for (const unsigned back : {0U, 1U, age, age + wire::Baseline::usual_spans.back()})
      prefetch(baselines.known_[now - back]);
    prefetch(indexes.changes()[now]);
    prefetch(&indexes.page(0));
    prefetch(indexes.entries_.data(), std::min<std::size_t>(indexes.entries_.size(), page_size) * sizeof(indexes[0]));
  }

  /// Once the tables have come.
  static void active_entities(const ReplicationState& state) {
    const PerClientIndexes& indexes = state.per_client();
    if (indexes.pages() == 0) return;
    for_each_index(0, indexes.page(0).active_ones,
                   [&](std::uint32_t number) { prefetch(state.history().actives_.data() + indexes[number].active); });
  }

  /// `for_each_slot(visit)` names live entities. Each pass reads what the one before asked for.
  template <class ForEachSlot>
  static void entities(const SnapshotHistory& history, ForEachSlot for_each_slot) {
    for_each_slot([&](std::uint32_t slot) {
      prefetch(&history.slots_[slot]);
      prefetch(&history.active_of_slot_[slot]);
    });
    for_each_slot([&](std::uint32_t slot) { prefetch(history.slots_[slot]); });
  }

  /// The same, with their values.
  template <class ForEachSlot>
  static void values(const SnapshotHistory& history, ForEachSlot for_each_slot) {
    entities(history, for_each_slot);
    for_each_slot([&](std::uint32_t slot) {
      if (const void* values = detail::Access::values(history.entity(slot))) prefetch(values, cache_line + 1);
    });
  }
};

}  // namespace tandem::replication
