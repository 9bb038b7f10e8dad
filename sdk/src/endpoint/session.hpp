#pragma once

#include <optional>

#include <tandem/server.hpp>

#include "endpoint/correspondence.hpp"
#include "endpoint/linger.hpp"
#include "endpoint/replicator.hpp"

namespace tandem::endpoint {

/// The server's side of one client: what it has been sent and what it has. It outlives the client's connections.
class Session {
 public:
  Session(ClientId id, Replicator& replicator, const ServerOptions& options, const Logger& logger);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { replicator_.views.remove_client(id_); }

  /// Starts sending over a new connection, whose client has just been told the tick.
  void attach(transport::Connections& transport, transport::Peer peer);
  void detach();
  /// It gets no more ticks.
  void end() {
    detach();
    view_.retire();
  }

  /// Throws Malformed.
  void receive(std::string_view packet, Time now);
  /// Follows the journal's tick, and if attached sends what fits.
  void tick(Time now, std::size_t own_spawns);

  bool has_started() const { return viewer_.has_started(); }
  /// In place of tick(), only before the first.
  void wait(Time now);
  /// Before end(): sends the letters that would have left with the next tick. Gives what sees them arrive, if any have
  /// yet to.
  std::optional<Linger> part(Time now, const Reason& reason, const Welcome& welcome);
  /// Whether the client has said that it leaves. That follows its last command.
  bool said_goodbye() const { return said_goodbye_; }
  std::size_t own_seats() const { return viewer_.own().taken(); }

  /// A session's memory is cold when its turn comes. These prefetch it: first the object, then what that points to.
  void warm_object() const { prefetch_all<sizeof(Session)>(this); }
  void warm_tables() const;
  void warm_pages() const { courier_.warm_pages(); }
  void warm_tracks() const { viewer_.own().warm_tracks(replicator_.journal); }

  Correspondence& mail();
  bool has_commands() const { return mail_ && mail_->has_commands(); }
  void link(std::span<const wire::Life> entities) { courier_.link(entities, replicator_.journal.now()); }
  bool sees(std::uint32_t slot) const { return viewer_.reach(slot) != 0; }

  void set_budget(std::uint32_t bytes_per_second);
  bool settled() const;
  std::size_t own_spawns_sent() const { return transport_ != nullptr ? courier_.own_spawns_sent() : 0; }
  /// Packets carry the low bits of their tick, which say too little to a client that has missed this many.
  bool has_lost_count() const {
    return replicator_.journal.now() - std::max(welcomed_at_, courier_.acknowledged()) > 30'000;
  }
  std::uint64_t queued_bytes() const { return channel_->outgoing().backlog() + (mail_ ? mail_->queued_bytes() : 0); }
  ClientStats stats() const;

 private:
  void read_message(std::string_view message);
  void read_letters(const messaging::Channel::Arrival& arrival);
  void start_afresh();
  void announce();
  void send(Time now, std::size_t own_spawns);
  messaging::Packer::Send transmitter();
  bool is_heartbeat_due();
  void tell_deferred(messaging::Packer& packer);

  replication::Views::Client view_;
  Replicator& replicator_;
  const ServerOptions& options_;
  transport::Connections* transport_ = nullptr;
  transport::Peer peer_ = 0;
  ClientId id_;
  Time tick_length_;
  bool synced_ = false;
  bool resyncs_ = false;
  bool said_goodbye_ = false;
  unsigned epoch_ = 0;
  std::ptrdiff_t bytes_per_tick_ = 0;
  std::ptrdiff_t credit_ = 0;
  Tick welcomed_at_ = 0;
  Tick next_heartbeat_ = 0;
  wire::Catalog::Size catalog_;
  std::uint64_t first_catalog_mark_ = 0;
  std::uint64_t catalog_mark_ = 0;
  std::uint64_t deferred_told_ = 0;
  std::unique_ptr<Correspondence> mail_;  // From its first letter on.
  std::shared_ptr<const wire::Codebook> book_;
  std::shared_ptr<const wire::Codebook> next_book_;  // On its way.
  std::uint64_t next_book_mark_ = 0;
  std::uint64_t synced_mark_ = 0;
  Tick syncing_since_ = 0;
  const Logger& logger_;
  LinkStats counts_;
  replication::Viewer viewer_;
  replication::Courier courier_;
  std::shared_ptr<messaging::Channel> channel_ = std::make_shared<messaging::Channel>();
};

}  // namespace tandem::endpoint
