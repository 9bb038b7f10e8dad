#pragma once

#include <algorithm>
#include <cmath>

#include "motion/input_sequence.hpp"
#include "motion/surplus.hpp"

namespace tandem::motion {

/// Runs a client's ticks a little fast or slow, so that its inputs reach the server just in time.
class InputPacer {
 public:
  /// What the server has told.
  struct Progress {
    InputNumber applied = 0;
    int margin = 0;
    bool is_ahead = false;
  };

  /// `spare` is the margin to keep even in the worst tick that is heard of.
  void hear(const Progress& progress, int tick_rate, int spare) {
    constexpr int largest_step = 8;
    is_ahead_ = progress.is_ahead;
    if (progress.applied <= settled_at_) return;  // It does not show the last change yet.
    const int surplus = surplus_.note(progress.margin - spare, progress.applied, 2 * static_cast<Tick>(tick_rate));
    // A hitch makes inputs very late without any need for more lead, so the steps start small.
    step_ = progress.margin < 0 ? std::min({2 * step_ + 1, -progress.margin, largest_step}) : 0;
    if (step_ > 0) shift(step_, tick_rate);
    if (surplus > 0) shift(-surplus, tick_rate);
  }
  /// Ignores news of inputs up to this one.
  void settle_at(InputNumber newest) { settled_at_ = newest; }

  /// Gives how many ticks to play, for those that have passed.
  double play(double ticks, InputNumber newest) {
    constexpr double pace_when_ahead = 0.7;
    if (to_gain_ != 0) settle_at(newest);
    const double gained = std::clamp(to_gain_, -rate_ * ticks, rate_ * ticks);
    to_gain_ -= gained;
    return is_ahead_ ? ticks * pace_when_ahead : ticks + gained;
  }

 private:
  // One tick is made up too slowly to be felt, and more within half a second.
  void shift(int ticks, int tick_rate) {
    constexpr double unnoticed = 0.015;
    constexpr double fastest = 0.4;
    to_gain_ = ticks;
    rate_ =
        std::abs(ticks) == 1 ? unnoticed * (ticks > 0 ? 3 : 1) : std::min(2.0 * std::abs(ticks) / tick_rate, fastest);
  }

  Surplus surplus_;
  InputNumber settled_at_ = 0;
  bool is_ahead_ = false;
  int step_ = 0;
  double to_gain_ = 0, rate_ = 0;
};

}  // namespace tandem::motion
