#pragma once

#include <tandem/interpolation.hpp>

namespace tandem::motion {

/// Chooses the moment to show: late enough that the snapshot after it has nearly always arrived.
class RenderClock {
 public:
  RenderClock(const Client& client, const InterpolationOptions& options)
      : client_(client.handle()), options_(options), clock_(client) {}

  /// Only while the client exists.
  void update();

  Moment moment() const { return shown_ * tick_rate_; }
  /// In seconds.
  double delay() const { return clock_.arriving() / tick_rate_ - shown_; }
  const ServerClock& clock() const { return clock_; }

 private:
  void follow_loss(double elapsed);
  double wanted_delay() const;

  Handle<const Client> client_;
  InterpolationOptions options_;
  ServerClock clock_;
  std::uint64_t session_ = 0, resets_ = 0;
  Tick snapshot_ticks_ = 1;
  bool hurries_ = false;
  double tick_rate_ = 1;
  double spare_snapshots_ = 2;
  double shown_ = 0, updated_at_ = 0;  // In seconds.
};

}  // namespace tandem::motion
