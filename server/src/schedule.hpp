#pragma once

#include <chrono>
#include <cstdint>

namespace tandem::dedicated {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A fixed-rate tick schedule. The next ticks make up for a small delay. A delay of more than one tick is skipped, so
/// an overloaded server runs slowly and never builds up a backlog.
class Schedule {
 public:
  Schedule(int tick_rate, Clock::time_point start)
      : period_(Clock::duration(std::chrono::seconds(1)) / tick_rate), due_(start) {}

  /// When the next tick is due, given that one has just ended.
  Clock::time_point next(Clock::time_point now) {
    due_ += period_;
    if (now > due_) ++overruns_;
    if (now > due_ + period_) {
      skipped_ += (now - due_) / period_;
      due_ = now;
    }
    return due_;
  }

  /// How many ticks ended after the next was due.
  std::uint64_t overruns() const { return overruns_; }
  /// How many ticks have been skipped.
  std::uint64_t skipped() const { return skipped_; }

 private:
  Clock::duration period_;
  Clock::time_point due_;
  std::uint64_t overruns_ = 0;
  std::uint64_t skipped_ = 0;
};

}  // namespace tandem::dedicated
