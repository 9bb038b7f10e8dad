#pragma once

#include <chrono>

#include <tandem/blend.hpp>
#include <tandem/handle.hpp>

namespace tandem {

class Client;

/// A client's estimate of the server's time, from when ticks arrive. It sends nothing.
class ServerClock {
 public:
  explicit ServerClock(const Client& client);

  /// Call it after each Client::poll().
  void update();

  /// The tick that the server is at; 0 until one has been heard of. It runs a little fast or slow to stay right, and
  /// goes back only in a new session or after the server has stood still for a second.
  Moment now() const { return now_ * tick_rate_; }
  /// The same, counted from the server's tick 0.
  std::chrono::duration<double> time() const { return std::chrono::duration<double>(now_); }
  /// The tick whose news is due to arrive now.
  Moment arriving() const { return (updated_at_ + offset_) * tick_rate_; }
  /// How far from when they are due ticks arrive, on average.
  std::chrono::duration<double> jitter() const { return std::chrono::duration<double>(jitter_); }

 private:
  void hear(Tick tick, double at);

  Handle<const Client> client_;
  ClientId session_;
  Tick heard_ = 0;
  int tick_rate_ = 0;
  double samples_ = 0;
  // In seconds.
  double offset_ = 0, jitter_ = 0, round_trip_ = 0, heard_at_ = 0, updated_at_ = 0, now_ = 0;
};

}  // namespace tandem
