#include "motion/render_clock.hpp"

#include "motion/timing.hpp"

namespace tandem::motion {

void RenderClock::update() {
  clock_.update();
  if (client_->server_tick() == 0) return;
  const double now = seconds_in(client_->now());
  const bool starts = std::exchange(session_, client_->session()) != client_->session();
  const double elapsed = starts ? 0 : now - updated_at_;
  tick_rate_ = client_->tick_rate();
  updated_at_ = now;
  follow_loss(elapsed);
  hurries_ |= std::exchange(snapshot_ticks_, client_->snapshot_ticks()) != client_->snapshot_ticks();
  if (std::exchange(resets_, clock_.resets()) != clock_.resets()) {
    // Nothing past the newest tick has been shown, so it need not be waited out.
    shown_ = std::min(shown_, static_cast<double>(client_->server_tick()) / tick_rate_);
    hurries_ = true;
  }
  const double target = clock_.arriving() / tick_rate_ - wanted_delay();
  shown_ = starts ? target : slew(shown_, target, elapsed, clock_.pace(), hurries_);
}

// Buffers enough snapshots that the chance of losing them all is 1 in 500. The number rises fast and sinks slowly.
void RenderClock::follow_loss(double elapsed) {
  constexpr double tolerated = 0.002;
  constexpr double most_snapshots = 6;
  constexpr double seconds_to_rise = 0.5;
  constexpr double seconds_to_sink = 5;
  const double loss = std::clamp(client_->stats().loss_in, tolerated, 0.9);
  const double needed = std::min(std::log(tolerated) / std::log(loss), most_snapshots);
  const double share = elapsed / (needed > spare_snapshots_ ? seconds_to_rise : seconds_to_sink);
  spare_snapshots_ += std::min(share, 1.0) * (needed - spare_snapshots_);
}

double RenderClock::wanted_delay() const {
  constexpr double jitters = 3;
  const double snapshot = static_cast<double>(snapshot_ticks_) / tick_rate_;
  const double wanted = spare_snapshots_ * snapshot + jitters * clock_.jitter().count();
  return std::max({std::min(wanted, seconds_in(options_.max_delay)), seconds_in(options_.min_delay), snapshot});
}

}  // namespace tandem::motion
