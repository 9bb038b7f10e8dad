#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/slot_map.hpp"
#include "replication/server/snapshot_history.hpp"

namespace tandem::replication {

/// Who rides on whom at the newest tick, by slot. The model lets no cycle and no missing parent last until then.
class Hierarchy {
 public:
  /// A rider whose parent changed in this tick, and the one that it had, or `none`.
  struct Move {
    std::uint32_t rider, old_parent;
  };

  void follow(const ChangeSet& changes, const SnapshotHistory& history, Key<EntityId> parent);
  std::span<const Move> moves() const { return moves_; }
  /// The riders of moves(), the parents that they left, and whatever those ride on. Some may come twice.
  std::span<const std::uint32_t> disturbed() const { return disturbed_; }
  /// Whether it was destroyed in this tick with riders on it.
  bool has_dropped_riders(std::uint32_t slot) const {
    return !dropped_riders_.empty() && dropped_riders_.contains(slot);
  }

  /// Whether it was destroyed in this tick while it rode on something.
  bool was_destroyed_riding(std::uint32_t slot) const {
    return !destroyed_riders_.empty() && destroyed_riders_.contains(slot);
  }
  bool empty() const { return parents_.size() == 0; }
  /// Or `none`.
  std::uint32_t parent_of(std::uint32_t slot) const {
    const std::uint32_t* found = parents_.find(slot);
    return found != nullptr ? *found : none;
  }
  bool has_riders(std::uint32_t slot) const { return carriers_.contains(slot); }
  /// With those that were destroyed in this tick.
  template <class Visit>
  void for_each_rider(Visit visit) const {
    parents_.for_each_slot(visit);
    for (const std::uint32_t rider : destroyed_riders_) visit(rider);
  }
  /// Visits the entity's riders, theirs and so on, until `visit` gives true.
  template <class Visit>
  void find_among_riders(std::uint32_t slot, Visit visit) const {
    if (!has_riders(slot)) return;
    for (std::vector<std::uint32_t> carriers;; slot = carriers.back(), carriers.pop_back()) {
      for (const std::uint32_t rider : riders_.at(slot)) {
        if (visit(rider)) return;
        if (has_riders(rider)) carriers.push_back(rider);
      }
      if (carriers.empty()) return;
    }
  }
  template <class Visit>
  void for_riders_of(std::uint32_t slot, Visit visit) const {
    find_among_riders(slot, [&](std::uint32_t rider) { return visit(rider), false; });
  }
  /// The entity itself, and then its riders as above.
  template <class Visit>
  void for_it_and_its_riders(std::uint32_t slot, Visit visit) const {
    visit(slot);
    for_riders_of(slot, visit);
  }

 private:
  SlotMap<std::uint32_t> parents_;
  std::unordered_map<std::uint32_t, std::unordered_set<std::uint32_t>> riders_;  // None is empty.
  NumberSet carriers_;  // The keys of riders_, since most that are asked about have none.
  std::vector<Move> moves_;
  std::vector<std::uint32_t> disturbed_;
  std::unordered_set<std::uint32_t> dropped_riders_, destroyed_riders_;
};

}  // namespace tandem::replication
