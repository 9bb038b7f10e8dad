#pragma once

#include <deque>
#include <map>

#include "motion/input_sequence.hpp"
#include "motion/surplus.hpp"

namespace tandem::motion {

/// The server's queue of one player's inputs for one entity. It says which to apply in each tick.
///
/// An entity that waits takes each input once, however late. Any other takes one a tick: a missing input is replaced
/// by a guess, and counts as applied, so that inputs and ticks never slip against each other.
class InputQueue {
 public:
  struct Rules {
    InputFormat format;
    WhenMissing when_missing = WhenMissing::wait;
    // In ticks.
    Tick second = 0, buffer = 0, catch_up = 0, repeat = 0;
  };
  struct Due {
    TickInput input;
    InputNumber number = 0;  ///< That the client gave it. A late press is applied under a later one.
  };

  InputQueue(const Rules& rules, ClientId player, InputNumber applied, Tick tick);

  /// False if it holds no inputs that can be read.
  bool receive(std::string_view body, Tick tick);
  /// Decides how many inputs this tick takes. A second call for the same tick adds none.
  void begin(Tick tick, bool is_paused);
  std::optional<Due> take();

  ClientId player() const { return player_; }
  InputNumber applied() const { return applied_; }
  /// The inputs that have arrived without a gap, less those that were applied.
  int margin() const { return static_cast<int>(static_cast<std::int64_t>(received_ - applied_)); }
  bool is_ahead() const { return margin() >= static_cast<int>(rules_->buffer + due_); }
  /// What others should expect the player to go on doing.
  const std::string& held() const { return held_; }

 private:
  struct Entry {
    TickInput input;
    bool was_taken = false;
  };

  bool waits() const { return rules_->when_missing == WhenMissing::wait; }
  const TickInput* find(InputNumber number) const;
  std::string_view before(InputNumber number) const;
  void advance_received();
  Tick catch_up(Tick tick, Tick passed);
  Due guess();

  const Rules* rules_;
  ClientId player_;
  InputNumber applied_, received_;
  std::map<InputNumber, Entry> inputs_;  // Past ones stay as baselines.
  std::deque<Due> presses_;              // That were late, and those behind them.
  Tick tick_, due_ = 0;
  // For an entity that waits.
  Tick credit_ = 0;  // Ticks that have passed with no input applied.
  Surplus surplus_;
  int to_shed_ = 0;
  // For guesses.
  std::string held_;
  Moment seen_ = 0;
  Tick silence_ = 0;
};

}  // namespace tandem::motion
