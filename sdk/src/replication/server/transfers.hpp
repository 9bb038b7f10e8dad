#pragma once

#include <map>
#include <optional>

#include "replication/server/snapshot_encoder.hpp"
#include "wire/flow.hpp"

namespace tandem::replication {

/// One client's records and atomic groups that are too large for a packet. Each is encoded as of one tick, and sent in
/// fragments until all have arrived. Meanwhile its entities are pinned to their network indexes, and get no other
/// update.
class Transfers {
 public:
  bool empty() const { return queued_.empty() && started_.empty(); }

  using PinnedIndexes = std::vector<std::uint32_t>;
  /// Queues one transfer for the entities with these per-client indexes.
  void add(PinnedIndexes indexes) { queued_.push_back(std::move(indexes)); }
  /// Drops the index's transfer and unpins its indexes. False if it has started.
  bool withdraw(std::uint32_t net_index, ReplicationState& state);
  /// Starts those that there is room for, and gives how many.
  std::size_t start(ReplicationState& state, SnapshotEncoder& encoder, Tick now);
  /// After each update of the replication state: drops those of which an index is no longer pinned. An atomic group
  /// that has started goes on, or entities that keep dying or leaving could keep it from ever arriving.
  void follow(ReplicationState& state);
  void cancel_all() {
    queued_.clear();
    started_.clear();
  }

  struct Outgoing {
    std::uint32_t transfer;
    wire::Segment segment;
    std::string_view item;  ///< It lasts until the next call.
  };
  /// The next fragment, of about `most_bytes`. Transfers take turns, so a large one does not hold up a small one.
  std::optional<Outgoing> next_fragment(std::size_t most_bytes, Tick now);

  struct Member {
    Life life;
    std::uint32_t net_index;  ///< Pinned, or `none`.
    bool has_moved = false;   ///< To another index, of which the transfer says nothing.
  };
  struct Finished {
    std::vector<Member> members;
    Tick tick;
  };
  std::optional<Finished> delivered(std::uint32_t transfer, wire::Segment segment);
  void lost(std::uint32_t transfer, wire::Segment segment);

 private:
  struct Transfer {
    std::vector<Member> members;
    Tick tick;
    std::shared_ptr<const std::string> record;
    wire::Outflow flow;
  };

  std::vector<PinnedIndexes> queued_;
  std::map<std::uint32_t, Transfer> started_;
  std::uint32_t next_number_ = 0;
  std::uint32_t turn_ = 0;
  std::string fragment_;
};

}  // namespace tandem::replication
