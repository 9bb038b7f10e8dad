#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "schedule.hpp"

namespace tandem::dedicated {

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
