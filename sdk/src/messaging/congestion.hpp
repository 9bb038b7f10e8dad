#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace tandem::messaging {

using Time = std::chrono::microseconds;

/// Measures a link and keeps the bytes in flight below what would queue up on it. It reacts to growing delay. Loss
/// counts only when it is heavy, because on radio links it says nothing about congestion.
class Congestion {
 public:
  void sent(std::size_t bytes) { in_flight_ += static_cast<double>(bytes); }
  /// `written_off` if lost() was called for the packet.
  void delivered(std::size_t bytes, Time sent_at, Time now, bool written_off);
  void lost(std::size_t bytes);
  /// Nothing at all was heard in time.
  void timed_out();
  /// The sender had more to say than allowance() let it.
  void held_back() { round_.held_back = true; }

  /// Bytes that may be sent now by a sender that is asked once every `interval`.
  std::ptrdiff_t allowance(Time interval) const;
  /// How long to wait for an acknowledgement; less when a later packet has been acknowledged.
  Time patience(bool overtaken) const;

  Time round_trip() const { return round_trip_; }
  /// The share of recent packets that never arrived.
  double loss() const { return loss_; }

 private:
  static constexpr double first_window = 32 << 10;

  /// Lasts until packets sent under the current window have reported back.
  struct Round {
    Time start = Time::min();
    Time least_trip = Time::max();
    double bytes = 0;
    unsigned delivered = 0;
    unsigned lost = 0;
    bool held_back = false;
  };

  void measure(Time trip);
  void end_round(Time now);
  Time tolerated_queue() const;

  double window_ = first_window;
  double in_flight_ = 0;
  double loss_ = 0;
  Time round_trip_{};
  Time deviation_ = std::chrono::milliseconds(100);
  Time jitter_{};  // Between successive packets, which a slowly growing queue hardly raises.
  Time last_trip_{-1};
  Time empty_trip_ = Time::max();  // With nothing queued.
  Round round_;
  std::uint8_t timeouts_ = 0;  // In a row.
  std::uint8_t cuts_ = 0;      // In a row.
  bool starting_ = true;
};

}  // namespace tandem::messaging
