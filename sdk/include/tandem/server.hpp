#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <tandem/admission.hpp>
#include <tandem/change_set.hpp>
#include <tandem/entity_manager.hpp>
#include <tandem/handle.hpp>
#include <tandem/interest.hpp>
#include <tandem/keys.hpp>
#include <tandem/link.hpp>
#include <tandem/log.hpp>
#include <tandem/messages.hpp>
#include <tandem/pacing.hpp>
#include <tandem/reason.hpp>
#include <tandem/stats.hpp>
#include <tandem/transport.hpp>

namespace tandem {

class MemoryNetwork;

inline constexpr int max_tick_rate = 1000;
inline constexpr int max_threads = 64;

/// listen() checks these, and names the one that is wrong.
struct ServerOptions {
  int tick_rate = 30;                ///< How often the game will call tick() each second, from 1 to 1000.
  int send_rate = 0;                 ///< Snapshots a second to each client, up to `tick_rate`. 0 is one a tick.
  MemoryNetwork* network = nullptr;  ///< Null means real time, on UDP or a transport.
  LogCallback log;

  /// The most that one client is sent, with UDP's headers on IPv4. Congestion control may allow less.
  std::uint32_t bytes_per_second = 4'000'000;
  /// How many entities of each client's mirror are compared with the world each second. 0 turns that off.
  std::uint32_t checks_per_second = 2;

  std::optional<ServerSecretKey> key;         ///< Generated when absent, so clients cannot pin it across restarts.
  std::optional<TicketPublicKey> ticket_key;  ///< When set, only clients with a ticket signed by it may join.

  std::chrono::milliseconds timeout{10'000};            ///< The silence after which a link counts as dropped.
  std::chrono::milliseconds resume_grace{60'000};       ///< How long a dropped client's session is kept. 0 for never.
  std::chrono::milliseconds admission_timeout{10'000};  ///< From connecting to being accepted.

  std::size_t max_clients = 0;               ///< 0 is all there can be: 4,000, or any number in memory.
  std::size_t max_message_bytes = 64 << 10;  ///< Of one message from a client.
  std::size_t max_queued_bytes = 16 << 20;   ///< Of messages waiting for or from one client. Past it, it is dropped.
  std::uint32_t commands_per_tick = 256;     ///< Handled of one client. Further reliable ones wait.
  /// About how many entities may enter all clients' views in one tick, and how many may leave. More take turns.
  std::uint32_t view_changes_per_tick = 22'000;
  ConnectionLimits limits;

  /// How many threads may work for the server at once, the caller's included. With 1 it starts none.
  int threads = 1;
  /// Lends the server a job system in place of its own threads; `threads` must then be above 1. It is called on the
  /// caller's thread, and should have the job run once, soon, on another. The job may outlive the server.
  std::function<void(std::function<void()> job)> submit_job;
};

/// Owns the world and keeps every client's mirror of it up to date. All calls, and all callbacks, belong to one
/// thread, whatever ServerOptions::threads says. Callbacks may call anything but poll() and tick(), and must not
/// destroy the server.
class Server {
 public:
  explicit Server(const Schema& schema, ServerOptions options = {});
  Server(Server&&) noexcept;
  Server& operator=(Server&&) noexcept;
  /// Tells clients that the server closed, without callbacks.
  ~Server();
  Handle<Server> handle();

  /// `address` is HOST:PORT, such as [::]:7777 for every IPv6 and IPv4 address. Port 0 picks a free one.
  /// Also reports an error that the schema latched.
  Result<void> listen(std::string_view address);
  /// Also serves clients on this transport, until close(). A server has one address at most, and any number of these.
  Result<void> listen(std::unique_ptr<Transport> transport);
  std::uint16_t port() const;
  /// What clients pin, and what tickets name.
  const ServerPublicKey& public_key() const;

  /// Receives, and runs the callbacks. Call it before each tick, and more often if you like.
  void poll();
  /// Updates actions, ends the tick and sends what changed.
  void tick();
  /// The number of the last tick().
  Tick current_tick() const;
  int tick_rate() const;
  /// The clock that times its links, from any origin: real time, or that of its MemoryNetwork.
  std::chrono::microseconds now() const;
  /// Slows the game down or speeds it up, from 0 to 100; 0 pauses it. Keep calling tick() at the tick rate: this sets
  /// how much of the game's time each stands for, in actions and in steps, on clients too.
  Status set_time_scale(double scale);
  double time_scale() const;
  /// The game's time in one tick: time_scale() / tick_rate().
  double tick_seconds() const;
  /// What the last tick changed. It lasts until the next.
  const ChangeSet& changes() const;
  /// Runs at the end of each tick(), with changes(). The world is still as the tick left it, and cannot be changed.
  Subscription on_ticked(std::function<void(const ChangeSet&)> callback);
  /// Whether every change has been ticked, and every client has acknowledged all that it should have.
  bool settled() const;

  EntityManager& entities();
  const EntityManager& entities() const;
  Interest& interest();
  Pacing& pacing();
  ServerMessages& messages();
  Admission& admission();
  Stats& stats();

  /// In order of admission, with those that may yet resume.
  std::vector<ClientId> clients() const;
  /// The client is sent nothing of the world before this has returned.
  Subscription on_connected(std::function<void(ClientId)> callback);
  /// Once for each on_connected, from poll() or close(). A dropped link counts only when `resume_grace` is over.
  /// The client's entities keep it as their owner until the game says otherwise.
  Subscription on_disconnected(std::function<void(ClientId, Reason)> callback);
  /// The events so far reach the client before the reason does, without waiting for state.
  /// The client hears `timed_out` and `unreachable` as `kicked`, because those would make it reconnect.
  Status disconnect(ClientId client, const Reason& reason = {});
  /// Sends the client to another server, after the reliable events so far. It keeps its callbacks, and joins there as
  /// a new session with the ticket, if one is given. Here it ends with `moved`.
  Status redirect(ClientId client, std::string_view address, std::string_view ticket = {});
  /// Ends every session and stops listening. In real time it waits up to a second for the last events and the
  /// reason to arrive.
  void close(const Reason& reason = {ReasonCode::server_closed, "the server closed"});

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem
