#pragma once

#include <optional>

#include "replication/server/replication_state.hpp"

namespace tandem::replication {

/// Tells by ID which entities one client is behind on. It lasts for one client's turn in a tick.
class PendingEntities {
 public:
  explicit PendingEntities(ReplicationState& state) : state_(state) {}

  /// The entity's network index, unless the client is sure to have its state of `tick` or later, or has nothing to
  /// learn of it. For an entity that is destroyed or left the view, that state is its removal. Life::any stands for the
  /// last life of an ID that was destroyed.
  std::optional<ReplicationState::NetIndex> behind_on(Life life, Tick tick);

 private:
  using RemovedEntity = std::pair<Life, ReplicationState::NetIndex>;

  ReplicationState::NetIndex index_of(Life life);

  ReplicationState& state_;
  std::optional<std::vector<RemovedEntity>> removed_;  // Sorted, once needed.
};

}  // namespace tandem::replication
