#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "transport/connections.hpp"

namespace tandem::transport {

/// The clock for deadlines. It all but stops while its owner does not poll, since nobody could be heard or answered
/// then: a gap between polls counts for a second at most, and never for more than a quarter of `shortest_deadline`.
class PollClock {
 public:
  explicit PollClock(Time shortest_deadline)
      : longest_gap_(std::clamp<Time>(shortest_deadline / 4, Time{1}, std::chrono::seconds(1))) {}

  /// Call at each poll. Gives the part of the time since the last one that does not count.
  Time advance(Time real_now) {
    const Time gap = real_now - last_poll_.value_or(real_now);
    last_poll_ = real_now;
    now_ += std::min(gap, longest_gap_);
    return gap - std::min(gap, longest_gap_);
  }

  /// Since the first poll.
  Time now() const { return now_; }

 private:
  Time longest_gap_;
  std::optional<Time> last_poll_;
  Time now_{0};
};

}  // namespace tandem::transport
