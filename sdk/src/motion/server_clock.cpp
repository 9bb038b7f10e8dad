#include <tandem/client.hpp>
#include <tandem/server_clock.hpp>

#include "motion/timing.hpp"

namespace tandem {

ServerClock::ServerClock(const Client& client) : client_(client.handle()) {}

void ServerClock::update() {
  const Tick tick = client_ ? client_->server_tick() : 0;
  if (tick == 0) return;
  const double at = motion::seconds_in(client_->now());
  const bool is_new_session = client_->id() != session_ || tick < heard_ || client_->tick_rate() != tick_rate_;
  if (is_new_session) {
    constexpr double first_guess_of_jitter = 0.01;
    session_ = client_->id();
    tick_rate_ = client_->tick_rate();
    samples_ = round_trip_ = 0;
    jitter_ = first_guess_of_jitter;
  }
  if (is_new_session || tick != heard_) hear(tick, at);

  // A lost acknowledgement inflates the measured round trip, so follow a rise slowly and a fall at once.
  constexpr double seconds_to_lengthen = 30;
  const double trip = motion::seconds_in(client_->stats().round_trip);
  const double share = round_trip_ == 0 ? 1 : std::min((at - updated_at_) / seconds_to_lengthen, 1.0);
  round_trip_ = std::min(trip, round_trip_ + share * (trip - round_trip_));

  const double target = at + offset_ + round_trip_ / 2;
  now_ = is_new_session ? target : motion::slew(now_, target, at - updated_at_);
  updated_at_ = at;
}

void ServerClock::hear(Tick tick, double at) {
  constexpr double memory_seconds = 2;
  constexpr double surprise_seconds = 0.5;  // The server stood still, or the route changed.
  const double error = static_cast<double>(tick) / tick_rate_ - at - offset_;
  if (std::abs(error) > surprise_seconds) samples_ = 0;
  // A quiet server is heard from once a second, so each tick counts for the time since the last.
  const double weight = std::min((at - heard_at_) / memory_seconds, 0.25);
  if (samples_ > 0) jitter_ += weight * (std::abs(error) - jitter_);
  offset_ += std::max(weight, 1 / ++samples_) * error;
  heard_ = tick;
  heard_at_ = at;
}

}  // namespace tandem
