#pragma once

#include <memory>

#include <tandem/server.hpp>

#include "messaging/mailbox.hpp"
#include "messaging/topic.hpp"
#include "replication/arrears.hpp"

namespace tandem::endpoint {

/// An entity that a letter names. Its slot tells it from another life of its ID in the same tick.
struct Named {
  wire::Life life;
  std::uint32_t slot = replication::none;
};

/// A letter from the server, shared by all who get it.
struct Dispatch {
  messaging::Purpose purpose;
  Delivery delivery;
  messaging::Letter letter;
  std::vector<Named> named;  ///< Their state goes before it.
  Named subject;
  std::uint32_t for_viewers_of = replication::none;  ///< A slot.

  /// For a client that has no view yet.
  bool can_wait() const { return delivery == Delivery::reliable && for_viewers_of == replication::none; }
};

/// The server's side of one client's letters.
class Correspondence {
 public:
  Correspondence(messaging::StreamWriter& stream, const ServerOptions& options) : stream_(stream), options_(options) {}

  /// It leaves in the next tick.
  void post(std::shared_ptr<const Dispatch> dispatch) { outgoing_.push_back(std::move(dispatch)); }
  /// Once the viewer has followed the tick: puts the reliable letters in the stream, and releases those whose state
  /// has arrived. A viewer that `is_resyncing` does not know which entities the client still holds.
  void write_reliable(replication::Viewer& viewer, Tick now, bool is_resyncing);
  /// Sends unreliable ones until the allowance is down to `reserve`.
  void send_unreliable(wire::Outbox& outbox, std::ptrdiff_t reserve);
  void end_tick();
  /// In place of all three, while the client has no view yet.
  void skip_tick();
  /// No more state will be sent, so letters wait for none.
  void leave() { is_leaving_ = true; }
  /// In the stream, after the last thing that the client needs to handle its letters.
  std::uint64_t last_mark() const { return std::max(mailbox_.last_mark(), release_mark_); }
  /// Whether it has been told to go to another server.
  bool is_leaving() const { return is_leaving_; }
  bool settled() const { return outgoing_.empty() && awaited_.empty() && commands_.empty(); }
  std::size_t queued_bytes() const { return waiting_bytes_ + awaited_.size() * sizeof(awaited_[0]); }

  // These throw Malformed.
  void learn_form(InputArchive& in) { mailbox_.learn_form(in); }
  void receive(InputArchive& in, Delivery delivery);

  bool has_commands() const { return !commands_.empty(); }
  /// Nothing once the tick's share has been taken.
  std::optional<messaging::Mail> take_command(Tick now);

 private:
  void write(const Dispatch& dispatch, replication::Viewer& viewer, replication::Arrears& arrears, Tick now);
  void release(replication::Arrears& arrears);

  messaging::StreamWriter& stream_;
  const ServerOptions& options_;
  messaging::Mailbox mailbox_;
  std::vector<std::shared_ptr<const Dispatch>> outgoing_;
  std::size_t unreliable_sent_ = 0;
  std::size_t waiting_ = 0, waiting_bytes_ = 0;  // Of those, from skipped ticks.
  bool is_resyncing_ = false;
  messaging::Envelope envelope_;
  std::deque<std::pair<Tick, wire::Life>> awaited_;  // By the letters that the client may be holding.
  std::uint64_t release_mark_ = 0;
  bool is_leaving_ = false;
  messaging::Tray commands_;
  Tick share_of_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace tandem::endpoint
