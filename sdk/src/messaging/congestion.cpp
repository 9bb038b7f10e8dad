#include "messaging/congestion.hpp"

#include <algorithm>

#include "base/hints.hpp"

namespace tandem::messaging {
namespace {

using namespace std::chrono_literals;

constexpr double least_window = 1200;
constexpr double least_burst = 400;  // Less would be mostly headers.
constexpr double largest_window = 1 << 20;
constexpr Time shortest_round = 100ms;
constexpr double heavy_loss = 0.4;
constexpr unsigned packets_to_judge_loss = 24;

double ratio(Time a, Time b) { return static_cast<double>(a.count()) / static_cast<double>(b.count()); }

}  // namespace

void Congestion::delivered(std::size_t bytes, Time sent_at, Time now, bool written_off) {
  const auto size = static_cast<double>(bytes);
  if (written_off) {
    loss_ = std::max(0.0, loss_ - 1.0 / 64);
    round_.lost -= std::min(round_.lost, 1U);
  } else {
    in_flight_ -= size;
    loss_ -= loss_ / 64;
  }
  timeouts_ = 0;
  const Time trip = now - sent_at;
  measure(trip);
  if (round_.start == Time::min()) round_.start = sent_at;
  round_.bytes += size;
  ++round_.delivered;
  if (starting_ && round_.held_back && trip < empty_trip_ + tolerated_queue() / 2) {
    window_ = std::min(window_ + size, largest_window);
  }
  if (sent_at >= round_.start) round_.least_trip = std::min(round_.least_trip, trip);
  if (sent_at >= round_.start + shortest_round) end_round(now);
}

void Congestion::measure(Time trip) {
  if (last_trip_ < Time::zero()) {
    round_trip_ = last_trip_ = trip;
    deviation_ = trip / 4;
  }
  deviation_ += (abs(trip - round_trip_) - deviation_) / 8;
  round_trip_ += (trip - round_trip_) / 8;
  jitter_ += (abs(trip - last_trip_) - jitter_) / 32;
  last_trip_ = trip;
  empty_trip_ = std::min(empty_trip_, trip);
}

Time Congestion::tolerated_queue() const { return 70ms + 2 * jitter_; }

TANDEM_SELDOM void Congestion::end_round(Time now) {
  const Time queue = round_.least_trip - empty_trip_;
  const unsigned packets = round_.delivered + round_.lost;
  if (queue > tolerated_queue() && cuts_ < 2) {
    window_ = std::min(window_, round_.bytes * ratio(empty_trip_ + tolerated_queue() / 2, now - round_.start));
    starting_ = false;
    ++cuts_;
  } else if (queue > tolerated_queue()) {
    // Sending less did not help, so the delay is not a queue of ours: the route has become longer.
    empty_trip_ = round_.least_trip;
    starting_ = true;
    cuts_ = 0;
  } else {
    cuts_ = 0;
    if (packets >= packets_to_judge_loss && round_.lost > heavy_loss * packets && round_.held_back) {
      window_ *= 0.7;
      starting_ = false;
    } else if (round_.held_back) {
      window_ *= queue < tolerated_queue() / 4 ? 1.5 : 1.1;
    }
  }
  window_ = std::clamp(window_, least_window, largest_window);
  round_ = {now};
}

void Congestion::lost(std::size_t bytes) {
  in_flight_ -= static_cast<double>(bytes);
  loss_ += (1 - loss_) / 64;
  ++round_.lost;
}

void Congestion::timed_out() { timeouts_ = static_cast<std::uint8_t>(std::min(timeouts_ + 1, 8)); }

std::ptrdiff_t Congestion::allowance(Time interval) const {
  // A silent peer gets only probes. The window is kept for when it answers.
  const double window = timeouts_ < 3 ? window_ : least_window;
  const double paced = round_trip_ > 2 * interval ? 2 * window * ratio(interval, round_trip_) : window;
  return static_cast<std::ptrdiff_t>(std::min(window - in_flight_, std::max(paced, least_burst)));
}

Time Congestion::patience(bool overtaken) const {
  if (overtaken) return round_trip_ + 2 * deviation_;
  return round_trip_ + 4 * deviation_ + 60ms * (1 + timeouts_);
}

}  // namespace tandem::messaging
