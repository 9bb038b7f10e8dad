#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

namespace tandem::motion {

/// An option's length of time; a negative one counts as none.
inline double seconds_in(std::chrono::duration<double> duration) { return std::max(duration.count(), 0.0); }

/// Moves a clock on by `elapsed`, a little faster or slower to close in on `target`. All are in seconds.
inline double slew(double clock, double target, double elapsed) {
  constexpr double unnoticed_change = 0.03;
  constexpr double hurried_change = 0.25;
  constexpr double small_error = 0.1;
  constexpr double far_behind = 0.25;
  constexpr double far_ahead = 1;
  const double error = target - (clock + elapsed);
  if (error > far_behind || error < -far_ahead) return target;
  if (error < -far_behind) return clock;
  const double most = std::abs(error) < small_error ? unnoticed_change : hurried_change;
  return clock + elapsed + std::clamp(error * std::min(2 * elapsed, 1.0), -most * elapsed, most * elapsed);
}

}  // namespace tandem::motion
