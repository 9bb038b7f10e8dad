#pragma once

#include <cmath>

#include "recording/studio.hpp"

namespace tandem::test {

using Seconds = std::chrono::duration<double>;

/// A studio whose entities run along x at one speed, whatever the tick rate.
struct Track : Studio {
  static constexpr float speed = 20;

  /// The clients poll twice a tick.
  void run(double seconds) {
    const auto half_tick = std::chrono::nanoseconds(500ms) / server->tick_rate();
    for (auto left = std::lround(seconds * server->tick_rate()); left > 0; --left) {
      server->poll();
      const Tick tick = server->current_tick() + 1;
      if (script) script(tick);
      for (Entity& runner : world()) runner.set(position, Vec3{x_at(static_cast<double>(tick))});
      server->tick();
      for (int half = 0; half < 2; ++half) {
        network.advance(half_tick);
        for (Player& player : players) player.poll();
      }
    }
  }
  float x_at(double tick) const { return speed * static_cast<float>(tick / server->tick_rate()); }

  double speed_over(Replay& replay, Seconds time) const {
    const float from = replay.entities().begin()->get(position).x;
    REQUIRE(replay.advance(time));
    return (replay.entities().begin()->get(position).x - from) / time.count();
  }

  std::function<void(Tick)> script;  ///< Runs before each tick.
};

}  // namespace tandem::test
