#pragma once

#include <random>

#include "scene.hpp"

namespace ball {

/// Plays as a bot, from what a player would see. One seed gives one temperament.
class Brain {
 public:
  explicit Brain(std::uint32_t seed) : dice_(seed) {}

  /// `seconds` have passed since it last thought.
  Input think(const Scene& scene, const Body& self, double seconds);

 private:
  std::mt19937 dice_;
  double until_next_thought_ = 0;
  float run_ = 0;
};

}  // namespace ball
