#pragma once

// When a client is sent snapshots and entities. Both sides work it out alike, so that a rewind matches what was drawn.

#include <algorithm>
#include <cmath>

#include <tandem/ids.hpp>

namespace tandem::replication {

/// Spreads `send_rate` numbered snapshots evenly over the ticks of each second.
struct SendSchedule {
  std::uint64_t tick_rate = 1;
  std::uint64_t send_rate = 1;

  /// Of the last snapshot at or before the tick.
  std::uint64_t number_at(Tick tick) const { return tick * send_rate / tick_rate; }
  Tick tick_of(std::uint64_t number) const { return (number * tick_rate + send_rate - 1) / send_rate; }
  bool sends_at(Tick tick) const { return send_rate == tick_rate || tick_of(number_at(tick)) == tick; }
  /// The first tick with a snapshot from this one on.
  Tick next_from(Tick tick) const { return sends_at(tick) ? tick : tick_of(number_at(tick) + 1); }
  /// The fewest snapshots that span this many ticks.
  std::uint64_t snapshots_in(Tick ticks) const { return (ticks * send_rate + tick_rate - 1) / tick_rate; }
};

/// How often a client is sent one entity, and how much later than others it therefore shows it. All are in ticks.
struct EntityRate {
  /// The extra delay changes by this much a tick, which is too little to see.
  static constexpr double slope = 1.0 / 16;

  Tick interval = 0;  ///< 0 if it is in every snapshot.
  Tick since = 0;     ///< When the extra delay began to change.
  Tick old_delay = 0, delay = 0;

  double delay_at(double moment) const {
    const double most = std::max(moment - static_cast<double>(since), 0.0) * slope;
    return static_cast<double>(old_delay) + std::clamp(change(), -most, most);
  }
  /// When it has finished changing.
  Tick settles_at() const { return since + static_cast<Tick>(std::abs(change()) / slope); }
  double change() const { return static_cast<double>(delay) - static_cast<double>(old_delay); }

  bool operator==(const EntityRate&) const = default;
};

}  // namespace tandem::replication
