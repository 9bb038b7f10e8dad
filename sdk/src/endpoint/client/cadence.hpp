#pragma once

#include <optional>
#include <utility>

#include "messaging/congestion.hpp"

namespace tandem::endpoint {

/// Expects something that has happened twice to happen again after the same interval.
class Cadence {
 public:
  void note(messaging::Time now) {
    if (const auto before = std::exchange(last_, now)) interval_ = now - *before;
  }
  /// Whether the next is still to come, and they come at least as often as `longest_interval`.
  bool expects_more(messaging::Time now, messaging::Time longest_interval) const {
    return last_ && interval_ <= longest_interval && now < *last_ + interval_;
  }

 private:
  std::optional<messaging::Time> last_;
  messaging::Time interval_{};
};

}  // namespace tandem::endpoint
