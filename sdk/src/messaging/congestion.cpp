#include "messaging/congestion.hpp"

#include <algorithm>
#include <utility>

namespace tandem::messaging {
namespace {

using namespace std::chrono_literals;

constexpr double least_window = 1200;
constexpr double least_burst = 400;  // Less would be mostly headers.
constexpr double largest_window = 1 << 20;
constexpr Time shortest_round = 100ms;
constexpr Time timeout_margin = 60ms;
constexpr Time longest_ack_delay = 250ms;
constexpr Time probe_interval = 200ms;
constexpr double heavy_loss = 0.4;
constexpr unsigned packets_to_judge_loss = 24;

double ratio(Time a, Time b) { return static_cast<double>(a.count()) / static_cast<double>(b.count()); }

}  // namespace

RoundTrip::Verdict RoundTrip::add(Time sent_at, Time now) {
  const Time trip = now - sent_at;
  const std::optional<Time> previous = std::exchange(latest_, trip);
  const bool is_late = previous && trip > smoothed_ + 4 * deviation_ + timeout_margin;
  if (is_late && !doubted_since_) doubted_since_ = now;
  if (doubted_since_ && sent_at < *doubted_since_) return Verdict::in_doubt;

  const bool was_in_doubt = std::exchange(doubted_since_, {}).has_value();
  const bool is_far_shorter = trip < smoothed_ / 2 && trip < smoothed_ - 2 * timeout_margin;
  if (!previous || is_late || is_far_shorter) {
    // Smoothing would take half a minute to follow such a change on a quiet link.
    smoothed_ = trip;
    deviation_ = trip / 4;
  } else if (!was_in_doubt) {
    jitter_ += (abs(trip - *previous) - jitter_) / 32;
  }
  deviation_ += (abs(trip - smoothed_) - deviation_) / 8;
  smoothed_ += (trip - smoothed_) / 8;
  return was_in_doubt && !is_late ? Verdict::was_a_stall : Verdict::counted;
}

Time RoundTrip::upper_bound(int deviations) const {
  return std::max(smoothed_ + deviations * deviation_, in_doubt() ? 2 * latest_.value_or(0us) : 0us);
}

void Congestion::sent(std::size_t bytes, Time now) {
  in_flight_ += static_cast<double>(bytes);
  round_.most_in_flight = std::max(round_.most_in_flight, in_flight_);
  last_sent_ = now;
}

void Congestion::delivered(std::size_t bytes, bool declared_lost) {
  const auto size = static_cast<double>(bytes);
  if (declared_lost) {
    loss_ = std::max(0.0, loss_ - 1.0 / 64);
    round_.lost -= std::min(round_.lost, 1U);
  } else {
    in_flight_ -= size;
    loss_ -= loss_ / 64;
  }
  timeouts_ = 0;
  round_.bytes += size;
  ++round_.delivered;
  if (slow_start_ && round_.held_back && queue_is_short_ && usable_share_ == 1) {
    window_ = std::min(window_ + size, largest_window);
  }
}

void Congestion::measure(Time sent_at, Time now) {
  const Time trip = now - sent_at;
  const RoundTrip::Verdict verdict = round_trip_.add(sent_at, now);
  empty_trip_ = std::min(empty_trip_, trip);
  queue_is_short_ = trip < empty_trip_ + tolerated_queue() / 2;
  if (verdict == RoundTrip::Verdict::in_doubt) return;
  if (verdict == RoundTrip::Verdict::was_a_stall) round_ = {.start = sent_at, .held_back = round_.held_back};
  if (round_.start == Time::min()) round_.start = sent_at;
  if (sent_at >= round_.start) round_.least_trip = std::min(round_.least_trip, trip);
  if (sent_at >= round_.start + shortest_round) end_round(now);
}

void Congestion::acknowledged_together(Time span) {
  ack_delay_ = std::max(ack_delay_ / 2, std::min(span, longest_ack_delay));
}

Time Congestion::tolerated_queue() const { return 70ms + 2 * round_trip_.jitter(); }

void Congestion::end_round(Time now) {
  const Time queue = round_.least_trip - empty_trip_;
  if (queue <= tolerated_queue()) {
    cuts_ = 0;
    end_round_without_queue(queue);
  } else if (++cuts_ > 2) {
    // Sending less did not help, so the delay is not a queue of ours: the route has become longer.
    empty_trip_ = round_.least_trip;
    slow_start_ = true;
    cuts_ = 0;
  } else if (round_.most_in_flight > least_window) {  // Or no window could have made us send less.
    window_ = std::min(window_, round_.bytes * ratio(empty_trip_ + tolerated_queue() / 2, now - round_.start));
    slow_start_ = false;
  }
  window_ = std::clamp(window_, least_window, largest_window);
  round_ = {.start = now, .most_in_flight = in_flight_};
}

void Congestion::end_round_without_queue(Time queue) {
  const unsigned packets = round_.delivered + round_.lost;
  const bool is_empty = queue < tolerated_queue() / 4;
  if (packets >= packets_to_judge_loss && round_.lost > heavy_loss * packets && round_.held_back) {
    usable_share_ = std::max(0.7 * usable_share_, least_window / window_);
  } else if (usable_share_ < 1) {
    usable_share_ = round_.lost == 0 ? 1 : std::min(1.5 * usable_share_, 1.0);
  } else if (round_.held_back) {
    window_ *= is_empty ? 1.5 : 1.1;
  } else if (is_empty) {
    slow_start_ = true;  // The link carries all that we send, so whatever once slowed it may be gone.
  }
}

void Congestion::lost(std::size_t bytes) {
  in_flight_ -= static_cast<double>(bytes);
  loss_ += (1 - loss_) / 64;
  ++round_.lost;
}

void Congestion::timed_out() { timeouts_ = static_cast<std::uint8_t>(std::min(timeouts_ + 1, 8)); }

// A silent peer gets the least. The window is kept for when it answers.
double Congestion::usable_window() const {
  return timeouts_ < 3 ? std::max(window_ * usable_share_, least_window) : least_window;
}

std::ptrdiff_t Congestion::allowance(Time interval) const {
  const double window = usable_window();
  const double paced = round_trip() > 2 * interval ? 2 * window * ratio(interval, round_trip()) : window;
  return static_cast<std::ptrdiff_t>(std::min(window - in_flight_, std::max(paced, least_burst)));
}

bool Congestion::wants_probe(Time now) const {
  const bool is_blocked = usable_window() - in_flight_ < least_burst;
  return (is_blocked || round_trip_.in_doubt()) && now - last_sent_ >= probe_interval;
}

Time Congestion::loss_timeout(bool overtaken) const {
  if (overtaken) return round_trip_.upper_bound(2);
  return round_trip_.upper_bound(4) + ack_delay_ + timeout_margin * (1 + timeouts_);
}

}  // namespace tandem::messaging
