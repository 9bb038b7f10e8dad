#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace tandem::messaging {

using Time = std::chrono::microseconds;

/// Estimates a link's round trip, and how long to wait before a packet counts as lost.
///
/// A sample far above the estimate may mean a slower link, or only that one side did not poll for a while. So it is
/// kept in doubt until a packet that was sent afterwards tells which.
class RoundTrip {
 public:
  enum class Verdict : std::uint8_t { counted, in_doubt, was_a_stall };

  Verdict add(Time sent_at, Time now);

  Time smoothed() const { return smoothed_; }
  /// Between successive samples, which a slowly growing queue hardly raises.
  Time jitter() const { return jitter_; }
  bool in_doubt() const { return doubted_since_.has_value(); }
  /// The estimate plus this many mean deviations, or more while a longer round trip is in doubt.
  Time upper_bound(int deviations) const;

 private:
  Time smoothed_{};
  Time deviation_ = std::chrono::milliseconds(100);
  Time jitter_{};
  std::optional<Time> latest_;
  std::optional<Time> doubted_since_;
};

/// Measures a link and keeps the bytes in flight below what would queue up on it. It reacts to growing delay. Loss
/// counts only while it is heavy, because on radio links it says nothing about congestion.
class Congestion {
 public:
  void sent(std::size_t bytes, Time now);
  /// `declared_lost` if lost() was called for the packet.
  void delivered(std::size_t bytes, bool declared_lost);
  /// Takes a sample of the round trip. Not for a packet whose first acknowledgement may have been lost.
  void measure(Time sent_at, Time now);
  /// One acknowledgement covered packets that were sent this far apart, as when the peer polls seldom.
  void acknowledged_together(Time span);
  void lost(std::size_t bytes);
  /// Nothing at all was heard in time.
  void timed_out();
  /// The sender had more to say than allowance() let it.
  void held_back() { round_.held_back = true; }

  /// Bytes that may be sent now by a sender that is asked once every `interval`.
  std::ptrdiff_t allowance(Time interval) const;
  /// Whether to send an empty packet whatever the allowance, to learn at once when the link works again.
  bool wants_probe(Time now) const;
  /// How long to wait for an acknowledgement; less when a later packet has been acknowledged.
  Time loss_timeout(bool overtaken) const;

  Time round_trip() const { return round_trip_.smoothed(); }
  /// The share of recent packets that never arrived.
  double loss() const { return loss_; }

 private:
  static constexpr double first_window = 32 << 10;

  /// Lasts until packets sent under the current window have reported back.
  struct Round {
    Time start = Time::min();
    Time least_trip = Time::max();
    double bytes = 0;
    double most_in_flight = 0;
    unsigned delivered = 0;
    unsigned lost = 0;
    bool held_back = false;
  };

  void end_round(Time now);
  void end_round_without_queue(Time queue);
  Time tolerated_queue() const;
  double usable_window() const;

  double window_ = first_window;
  double usable_share_ = 1;  // Of the window. It is less only while loss is heavy.
  double in_flight_ = 0;
  double loss_ = 0;
  RoundTrip round_trip_;
  Time empty_trip_ = Time::max();  // With nothing queued.
  Time ack_delay_{};               // How long the peer has lately let packets wait for their acknowledgement.
  Time last_sent_{};
  Round round_;
  std::uint8_t timeouts_ = 0;  // In a row.
  std::uint8_t cuts_ = 0;      // In a row.
  bool slow_start_ = true;
  bool queue_is_short_ = true;  // As of the latest sample.
};

}  // namespace tandem::messaging
