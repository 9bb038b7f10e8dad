#pragma once

#include <vector>

#include "replication/server/interest/hierarchy.hpp"
#include "replication/server/snapshot_sender.hpp"

namespace tandem::replication {

/// Links riders with the parents that are entering or leaving one client's mirror, so that no loss leaves a rider there
/// alone.
class RiderLinks {
 public:
  /// In each tick, once the state has followed the view.
  void update(const Hierarchy& hierarchy, const ViewUpdate& view, ReplicationState& state, SnapshotSender& sender);

 private:
  /// A rider left its parent or the view in this tick. Until the client knows that, it still needs the parent.
  struct Departure {
    Life rider;
    std::uint32_t parent;
    Tick tick;
  };

  void prevent_cycle(const Hierarchy& hierarchy, std::uint32_t rider, const SnapshotHistory& history,
                     SnapshotSender& sender) const;

  std::vector<Departure> departures_;
};

}  // namespace tandem::replication
