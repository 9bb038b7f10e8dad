#pragma once

#include <unordered_map>
#include <vector>

#include <tandem/blend.hpp>
#include <tandem/change_set.hpp>
#include <tandem/entity_manager.hpp>

namespace tandem::motion {

/// What each of a server's entities rode on lately.
class ParentHistory {
 public:
  struct Ride {
    EntityId parent;
    /// Unless 0, the parent has been destroyed since, and this is when the rider left it.
    Tick lost_at = 0;
  };

  ParentHistory(const EntityManager& entities, Key<EntityId> parent);

  /// No moment before `horizon` will be read.
  void record(const ChangeSet& changes, Moment horizon);
  Ride at(EntityId rider, Moment moment) const;

 private:
  struct Past {
    EntityId parent;
    Tick until;
    bool is_destroyed = false;
  };

  Key<EntityId> key_;
  std::unordered_map<EntityId, EntityId> parents_;         // At the last tick.
  std::unordered_map<EntityId, std::vector<Past>> pasts_;  // Oldest first.
};

}  // namespace tandem::motion
