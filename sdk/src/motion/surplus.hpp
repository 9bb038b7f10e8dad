#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include <tandem/ids.hpp>

namespace tandem::motion {

/// Finds how much of a jitter buffer is never used, and so only adds delay.
class Surplus {
 public:
  /// Takes how many inputs are to spare now. Once some have been for a whole window, gives the fewest; otherwise 0.
  int note(int spare, Tick now, Tick window) {
    fewest_ = std::min(fewest_, spare);
    if (fewest_ > 0 && now - since_ < window) return 0;
    since_ = now;
    return std::max(std::exchange(fewest_, std::numeric_limits<int>::max()), 0);
  }

 private:
  Tick since_ = 0;
  int fewest_ = 0;
};

}  // namespace tandem::motion
