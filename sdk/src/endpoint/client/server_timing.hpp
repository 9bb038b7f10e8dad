#pragma once

#include <map>

#include <tandem/archive.hpp>

#include "endpoint/protocol.hpp"
#include "replication/send_schedule.hpp"

namespace tandem::endpoint {

/// What a server has told a client of how fast it runs and sends. The readers throw Malformed.
class ServerTiming {
 public:
  explicit ServerTiming(int tick_rate)
      : schedule_{static_cast<std::uint64_t>(tick_rate), static_cast<std::uint64_t>(tick_rate)} {}

  void read_timing(InputArchive& in) {
    Timing timing;
    in(timing.send_rate, timing.time_scale);
    wire::require(timing.send_rate >= 1 && timing.send_rate <= schedule_.tick_rate && is_time_scale(timing.time_scale),
                  "a send rate or a time scale is impossible");
    schedule_.send_rate = timing.send_rate;
    time_scale_ = timing.time_scale;
  }

  void read_rates(InputArchive& in) {
    while (!in.rest().empty()) {
      const EntityId id(in.read_varint());
      replication::EntityRate rate;
      in(rate.interval, rate.since, rate.old_delay, rate.delay);
      wire::require(std::max(rate.old_delay, rate.delay) <= schedule_.tick_rate, "an entity's delay is impossible");
      longest_extra_delay_ = std::max(longest_extra_delay_, rate.delay);
      rates_[id] = rate;
      if (rate == replication::EntityRate{}) rates_.erase(id);
    }
  }

  const replication::SendSchedule& schedule() const { return schedule_; }
  double time_scale() const { return time_scale_; }
  replication::EntityRate rate_of(EntityId id) const {
    const auto found = rates_.find(id);
    return found != rates_.end() ? found->second : replication::EntityRate{};
  }
  Tick longest_extra_delay() const { return longest_extra_delay_; }
  /// About the memory that it takes.
  std::size_t bytes() const { return rates_.size() * (sizeof(replication::EntityRate) + 48); }

 private:
  replication::SendSchedule schedule_;
  double time_scale_ = 1;
  std::map<EntityId, replication::EntityRate> rates_;
  Tick longest_extra_delay_ = 0;
};

}  // namespace tandem::endpoint
