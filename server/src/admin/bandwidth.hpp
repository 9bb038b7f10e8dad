#pragma once

#include <random>

#include <tandem/server.hpp>

#include "tick_times.hpp"

namespace tandem::dedicated::admin {

/// Counts bytes by property and by type while an operator is polling for them. It measures how much longer a counted
/// tick takes, and counts as many ticks as 3% of the main thread's time pays for, however loaded the server is.
class BandwidthSampler {
 public:
  /// Asks for samples during the next few seconds.
  void watch() { watched_until_ = Clock::now() + std::chrono::seconds(5); }
  /// Decides whether the next tick is counted.
  void after_tick(Server& server, const TickTimes& times);

  std::uint64_t sampled_ticks() const { return sampled_ticks_; }
  /// Whether the next tick is counted.
  bool is_sampling() const { return sampling_; }

 private:
  Clock::time_point watched_until_;
  /// Ticks are drawn by lot, since a fixed step could keep in time with something that the game does.
  std::minstd_rand random_;
  double usual_seconds_ = 0;  ///< The running mean of the ticks that are not counted.
  double extra_seconds_ = 0;  ///< The running mean of what counting adds to that.
  std::uint64_t sampled_ticks_ = 0;
  bool sampling_ = false;
};

}  // namespace tandem::dedicated::admin
