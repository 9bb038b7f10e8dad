#pragma once

#include "base/packet_queue.hpp"
#include "endpoint/protocol.hpp"
#include "endpoint/server/shared_state.hpp"
#include "replication/server/desync_check.hpp"
#include "replication/server/scheduler.hpp"
#include "replication/server/snapshot_encoder.hpp"

namespace tandem::endpoint {

/// What a client's work writes besides its own session: scratch memory, caches, packets, and the encoder's tallies,
/// which the merge, the next plan and Stats read.
struct Worker {
  explicit Worker(const SharedState& shared)
      : views(shared.interest.rules()), encoder(shared.history), scheduler(shared.pacing) {}

  /// The stream's entry that takes a client from one codebook to another. Most clients need the same one.
  const std::string& codes_between(const std::shared_ptr<const wire::Codebook>& from,
                                   const std::shared_ptr<const wire::Codebook>& to) {
    if (last_codes.from != from || last_codes.to != to)
      last_codes = {from, to, compose(Topic::codes, [&](auto& out) { to->save_changes(out, *from); })};
    return last_codes.entry;
  }

  replication::ViewEvaluator views;
  replication::SnapshotEncoder encoder;
  replication::Scheduler scheduler;
  replication::CheckWriter checks;
  PacketQueue<transport::Peer> packets;      ///< For the merge to send.
  std::size_t changes_in_partial_pages = 0;  ///< Of its clients, in the last tick.
  struct {
    std::shared_ptr<const wire::Codebook> from, to;
    std::string entry;
  } last_codes;
};

}  // namespace tandem::endpoint
