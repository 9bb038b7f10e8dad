#pragma once

// Converts between ticks and seconds in a recording whose tick rate changes. `labels` are in order, and never empty.

#include <algorithm>
#include <span>

#include "recording/recording_file.hpp"

namespace tandem::recording {

/// The label that holds from the tick to the next. The first also holds for all before it.
inline auto label_at(std::span<const Label> labels, Tick tick) {
  return std::ranges::upper_bound(labels.begin() + 1, labels.end(), tick, {}, &Label::from) - 1;
}

/// 0 unless `to` is later.
inline double seconds_between(std::span<const Label> labels, Tick from, Tick to) {
  double seconds = 0;
  for (auto label = label_at(labels, from); from < to; ++label) {
    const Tick end = label + 1 != labels.end() ? std::min(label[1].from, to) : to;
    seconds += static_cast<double>(end - from) / label->tick_rate;
    from = end;
  }
  return seconds;
}

/// How many ticks past `tick` it is, `seconds` after it was `fraction` of one past it.
inline double ticks_after(std::span<const Label> labels, Tick tick, double fraction, double seconds) {
  double ticks = fraction;
  for (auto label = label_at(labels, tick);; ++label) {
    const double reached = ticks + seconds * label->tick_rate;
    if (label + 1 == labels.end()) return reached;
    const auto end = static_cast<double>(label[1].from - tick);
    if (reached <= end) return reached;
    seconds -= (end - ticks) / label->tick_rate;
    ticks = end;
  }
}

}  // namespace tandem::recording
