#pragma once

// Writes a world's snapshot stream to a file, and plays such a file into a mirror.

#include <chrono>
#include <memory>
#include <string>

#include <tandem/entity_manager.hpp>
#include <tandem/log.hpp>

namespace tandem {

class Client;
class Server;

/// The version of the files that this SDK writes. It plays this one and every earlier one.
inline constexpr std::uint32_t recording_format = 2;

struct RecorderOptions {
  LogCallback log;
  /// On a server, also records the properties that are kept from onlookers, server-only ones included. The recorder
  /// then keeps a copy of the world. A client's recording always holds all that its mirror does.
  bool secrets = false;
  /// The most ticks from one seek point to the next. With 0 they are placed by how much has changed.
  Tick seek_interval = 0;
};

/// Records until it is closed or destroyed. It belongs to the thread of its server or client, and may outlive them.
/// Each tick is handed to the operating system as it ends, so a recording survives a crash of the program.
class Recorder {
 public:
  /// Records every entity, whatever the rules of interest, at each tick() from the next on.
  /// Fails with `already_exists` rather than replace a file.
  static Result<Recorder> start(Server& server, const std::string& path, RecorderOptions options = {});
  /// Records the mirror at each poll(), from the first at which the client is synced.
  static Result<Recorder> start(Client& client, const std::string& path, RecorderOptions options = {});
  Recorder(Recorder&&) noexcept;
  Recorder& operator=(Recorder&&) noexcept;
  ~Recorder();

  /// The failure that stopped the recording, such as a full disk. It is logged, and what came before still plays.
  Status status() const;
  std::uint64_t bytes_written() const;
  /// Finishes the file, and gives status(). A file in which nothing was recorded is removed.
  Result<void> close();

 private:
  class Impl;
  explicit Recorder(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

struct ReplayOptions {
  LogCallback log;

  // What a file may make the replay hold, as in ClientOptions.
  std::size_t max_entities = 10'000'000;
  std::size_t max_properties = 100'000;
  std::size_t max_entity_bytes = 64 << 20;
};

/// Plays a recording into a mirror like a client's. Callbacks run in open(), advance() and seek(), and may call
/// anything but those.
class Replay {
 public:
  /// Properties and types are matched with the recording's by name.
  explicit Replay(const Schema& schema, ReplayOptions options = {});
  /// Adopts the recording's schema.
  explicit Replay(ReplayOptions options = {});
  Replay(Replay&&) noexcept;
  Replay& operator=(Replay&&) noexcept;
  ~Replay();

  /// Shows the recording's first tick.
  Result<void> open(const std::string& path);
  /// Plays each tick that falls in this much more of the recording's time. It stops at the end, and fails at damage.
  Result<void> advance(std::chrono::duration<double> time);
  /// Shows that tick, or the nearest that there is. Callbacks run once it is there, for what differs. An entity that
  /// is there before, after and in between keeps its address.
  Result<void> seek(Tick tick);

  /// The server's tick that the mirror shows. Where a recorded client began a new session, ticks count on.
  Tick tick() const;
  Tick first_tick() const;
  Tick last_tick() const;
  int tick_rate() const;
  /// Whether the file was never finished: its program crashed or is still recording, or the copy is incomplete.
  bool is_cut_off() const;
  /// The first session of the client that made the recording; none if a server did.
  ClientId recorded_by() const;

  EntityManager& entities();
  const EntityManager& entities() const;
  const Schema& schema() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem
