#pragma once

#include <tandem/client.hpp>

#include "base/logger.hpp"
#include "endpoint/client/cadence.hpp"
#include "endpoint/client/server_timing.hpp"
#include "endpoint/linger.hpp"
#include "messaging/message_codec.hpp"
#include "replication/client/mirror.hpp"

namespace tandem::endpoint {

/// The client's side of one session. It outlives the client's connections.
class ClientSession final : wire::DeliveryListener {
 public:
  /// Inside a Batch: it clears the mirror of an earlier session.
  ClientSession(const Welcome& welcome, EntityManager& entities, bool adopts_schema, const ClientOptions& options,
                const Logger& logger);

  const Welcome& welcome() const { return welcome_; }
  void resume(const Welcome& welcome);
  replication::Mirror& mirror() { return mirror_; }
  const ServerTiming& timing() const { return timing_; }
  /// Asks the server for entities' rates.
  void follow_intervals(std::chrono::milliseconds least_delay);

  /// Inside a Batch. Throws Malformed.
  void receive(std::string_view packet, Time now);
  /// The next event or reply that waits for no state.
  std::optional<messaging::Message> take_message();
  /// An unreliable one is dropped unless the next send() has room for it.
  void post(messaging::Message command);
  std::uint64_t queued_bytes() const { return channel_->outgoing().backlog(); }
  /// Sends acknowledgements and commands, if there are any.
  void send(transport::Connections& connection);
  /// The last send(). Gives what sees the commands arrive, if any have yet to.
  std::optional<Linger> part(transport::Connections& connection, const Reason& reason);

  bool synced() const { return synced_; }
  /// Whether a sync has finished since the last call.
  bool take_synced() { return std::exchange(just_synced_, false); }
  LinkStats stats() const;

 private:
  void read_entry(std::string_view entry);
  void report_mismatch();
  bool waits_for_next_packet(Time now);

  Welcome welcome_;
  const ClientOptions& options_;
  const Logger& logger_;
  std::shared_ptr<messaging::Channel> channel_ = std::make_shared<messaging::Channel>();
  messaging::PacketStamps stamps_;
  replication::Mirror mirror_;
  ServerTiming timing_{welcome_.tick_rate};
  messaging::MessageCodec codec_{channel_->outgoing()};
  messaging::MessageQueue reliable_, unreliable_;  // From the server.
  Tick released_ = 0;
  messaging::MessageQueue unreliable_commands_;
  bool synced_ = false;
  bool just_synced_ = false;
  bool has_new_codes_ = false;     // From the packet being read.
  std::uint64_t reports_end_ = 0;  // Of the last report of a desync.
  int untaken_reports_ = 0;
  Time next_probe_{};
  Cadence messages_sent_, acks_sent_;
  std::uint64_t resumes_ = 0, desyncs_ = 0;
};

}  // namespace tandem::endpoint
