#include <tandem/client.hpp>
#include <tandem/server_clock.hpp>

#include "motion/timing.hpp"

namespace tandem {

ServerClock::ServerClock(const Client& client) : client_(client.handle()) {}

void ServerClock::update() {
  const Tick tick = client_ ? client_->server_tick() : 0;
  if (tick == 0) return;
  const double at = motion::seconds_in(client_->now());
  const Arrival arrival{static_cast<double>(tick) / client_->tick_rate(), at};
  const bool is_new_session = std::exchange(session_, client_->session()) != client_->session();
  if (is_new_session) {
    constexpr double first_guess_of_jitter = 0.01;
    tick_rate_ = client_->tick_rate();
    round_trip_ = 0;
    jitter_ = first_guess_of_jitter;
    reset(arrival);
  }
  if (std::exchange(heard_, tick) != tick || is_new_session) hear(arrival);

  // A lost acknowledgement inflates the measured round trip, so follow a rise slowly and a fall at once.
  constexpr double seconds_to_lengthen = 30;
  const double trip = motion::seconds_in(client_->stats().round_trip);
  const double share = round_trip_ == 0 ? 1 : std::min((at - updated_at_) / seconds_to_lengthen, 1.0);
  round_trip_ = std::min(trip, round_trip_ + share * (trip - round_trip_));

  const double target = due_at(at + round_trip_ / 2);
  now_ = is_new_session ? target : motion::slew(now_, target, at - updated_at_, pace_, hurries_);
  updated_at_ = at;
}

void ServerClock::reset(Arrival first) {
  first_ = due_ = first;
  samples_ = 0;
  pace_ = 1;
  surprises_ = 0;
  hurries_ = true;
  ++resets_;
}

// Jitter scatters arrivals to both sides of when they are due. Several that are far off to one side mean that the
// server stood still or changed its pace, or that the route changed.
void ServerClock::hear(Arrival arrival) {
  constexpr double memory_seconds = 2;
  constexpr double least_surprise = 0.01;
  constexpr double sure_surprise = 0.5;
  constexpr double seconds_to_be_sure = 0.2;
  constexpr double heartbeat_seconds = 0.9;
  constexpr double slowest = 0.02;
  constexpr double fastest = 4;
  const double error = arrival.sent - due_at(arrival.at);
  const double surprise = least_surprise + 3 * jitter_;
  const double silence = arrival.at - std::exchange(heard_at_, arrival.at);
  // A quiet server is heard from once a second, so each tick counts for the time since the last.
  const double weight = std::min(silence / memory_seconds, 0.25);
  if (samples_ > 0 && std::abs(error) < sure_surprise)
    jitter_ += weight * (std::min(std::abs(error), surprise) - jitter_);

  if (std::abs(error) > surprise) {
    const int side = error > 0 ? 1 : -1;
    if (surprises_ * side <= 0) {
      surprises_ = 0;
      first_surprise_ = arrival;
    }
    surprises_ += side;
    const bool lasts = std::abs(surprises_) > 2 && arrival.at - first_surprise_.at >= seconds_to_be_sure;
    if (!lasts && std::abs(error) < sure_surprise && silence < heartbeat_seconds) return;
    reset(lasts ? first_surprise_ : arrival);
  }
  surprises_ = 0;
  const double due = due_at(arrival.at);
  due_ = {due + std::max(weight, 1 / ++samples_) * (arrival.sent - due), arrival.at};
  const double span = arrival.at - first_.at;
  const double ticked = arrival.sent - first_.sent;
  if (span >= seconds_to_be_sure)
    pace_ = std::abs(ticked - span) > surprise ? std::clamp(ticked / span, slowest, fastest) : 1;
}

}  // namespace tandem
