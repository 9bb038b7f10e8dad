#include "admin/bandwidth.hpp"

#include <utility>

namespace tandem::dedicated::admin {

void BandwidthSampler::after_tick(Server& server, const TickTimes& times) {
  const double took = times.before(0);
  if (sampling_) {
    ++sampled_ticks_;
    extra_seconds_ += (took - usual_seconds_ - extra_seconds_) / 4;
  } else {
    usual_seconds_ += (took - usual_seconds_) / 4;
  }

  // Some ticks of each kind are always needed, or one of the means would never be corrected.
  const double allowed = 0.03 * std::max(usual_seconds_, 1.0 / server.tick_rate());
  const double chance = std::clamp(allowed / std::max(extra_seconds_, allowed), 1.0 / 50, 0.9);
  const bool next = Clock::now() < watched_until_ && std::bernoulli_distribution(chance)(random_);
  if (std::exchange(sampling_, next) != next) server.stats().itemize(next);
}

}  // namespace tandem::dedicated::admin
