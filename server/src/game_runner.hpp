#pragma once

#include <tandem/recording.hpp>

#include "admin/port.hpp"
#include "scratch_folder.hpp"

namespace tandem::dedicated {

/// Runs a game from start-up to shutdown: its server, with the store, recorder and admin port that were configured.
class GameRunner {
 public:
  GameRunner(const Config& config, std::unique_ptr<Game> game, const ServerOptions& options, Health& health);

  /// Loads or fills the world, and listens. With Config::check_only, it writes none of the configured files and binds
  /// no port.
  Result<void> open();
  /// Plays until the game is over or `stop_requested()`, lets the clients catch up, tells them why, and saves.
  Result<void> run(const std::function<bool()>& stop_requested);

 private:
  Result<void> open_admin_port();
  Result<void> open_store();
  Result<void> open_world();
  Result<void> listen();
  Result<void> listen_for_browsers();

  /// An error means that serving must stop at once.
  Status may_serve() const { return store_ ? store_->status() : Status(); }
  /// Whether a match has had no players for Config::close_when_empty. Asked before each tick.
  bool is_abandoned();
  Result<void> close(const std::string& why, Tick last_simulated);

  const Config& config_;
  std::unique_ptr<Game> game_;
  Content* content_ = nullptr;  ///< The game's, if it has any.
  Server server_;
  ScratchFolder scratch_;
  std::unique_ptr<Store> store_;
  std::optional<Recorder> recorder_;
  Clock::time_point empty_since_;
  admin::Context context_;
  std::optional<admin::Port> port_;
};

}  // namespace tandem::dedicated
