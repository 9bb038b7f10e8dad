#pragma once

#include <list>

#include "messaging/message_codec.hpp"
#include "replication/server/pending_entities.hpp"

namespace tandem::endpoint {

/// Sends one client its events and replies. A reliable one goes into the stream at once, with a list of the entities
/// whose state the client must have before it handles it.
class EventSender {
 public:
  EventSender(messaging::StreamWriter& stream, messaging::MessageCodec& codec) : stream_(stream), codec_(codec) {}

  /// It leaves in the next tick. Its `awaited` are all the entities that it names.
  void post(messaging::Message message);
  /// Once the client's view has followed the tick: puts the reliable messages in the stream, and releases those whose
  /// state has arrived. While it `is_resyncing`, the server does not know which entities the client still holds.
  void write_reliable(replication::ReplicationState& state, bool is_resyncing);
  /// Sends unreliable ones until the allowance is down to `reserve`.
  void send_unreliable(const replication::ReplicationState& state, wire::ItemWriter& writer, std::ptrdiff_t reserve);
  /// In a tick with no snapshot: keeps for the next one the unreliable ones that are for this client as of now.
  void hold_unreliable(const replication::ReplicationState& state);
  /// Drops the unreliable ones that found no room, and for a client that has no view yet, those for an entity's
  /// viewers.
  void end_tick(bool had_snapshot);

  /// No more state will be sent, so messages wait for none. A redirect does the same.
  void leave() { is_leaving_ = true; }
  bool is_leaving() const { return is_leaving_; }
  /// In the stream, after the last thing that the client needs to handle its messages.
  std::uint64_t last_end() const { return std::max(codec_.last_end(), release_end_); }
  bool settled() const {
    return reliable_.empty() && unreliable_.empty() && held_.empty() && !redirect_ && awaited_.empty();
  }
  std::size_t queued_bytes() const { return reliable_.bytes() + awaited_.size() * sizeof(awaited_.front()); }

 private:
  void write(messaging::Message message, replication::ReplicationState& state,
             replication::PendingEntities& pending_entities, bool is_resyncing);
  void release(const replication::ReplicationState& state, replication::PendingEntities& pending_entities);

  messaging::StreamWriter& stream_;
  messaging::MessageCodec& codec_;
  messaging::MessageQueue reliable_, unreliable_;
  messaging::MessageQueue held_;  // Unreliable ones of earlier ticks.
  bool has_some_for_viewers_ = false;
  std::optional<messaging::Message> redirect_;      // It goes last, since the client reads nothing after it.
  std::list<std::pair<Tick, wire::Life>> awaited_;  // By messages that the client may hold. No ID means its whole view.
  std::uint64_t release_end_ = 0;
  bool is_leaving_ = false;
};

}  // namespace tandem::endpoint
