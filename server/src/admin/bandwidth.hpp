#pragma once

#include <tandem/server.hpp>

#include "schedule.hpp"

namespace tandem::dedicated::admin {

/// Counts bytes by property and by type while an operator is polling for them. Counting makes a tick several times
/// slower, so it samples: only ticks that will still end on time, and for at most a tenth of the main thread's time.
class BandwidthSampler {
 public:
  /// Asks for samples during the next few seconds.
  void watch() { watched_until_ = Clock::now() + std::chrono::seconds(5); }
  /// Decides whether the next tick is counted.
  void after_tick(Server& server, const TickTimes& times);

  std::uint64_t sampled_ticks() const { return sampled_ticks_; }
  /// Whether a counted tick would overrun.
  bool too_busy() const { return too_busy_; }

 private:
  bool can_afford_next(Server& server, const TickTimes& times);

  Clock::time_point watched_until_;
  std::optional<std::uint64_t> updates_sent_;
  double usual_seconds_ = 0;  ///< How long the last unsampled tick took.
  double credit_seconds_ = 0;
  std::uint64_t sampled_ticks_ = 0;
  bool sampling_ = false;
  bool too_busy_ = false;
};

}  // namespace tandem::dedicated::admin
