#pragma once

// Records a world's snapshots and events, to a file or in memory, and plays them into a mirror.

#include <chrono>
#include <memory>
#include <string>

#include <tandem/entity_manager.hpp>
#include <tandem/log.hpp>
#include <tandem/messages.hpp>

namespace tandem {

class Client;
class InterpolationSource;
class Server;

/// The version of the files that this SDK writes. It plays this one and every earlier one.
inline constexpr std::uint32_t recording_format = 2;

struct RecorderOptions {
  LogCallback log;
  /// On a server, also records the properties that are kept from onlookers, server-only ones included, and the
  /// events for one client or a room. The recorder then keeps a copy of the world. A client's recording always holds
  /// all that it got.
  bool secrets = false;
  /// The most ticks from one seek point to the next. With 0 they are placed by how much has changed.
  Tick seek_interval = 0;
  /// For keep_last(). Past this, the oldest seconds go early. What follows the newest seek point always stays.
  std::size_t max_memory_bytes = 64 << 20;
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
  /// As start(), but keeps only the last `length` of the recording, and in memory. Replay::open() takes the recorder.
  static Result<Recorder> keep_last(Server& server, std::chrono::duration<double> length, RecorderOptions options = {});
  static Result<Recorder> keep_last(Client& client, std::chrono::duration<double> length, RecorderOptions options = {});
  Recorder(Recorder&&) noexcept;
  Recorder& operator=(Recorder&&) noexcept;
  ~Recorder();

  /// The failure that stopped the recording, such as a full disk. It is logged, and what came before still plays.
  Status status() const;
  /// The size of the file, or of what is in memory now.
  std::uint64_t bytes_written() const;
  /// Finishes the file, and gives status(). A file in which nothing was recorded is removed. What is in memory stays.
  Result<void> close();

 private:
  friend class Replay;
  class Impl;
  explicit Recorder(std::unique_ptr<Impl> impl);
  /// What is in memory, as the bytes of a file.
  Result<std::string> copy() const;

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
  /// The same for a copy of what a recorder from keep_last() holds now. The recorder goes on.
  Result<void> open(const Recorder& recorder);
  /// Plays each tick that falls in this much more of the recording's time, with its events. It stops at the end, and
  /// fails at damage.
  Result<void> advance(std::chrono::duration<double> time);
  /// Shows that tick, or the nearest that there is. Callbacks run once it is there, for what differs. An entity that
  /// is there before, after and in between keeps its address. No event is handled.
  Result<void> seek(Tick tick);

  /// The server's tick that is being played. Where a recorded client began a new session, ticks count on.
  Tick tick() const;
  Tick first_tick() const;
  Tick last_tick() const;
  /// At tick(). It changes where a recorded client moved to another server.
  int tick_rate() const;
  /// How long after first_tick() a tick is played.
  std::chrono::duration<double> time_of(Tick tick) const;
  /// Whether the file was never finished: its program crashed or is still recording, or the copy is incomplete.
  bool is_cut_off() const;
  /// The first session of the client that made the recording; none if a server did.
  ClientId recorded_by() const;

  EntityManager& entities();
  const EntityManager& entities() const;
  const Schema& schema() const;
  /// Takes the same handlers of events as a client's. Commands fail.
  ClientMessages& messages();

  /// For `Interpolation(replay)`, which shows the replay's time to a fraction of a tick. From then on the mirror is
  /// ahead of tick(), as in play: by one tick, or by half a second in a client's recording.
  operator InterpolationSource&();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem
