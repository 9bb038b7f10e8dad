#pragma once

#include <map>
#include <span>

#include "replication/server/pending_entities.hpp"

namespace tandem::replication {

/// The linked changes that one client has yet to acknowledge. Links that share an entity merge into one
/// group, since that entity's state holds both changes.
class AtomicGroups {
 public:
  /// The entities of one group that the client is behind on.
  using PendingGroup = std::vector<ReplicationState::NetIndex>;

  bool empty() const { return groups_.empty(); }
  void add(std::span<const Life> entities, Tick tick);
  /// Forgets what has arrived, and gives what may only be sent together, the oldest group first.
  std::vector<PendingGroup> pending_groups(ReplicationState& state);

 private:
  struct Member {
    Tick first, last;  // Of its links that the client may lack.
    std::uint64_t group;
  };

  void add_successors(ReplicationState& state, PendingEntities& pending_entities);

  std::map<Life, Member> members_;
  std::map<std::uint64_t, std::vector<Life>> groups_;
  std::uint64_t last_group_ = 0;
};

}  // namespace tandem::replication
