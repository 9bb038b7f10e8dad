#pragma once

#include <set>

#include "replication/server/snapshot_history.hpp"

namespace tandem::recording {

/// A copy of a manager's entities in which every property is public, with a snapshot history of its own. A mirror has
/// no snapshot history, and a server's hides the secrets.
class WorldCopy {
 public:
  explicit WorldCopy(EntityManager& original);
  WorldCopy(const WorldCopy&) = delete;
  WorldCopy& operator=(const WorldCopy&) = delete;

  replication::SnapshotHistory& history() { return history_; }
  bool has_news() const;
  /// Ends a tick of the snapshot history, and gives the entities that left view in it. One that has already come back
  /// is news for the next.
  std::vector<EntityId> commit();

 private:
  void follow_schema();
  void copy_entity(const Entity& entity);
  void copy_value(const Entity& entity, PropertyId id);
  void remove(const Entity& entity, Removal removal);

  EntityManager& original_;
  Schema schema_;  // Its properties have the same indexes as the original's.
  EntityManager copy_{schema_};
  replication::SnapshotHistory history_{copy_};
  std::vector<EntityId> arrived_;
  std::vector<EntityId> left_;
  std::set<EntityId> removed_;
  std::vector<PropertyValue> values_;
  std::vector<ScopedSubscription> subscriptions_;
};

}  // namespace tandem::recording
