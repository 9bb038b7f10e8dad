#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

namespace tandem::motion {

/// An option's length of time; a negative one counts as none.
inline double seconds_in(std::chrono::duration<double> duration) { return std::max(duration.count(), 0.0); }

/// Moves a clock on by `elapsed` times `pace`, a little faster or slower to close in on `target`. All are in seconds.
/// While it `hurries`, which lasts until it is there, it all but stands or runs at double speed.
inline double slew(double clock, double target, double elapsed, double pace, bool& hurries) {
  constexpr double unnoticed_change = 0.03;
  constexpr double noticed_change = 0.25;
  constexpr double small_error = 0.1;
  constexpr double far_behind = 0.25;
  constexpr double far_ahead = 1;
  constexpr double crawl = 0.02;
  const double step = elapsed * pace;
  const double error = target - (clock + step);
  if (error > far_behind || error < -far_ahead) return target;
  if (hurries || error < -far_behind) {
    const double correction = std::clamp(error, (crawl - 1) * step, elapsed);
    hurries = correction != error;
    return clock + step + correction;
  }
  const double most = (std::abs(error) < small_error ? unnoticed_change : noticed_change) * step;
  return clock + step + std::clamp(error * std::min(2 * elapsed, 1.0), -most, most);
}

}  // namespace tandem::motion
