#pragma once

// The dedicated server as a library: a game supplies its rules and a main() that calls run().

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tandem/content.hpp>
#include <tandem/store.hpp>
#include <tandem/tandem.hpp>

namespace tandem::dedicated {

/// How much the admin port puts up with. docs/admin.md says what happens past each limit.
struct AdminLimits {
  std::size_t connections = 256;  ///< Half of them may be requests that have shown the token.
  std::size_t body_bytes = 1 << 20;
  std::chrono::seconds request_time{10};  ///< To send a whole request. Also the longest silence, or wait for a thread.
  std::chrono::seconds reply_time{60};    ///< To read a whole reply.
};

/// What the operator asked for, by file, environment and flags. An empty string means that it was not asked for.
struct Config {
  std::string world_file;  ///< Empty too if the file holds only settings.
  std::string listen = "127.0.0.1:7777";
  int tick_rate = 30;
  int send_rate = 0;  ///< 0 is one snapshot a tick.
  std::size_t max_clients = 4000;
  int threads = 0;                                       ///< 0 is one for each core that the process can use, up to 8.
  std::optional<std::uint64_t> ticks;                    ///< How many to simulate before closing.
  std::optional<std::chrono::seconds> close_when_empty;  ///< How long a match that has begun may have no players.
  std::string dump_file;
  std::string record_file;
  bool check_only = false;
  /// The limits that have no field of their own here, such as `bytes_per_second`. Its other fields are not read.
  ServerOptions server{};

  std::string key_file;         ///< The server's secret key.
  std::string ticket_key_file;  ///< The public key that tickets are checked with.
  bool allow_anonymous = false;

  std::string store;  ///< A path or a URL, which may hold a password.
  std::string zone = "main";
  int save_interval_ms = 500;
  int lease_seconds = 15;
  std::chrono::milliseconds close_timeout = StoreOptions().close_timeout;
  std::vector<std::string> drop;  ///< See StoreOptions, for this and the next.
  bool reset_content = false;
  std::string signing_key_file;  ///< The secret ticket key, for sending clients to other zones.
  std::string advertise;

  std::string websocket;        ///< Where browsers are served.
  std::string websocket_proxy;  ///< The addresses whose X-Forwarded-For is believed, with commas between.

  std::string admin;
  std::string admin_token_file = "admin.token";
  AdminLimits admin_limits{};
  std::optional<int> agones_port;

  bool log_json = false;
  LogLevel log_level = LogLevel::info;
};

/// A game's rules. Every call comes on the thread that called run(), and the server is destroyed before the game.
class Game {
 public:
  virtual ~Game() = default;

  virtual Schema schema() const = 0;
  /// Subscribes to the server, while its world is still empty.
  virtual Result<void> start(Server& /*server*/) { return {}; }
  /// Asked once, after start(). The server creates this content, respawns it, and updates a saved world when it
  /// changes.
  virtual Content* content() { return nullptr; }
  /// Next, one of these two runs: to fill a new world, or once a saved one has been loaded.
  virtual Result<void> populate(Server& /*server*/) { return {}; }
  virtual Result<void> resume(Server& /*server*/) { return {}; }
  /// Before each tick, until the server begins to close.
  virtual void update(Server& /*server*/, double /*seconds*/) {}
  /// Asked before each tick. True closes the server, as at the end of a match.
  virtual bool is_over() const { return false; }

 protected:
  /// From start() on. Null when nothing is being saved.
  Store* store() const { return store_; }

 private:
  friend class GameRunner;
  Store* store_ = nullptr;
};

using GameMaker = std::function<std::unique_ptr<Game>(const Config&)>;

/// The game that a TOML world describes. The file is read when the game starts.
std::unique_ptr<Game> game_from_file(const std::string& world_file);

/// Obeys the command line, and returns the exit status. It takes over SIGINT and SIGTERM, and ignores SIGPIPE.
int run(int argc, const char* const* argv, const GameMaker& make_game);

/// The same for a game that needs nothing from the Config.
template <std::derived_from<Game> G>
int run(int argc, const char* const* argv) {
  return run(argc, argv, [](const Config&) { return std::make_unique<G>(); });
}

/// Writes one line to the server's log, from any thread. Whatever the text holds, it cannot forge another line.
void log(LogLevel level, std::string_view text);

}  // namespace tandem::dedicated
