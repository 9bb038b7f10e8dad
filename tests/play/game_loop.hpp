#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <functional>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

namespace tandem::play {

using namespace std::chrono_literals;

/// 150 ms there and back, 20 ms of jitter and 5% loss.
inline LinkConditions internet(std::uint64_t seed) {
  return {.latency = 75ms, .jitter = 20ms, .loss = 0.05, .seed = seed};
}
/// 120 ms there and back, 10 ms of jitter and 3% loss.
inline LinkConditions broadband(std::uint64_t seed) {
  return {.latency = 60ms, .jitter = 10ms, .loss = 0.03, .seed = seed};
}
constexpr LinkConditions clean{.latency = 30ms};

/// Runs a server's ticks and its clients' frames, each at its own rate, on a network's clock.
class GameLoop {
 public:
  GameLoop(const LinkConditions& link, double frames_per_second, int tick_rate)
      : frame_seconds(1 / frames_per_second), tick_seconds(1.0 / tick_rate), network(link) {}
  virtual ~GameLoop() = default;

  void frame() {
    for (frame_at_ += frame_seconds; tick_at_ <= frame_at_; tick_at_ += tick_seconds) {
      advance_to(tick_at_);
      if (!is_stalled) run_tick();
    }
    advance_to(frame_at_);
    run_frame();
  }
  void run(double seconds, const std::function<void()>& after_frame = {}) {
    for (const double end = frame_at_ + seconds; frame_at_ < end;) {
      frame();
      if (after_frame) after_frame();
    }
  }
  void run_until(const std::function<bool()>& done) {
    for (const double end = frame_at_ + 30; !done(); frame()) REQUIRE(frame_at_ < end);
  }
  /// One frame that takes this long.
  void hitch(double seconds) {
    const double usual = std::exchange(frame_seconds, seconds);
    frame();
    frame_seconds = usual;
  }
  double seconds_played() const { return static_cast<double>(network.now().count()) / 1e6; }

  double frame_seconds, tick_seconds;
  bool is_stalled = false;  ///< The server neither polls nor ticks, and gives that time up.
  std::vector<std::string> errors;
  MemoryNetwork network;

 protected:
  virtual void run_tick() = 0;
  virtual void run_frame() = 0;

  /// The share of a tick that has passed since the last one.
  double share_of_tick() const { return 1 - (tick_at_ - frame_at_) / tick_seconds; }
  LogCallback log() {
    return [this](LogLevel level, std::string_view line) {
      if (level == LogLevel::error) errors.emplace_back(line);
    };
  }

 private:
  void advance_to(double seconds) {
    network.advance(std::chrono::microseconds(std::llround(seconds * 1e6)) - network.now());
  }

  double frame_at_ = 0, tick_at_ = 0.004;
};

}  // namespace tandem::play
