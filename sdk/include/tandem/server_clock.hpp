#pragma once

#include <chrono>

#include <tandem/blend.hpp>
#include <tandem/handle.hpp>

namespace tandem {

class Client;

/// A client's estimate of the server's time, from when ticks arrive. It sends nothing.
class ServerClock {
 public:
  /// One that stays at 0.
  ServerClock() = default;
  explicit ServerClock(const Client& client);

  /// Call it after each Client::poll().
  void update();

  /// The tick that the server is at; 0 until one has been heard of. It runs a little fast or slow to stay right, and
  /// goes back only in a new session or after the server has stood still for a second.
  Moment now() const { return now_ * tick_rate_; }
  /// The same, counted from the server's tick 0.
  std::chrono::duration<double> time() const { return std::chrono::duration<double>(now_); }
  /// The tick whose news is due to arrive now.
  Moment arriving() const { return due_at(updated_at_) * tick_rate_; }
  /// How far from when they are due ticks arrive, on average.
  std::chrono::duration<double> jitter() const { return std::chrono::duration<double>(jitter_); }
  /// How fast the server ticks, as a share of its tick rate.
  double pace() const { return pace_; }
  /// Counts the times that the estimate began afresh, as after a stall or a change of route.
  std::uint64_t resets() const { return resets_; }

 private:
  /// A tick's time on the server, and when it was heard of.
  struct Arrival {
    double sent = 0, at = 0;
  };

  double due_at(double at) const { return due_.sent + pace_ * (at - due_.at); }
  void hear(Arrival arrival);
  void reset(Arrival first);

  Handle<const Client> client_;
  std::uint64_t session_ = 0, resets_ = 0;
  Tick heard_ = 0;
  int tick_rate_ = 0;
  double samples_ = 0, pace_ = 1;
  bool hurries_ = false;
  int surprises_ = 0;  // Arrivals in a row that were far too early, or if negative, far too late.
  // In seconds.
  Arrival due_, first_, first_surprise_;
  double jitter_ = 0, round_trip_ = 0, heard_at_ = 0, updated_at_ = 0, now_ = 0;
};

}  // namespace tandem
