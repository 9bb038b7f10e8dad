#include "motion/parent_history.hpp"

#include <unordered_set>
#include <utility>

namespace tandem::motion {

ParentHistory::ParentHistory(const EntityManager& entities, Key<EntityId> parent) : key_(parent) {
  for (const Entity& entity : entities) {
    if (entity.get(key_)) parents_[entity.id()] = entity.get(key_);
  }
}

void ParentHistory::record(const ChangeSet& changes, Moment horizon) {
  std::unordered_set<EntityId> destroyed;
  for (const Change& change : changes) {
    const EntityId id = change.entity().id();
    if (change.destroyed()) {
      destroyed.insert(id);
      parents_.erase(id);
      pasts_.erase(id);
    } else if (change.touched(key_)) {
      const EntityId old = std::exchange(parents_[id], change.entity().get(key_));
      if (!change.created()) pasts_[id].push_back({old, changes.tick()});
      if (!parents_[id]) parents_.erase(id);
    }
  }
  for (auto next = pasts_.begin(); next != pasts_.end();) {
    std::erase_if(next->second, [&](const Past& past) { return static_cast<Moment>(past.until) < horizon; });
    for (Past& past : next->second) past.is_destroyed |= destroyed.contains(past.parent);
    next = next->second.empty() ? pasts_.erase(next) : std::next(next);
  }
}

ParentHistory::Ride ParentHistory::at(EntityId rider, Moment moment) const {
  if (const auto found = pasts_.find(rider); found != pasts_.end()) {
    for (const Past& past : found->second) {
      if (moment < static_cast<Moment>(past.until)) return {past.parent, past.is_destroyed ? past.until : 0};
    }
  }
  const auto found = parents_.find(rider);
  return {found != parents_.end() ? found->second : EntityId()};
}

}  // namespace tandem::motion
