#pragma once

#include <algorithm>
#include <array>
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

/// How long ticks have taken: the game's update, sending, receiving and handing changes to the store.
struct TickTimes {
  static constexpr std::array<double, 11> bounds = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005,
                                                    0.01,   0.025,   0.05,   0.1,   0.25};

  void add(Seconds took) {
    recent[count++ % recent.size()] = took.count();
    sum += took.count();
    ++buckets[std::ranges::lower_bound(bounds, took.count()) - bounds.begin()];
  }

  /// The seconds that the tick `age` ticks before the last one took. 0 if there was no such tick.
  double before(std::size_t age) const { return age < count ? recent[(count - 1 - age) % recent.size()] : 0; }

  std::array<double, 300> recent{};
  std::array<std::uint64_t, bounds.size() + 1> buckets{};
  std::uint64_t count = 0;
  double sum = 0;
  std::uint64_t overruns = 0;
  std::uint64_t skipped = 0;
};

}  // namespace tandem::dedicated
