#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include <arena/brain.hpp>
#include <arena/player.hpp>
#include <ball/brain.hpp>
#include <ball/player.hpp>
#include <tandem/tandem.hpp>

#include "options.hpp"

namespace demo {

using Clock = std::chrono::steady_clock;

/// What the keyboard and mouse say, in each sample's terms.
struct HumanInput {
  arena::Input in_arena;
  ball::Input in_ball_game;
};

/// One client's session with the server, and how it ended. If the world turns out to be a sample game, it plays.
class Session {
 public:
  /// Starts connecting. Sessions are numbered from 0.
  static tandem::Result<std::unique_ptr<Session>> connect(const Options& options, std::size_t number);
  /// With an empty name it only watches.
  Session(const tandem::ClientOptions& options, std::string name, std::size_t number);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Ends any simulated delay, which would hold the disconnect packet back until after the program has exited.
  ~Session() { client_.simulate({}); }

  void poll();

  tandem::Client& client() { return client_; }
  const tandem::Client& client() const { return client_; }
  /// Null unless the world is the arena.
  arena::Player* player() { return player_ ? &*player_ : nullptr; }
  const arena::Game& game() const { return *game_; }
  /// Null unless it is the ball game.
  const ball::Player* ball_player() const { return ball_player_ ? &*ball_player_ : nullptr; }
  /// From the start to the first full view.
  std::optional<Clock::duration> sync_time() const { return sync_time_; }
  bool has_synced() const { return sync_time_.has_value(); }
  bool has_ended() const { return end_.has_value(); }
  /// What went wrong, if anything did, in text that is safe to print.
  std::optional<std::string> failure() const;

  /// Without it, a bot plays.
  std::optional<HumanInput> human_input;

 private:
  void recognize_sample();
  arena::Input think_in_arena(double seconds);
  ball::Input think_in_ball_game(double seconds);

  tandem::Client client_;
  std::string name_;
  std::optional<arena::Game> game_;
  std::optional<arena::Player> player_;
  arena::Brain brain_;
  std::optional<ball::Player> ball_player_;
  ball::Brain ball_brain_;
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point polled_at_ = started_at_;
  std::optional<Clock::duration> sync_time_;
  std::optional<tandem::Reason> end_;
};

using Sessions = std::vector<std::unique_ptr<Session>>;

}  // namespace demo
