#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "schedule.hpp"

namespace tandem::dedicated {

/// What the probes and Agones report. Other threads read it without waiting for the main thread.
struct Health {
  enum class Phase : std::uint8_t { starting, serving, closing };
  static constexpr std::chrono::seconds stall_timeout{10};

  /// Liveness. Loading and closing have no time limit, so only a serving server can count as stalled.
  bool is_alive() const { return phase != Phase::serving || Clock::now() - last_tick.load() < stall_timeout; }

  /// Readiness: why the server cannot take new players. Empty if it can.
  std::string_view unready_reason() const {
    if (phase != Phase::serving) return phase == Phase::starting ? "starting" : "closing";
    if (!is_alive()) return "stalled";
    return store_failing ? "the store is failing" : "";
  }

  std::atomic<Phase> phase = Phase::starting;
  std::atomic<Clock::time_point> last_tick = Clock::now();
  std::atomic<bool> store_failing = false;
  std::atomic<std::size_t> players = 0;
  std::atomic<bool> match_begun = false;  ///< A player has joined, or Agones has allocated the server.
  std::string public_key;                 ///< Written during Phase::starting, and read only afterwards.
};

}  // namespace tandem::dedicated
