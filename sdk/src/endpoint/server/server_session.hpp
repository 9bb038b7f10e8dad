#pragma once

#include <optional>

#include "endpoint/linger.hpp"
#include "endpoint/server/event_sender.hpp"
#include "endpoint/server/worker.hpp"
#include "replication/server/rider_links.hpp"
#include "replication/server/snapshot_sender.hpp"

namespace tandem::endpoint {

/// The server's side of one client: what it has been sent and what it has. It outlives the client's connections.
class ServerSession {
 public:
  ServerSession(ClientId id, SharedState& shared);
  ServerSession(const ServerSession&) = delete;
  ServerSession& operator=(const ServerSession&) = delete;
  ~ServerSession() { rule_set_.remove(rules_); }

  /// Starts sending over a new connection, whose client has just been told the tick.
  void attach(transport::Peer peer, std::size_t packet_size);
  std::optional<transport::Peer> peer() const { return peer_; }
  void detach() { peer_.reset(); }
  /// Sends the messages that would have left with the next tick. Gives what sees them arrive, if any have yet to.
  std::optional<Linger> part(transport::Connections& connections, const Reason& reason, const Welcome& welcome);
  /// It gets no more ticks.
  void end();

  /// Like work(), it writes only to this session, and may run on any thread. Throws Malformed.
  void receive(std::string_view packet, Time now);
  /// What receive() has for the log, if anything.
  std::string take_warning() { return std::exchange(warning_, {}); }
  bool has_commands() const { return !commands_.empty(); }
  /// Nothing once this tick's share has been taken.
  std::optional<messaging::Message> take_command();
  /// Whether the client has said that it leaves. That follows its last command.
  bool said_goodbye() const { return said_goodbye_; }

  // A tick's plan.

  void post(messaging::Message message);
  void add_atomic_group(std::span<const wire::Life> entities);
  /// Asks for a turn. Once it has a view, it must ask in each tick.
  void plan(replication::InterestManager& interest);
  bool has_view() const { return rules_.has_view; }
  /// As of its last work(). `slot` may be `none`.
  bool sees(std::uint32_t slot) const;
  const replication::ReplicationState& state() const { return state_; }
  bool was_short_of_room() const { return sender_.was_short_of_room(); }

  /// The client's work in a tick. Until it has a view, it is sent only acknowledgements and the tick.
  /// Unless `sparsest_shared` is 0, its view moves to the shared pages if it fills at least 1 in so many of their
  /// indexes.
  void work(Time now, std::uint16_t sparsest_shared, Worker& worker);

  /// Once the session itself has been prefetched.
  void prefetch_tables() const;

  void set_budget(std::uint32_t bytes_per_second) { bytes_per_tick_ = bytes_per_second / shared_.options.tick_rate; }
  /// 0 is one a tick.
  void set_send_rate(int snapshots_per_second);
  const replication::ClientRates& rates() const { return sender_.rates(); }
  bool settled() const;
  /// Packets carry the low bits of their tick, which say too little to a client that has missed this many.
  bool has_lost_count() const {
    return shared_.history.now() - std::max(welcomed_at_, sender_.acknowledged()) > 30'000;
  }
  std::uint64_t queued_bytes() const { return channel_->outgoing().backlog() + events_.queued_bytes(); }
  ClientStats stats() const;

 private:
  void read_entry(std::string_view entry);
  void read_command(InputArchive& in, Delivery delivery);
  void announce(Worker& worker);
  void announce_timing();
  void acknowledge(Time now, Worker& worker);
  void send(Time now, Worker& worker);
  void tell_deferred(messaging::PacketWriter& writer, Tick ticks);

  const SharedState& shared_;
  replication::RuleSet& rule_set_;
  std::optional<transport::Peer> peer_;
  replication::ReplicationState state_{shared_.history};
  replication::ClientRules rules_;
  replication::SnapshotSender sender_{state_};
  replication::RiderLinks rider_links_;
  std::shared_ptr<messaging::Channel> channel_ = std::make_shared<messaging::Channel>();
  messaging::MessageCodec codec_{channel_->outgoing()};
  EventSender events_{channel_->outgoing(), codec_};

  messaging::MessageQueue commands_;
  std::uint64_t asks_ = 0;
  Tick commands_tick_ = 0;
  std::size_t commands_taken_ = 0;  // Since that tick.
  bool said_goodbye_ = false;
  std::string warning_;

  std::ptrdiff_t bytes_per_tick_ = 0;
  std::ptrdiff_t credit_ = 0;
  Tick welcomed_at_ = 0;
  Tick next_heartbeat_ = 0;
  std::uint64_t deferred_told_ = 0;
  std::uint64_t resumes_ = 0, desyncs_ = 0;

  // What it has been told over the stream. Each `_end_` is an offset in the stream.
  Timing timing_{static_cast<std::uint64_t>(shared_.options.tick_rate)};
  wire::Catalog::Size catalog_;
  std::uint64_t first_catalog_end_ = 0, catalog_end_ = 0;
  std::shared_ptr<const wire::Codebook> book_ = shared_.first_book;
  unsigned epoch_ = 0;
  std::shared_ptr<const wire::Codebook> next_book_;  // On its way.
  std::uint64_t next_book_end_ = 0;
  bool synced_ = false;
  std::uint64_t synced_end_ = 0;
  bool wants_resync_ = false;
  Tick resynced_at_ = 0;
  std::size_t lastingly_needed_ = 0;  // The first of `rules_.needed`, which wait for the first view.
};

}  // namespace tandem::endpoint
