#include "replication/server/interest/hierarchy.hpp"

namespace tandem::replication {

void Hierarchy::follow(const ChangeSet& changes, const SnapshotHistory& history, Key<EntityId> parent) {
  moves_.clear();
  dropped_riders_.clear();
  destroyed_riders_.clear();
  for (const Change& change : changes) {
    if (!change.destroyed() && !change.touched(parent)) continue;
    const std::uint32_t rider = change.slot();
    const EntityId id = change.destroyed() ? EntityId() : change.entity().get(parent);
    const std::uint32_t now = id ? history.slot_of(id) : none;
    const std::uint32_t old = parent_of(rider);
    if (now == old) continue;
    moves_.push_back({rider, old});
    if (old != none) {
      parents_.erase(rider);
      riders_.at(old).erase(rider);
      if (riders_.at(old).empty()) {
        riders_.erase(old);
        carriers_.erase(old);
      }
      if (history.is_destroyed(old)) dropped_riders_.insert(old);
      if (change.destroyed()) destroyed_riders_.insert(rider);
    }
    if (now == none) continue;
    parents_[rider] = now;
    riders_[now].insert(rider);
    carriers_.insert(now);
  }
  disturbed_.clear();
  for (const auto& [rider, old_parent] : moves_) {
    disturbed_.push_back(rider);
    for (std::uint32_t slot = old_parent; slot != none; slot = parent_of(slot)) disturbed_.push_back(slot);
  }
}

}  // namespace tandem::replication
