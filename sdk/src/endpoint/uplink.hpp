#pragma once

#include <tandem/client.hpp>

#include "base/logger.hpp"
#include "endpoint/linger.hpp"
#include "messaging/mailbox.hpp"
#include "replication/mirror/mirror.hpp"

namespace tandem::endpoint {

/// The client's side of one session. It outlives the client's connections.
class Uplink final : wire::Fates {
 public:
  /// Inside a Batch: it clears the mirror of an earlier session.
  Uplink(const Welcome& welcome, EntityManager& entities, bool adopts_schema, const ClientOptions& options,
         const Logger& logger);

  const Welcome& welcome() const { return welcome_; }
  void resume(const Welcome& welcome);

  /// Inside a Batch. Throws Malformed.
  void receive(std::string_view packet, Time now);
  /// The next letter that waits for no state.
  std::optional<messaging::Mail> take_mail();
  /// An unreliable one is dropped unless the next send() has room for it.
  void post(messaging::Mail mail, Delivery delivery);
  std::uint64_t queued_bytes() const { return channel_->outgoing().backlog(); }
  /// Sends acknowledgements and letters, if there are any.
  void send(transport::Connections& transport);

  /// The last send(). Gives what sees the letters arrive, if any have yet to.
  std::optional<Linger> part(transport::Connections& transport, const Reason& reason);

  Tick server_tick() const { return mirror_.newest(); }
  Tick tick_of(EntityId entity) const { return mirror_.tick_of(entity); }
  /// The life that the mirror holds under this ID, or with none, `any`.
  wire::Life life_of(EntityId entity) const { return mirror_.life_of(entity); }
  void begin_poll() { mirror_.begin_poll(); }
  void list_updated_in(std::vector<std::uint32_t>* slots) { mirror_.list_updated_in(slots); }
  bool owner_writes(PropertyId property) const { return mirror_.dictionary().owner_writes(property); }
  const wire::Catalog& catalog() const { return mirror_.dictionary().catalog(); }
  Property server_default(PropertyId property) const {
    const wire::Format* format = mirror_.dictionary().format_of(property);
    return format != nullptr ? format->options.default_value : Property();
  }
  bool synced() const { return synced_; }
  /// Whether a sync has finished since the last call.
  bool take_synced() { return std::exchange(just_synced_, false); }
  LinkStats stats() const;

 private:
  void read_message(std::string_view message);
  void report_mismatch();

  void delivered(const wire::Receipt& /*receipt*/) override {}
  void lost(const wire::Receipt& /*receipt*/) override {}
  void forget_before(std::uint64_t /*item*/) override {}

  Welcome welcome_;
  const ClientOptions& options_;
  const Logger& logger_;
  std::shared_ptr<messaging::Channel> channel_ = std::make_shared<messaging::Channel>();
  replication::Mirror mirror_;
  messaging::Mailbox mailbox_;
  messaging::Tray reliable_, unreliable_;  // From the server.
  Tick released_ = 0;
  std::vector<messaging::Mail> to_send_once_;
  bool synced_ = false;
  bool just_synced_ = false;
  bool has_new_codes_ = false;      // From the packet being read.
  std::uint64_t reports_mark_ = 0;  // Of the last report of a desync.
  int untaken_reports_ = 0;
  Time next_probe_{};
  LinkStats counts_;
};

}  // namespace tandem::endpoint
