#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tandem/entity_manager.hpp>
#include <tandem/handle.hpp>
#include <tandem/keys.hpp>
#include <tandem/link.hpp>
#include <tandem/log.hpp>
#include <tandem/messages.hpp>
#include <tandem/reason.hpp>
#include <tandem/stats.hpp>
#include <tandem/transport.hpp>

namespace tandem {

class MemoryNetwork;

/// connect() checks these, and names the one that is wrong.
struct ClientOptions {
  MemoryNetwork* network = nullptr;  ///< Null means encrypted UDP.
  LogCallback log;

  std::optional<ServerPublicKey> server_key;  ///< Refuses any other server. A ticket pins the key that it names.
  std::optional<LinkConditions> simulate;     ///< Makes a real link worse, in both directions.

  std::chrono::milliseconds connect_timeout{10'000};  ///< To reach the server, and as long again to be admitted.
  std::chrono::milliseconds timeout{10'000};          ///< The silence after which the link counts as dropped.
  std::chrono::milliseconds resume_grace{60'000};     ///< How long to keep reconnecting after that. 0 for never.

  // What a server may make this client hold. Past any of them, the client disconnects.
  std::size_t max_entities = 10'000'000;
  std::size_t max_properties = 100'000;      ///< In the server's schema; and as many types.
  std::size_t max_entity_bytes = 64 << 20;   ///< Of one entity's values, as sent.
  std::size_t max_message_bytes = 16 << 20;  ///< Of one message, or of the schema.
  /// Of events that wait for their state. It also bounds the commands that wait to be sent; further ones are refused.
  std::size_t max_queued_bytes = 64 << 20;
  /// The cap on all of these together: about the memory of the mirror, with its history, schema and waiting events.
  std::size_t max_memory_bytes = std::size_t{2} << 30;
};

enum class ClientState : std::uint8_t {
  disconnected,
  connecting,
  connected,
  resuming,  ///< The link dropped. The mirror stands still while the client reconnects by itself.
};

/// A mirrored entity that a poll had news of, and the server's tick as of which it now is.
struct EntityUpdate {
  const Entity* entity;
  Tick tick;
};

/// Mirrors the part of a server's world that it may see. All calls, and all callbacks, belong to one thread.
/// Callbacks may call anything but poll(), and must not destroy the client.
class Client {
 public:
  /// Properties and types are matched with the server's by name. Those that `schema` lacks are not mirrored.
  explicit Client(const Schema& schema, ClientOptions options = {});
  /// Adopts the server's schema, and so mirrors any world. What it adopted stays, and can conflict with a later server.
  explicit Client(ClientOptions options = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  /// Tells the server that the client left, without callbacks.
  ~Client();
  Handle<Client> handle();
  Handle<const Client> handle() const;

  /// Starts connecting to HOST:PORT, and never blocks. A failure on the way arrives as on_disconnected.
  Status connect(std::string_view address);
  /// The same over a transport of the game's. The client keeps the dialer, to resume and to follow redirects.
  Status connect(Dialer dialer);
  /// The ticket to show at the next fresh join: the next connect(), or a reconnection to a restarted server.
  Status set_ticket(std::string ticket);
  /// Receives, applies what arrived, runs the callbacks and answers the server. Call it every frame.
  void poll();
  /// The mirror stays as it is until the next session begins. on_disconnected follows in poll(). Commands and
  /// writes so far reach the server first; poll() repeats any that are lost, and on UDP so does the destructor,
  /// briefly.
  void disconnect();
  /// At once, for a fault that this side has found. The reason is logged, and both sides' on_disconnected get it.
  void disconnect(const Reason& reason);

  ClientState state() const;
  /// None until connected.
  ClientId id() const;
  /// Counts the sessions that have begun, from 1. Unlike id(), it also differs between two servers.
  std::uint64_t session() const;
  /// The newest tick heard of. With nothing changing, it moves on once a second.
  Tick server_tick() const;
  /// The tick as of which the mirror last got news of the entity; 0 if it has no such entity.
  Tick tick_of(EntityId entity) const;
  /// The same; but in on_destroyed it is the tick of the removal, or 0 if the session ended.
  Tick tick_of(const Entity& entity) const;
  /// The server's; 0 until connected.
  int tick_rate() const;
  /// See Server::set_time_scale(). 1 until connected.
  double time_scale() const;
  /// The time of the last poll(), on a steady clock or on the MemoryNetwork's.
  std::chrono::microseconds now() const;
  /// Whether the session's first full view has arrived.
  bool synced() const;
  LinkStats stats() const;
  /// Changes ClientOptions::simulate.
  void simulate(const LinkConditions& conditions);

  EntityManager& entities();
  const EntityManager& entities() const;
  const Schema& schema() const;
  /// The default that the server has declared for a property of schema(). Empty if it has told of no such property.
  Property server_default(PropertyId property) const;
  ClientMessages& messages();

  // How often the server sends, in ticks. Interpolation reads these.

  /// The most from one snapshot to the next.
  Tick snapshot_ticks() const;
  /// The tick of the snapshot that holds what happened in this one.
  Tick snapshot_of(Tick tick) const;
  /// Asks this and later servers to tell entities' Pacing intervals. One shorter than `least_delay` adds no delay.
  void follow_intervals(std::chrono::milliseconds least_delay);
  Tick interval_of(EntityId entity) const;
  /// How much later than others the entity is to be shown at that moment, so that its updates arrive in time.
  double extra_delay_of(EntityId entity, double moment) const;
  Tick longest_extra_delay() const;

  /// When synced() turns true: once a session, and again after a desync.
  Subscription on_synced(std::function<void()> callback);
  /// At the end of each poll(), before on_disconnected. It is the quick way to follow many entities: `updates` has each
  /// spawned or changed one at least once, and lasts for the call.
  Subscription on_polled(std::function<void(std::span<const EntityUpdate> updates)> callback);
  /// Once for each connect() that returned success.
  Subscription on_disconnected(std::function<void(Reason)> callback);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem
