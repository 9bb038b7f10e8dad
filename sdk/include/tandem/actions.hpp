#pragma once

// Stock actions, and ways to combine actions. Times are in seconds, and speeds in units a second.

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <tandem/action.hpp>
#include <tandem/values.hpp>

namespace tandem::actions {

/// One after the other. It needs what any of them needs.
std::unique_ptr<Action> sequence(std::vector<std::unique_ptr<Action>> steps);

template <class... Steps>
std::unique_ptr<Action> sequence(std::unique_ptr<Steps>... steps) {
  std::vector<std::unique_ptr<Action>> all;
  (all.push_back(std::move(steps)), ...);
  return sequence(std::move(all));
}

inline constexpr std::uint64_t forever = ~std::uint64_t{0};

/// An action that takes no time runs once an update, and none runs more than 1,000 times in one.
std::unique_ptr<Action> repeat(std::unique_ptr<Action> action, std::uint64_t times = forever);
std::unique_ptr<Action> delay(double seconds);
/// Calls the function once, and takes no time.
std::unique_ptr<Action> call(std::function<void(Entity&)> function);

/// In a straight line; it ends exactly on the target.
std::unique_ptr<Action> move_to(Key<Vec3> position, Vec3 target, double speed);
std::unique_ptr<Action> move_to(Key<DVec3> position, DVec3 target, double speed);
/// Walks for ever between random points within `radius` of where it started, keeping z. The walk depends only on the
/// seed and the entity's ID.
std::unique_ptr<Action> wander(Key<Vec3> position, double radius, double speed, std::uint64_t seed = 0);
std::unique_ptr<Action> wander(Key<DVec3> position, double radius, double speed, std::uint64_t seed = 0);
/// Moves the value toward `limit` for ever: up to it at a positive rate, down to it at a negative one.
std::unique_ptr<Action> regenerate(Key<int> value, double per_second, int limit);
std::unique_ptr<Action> regenerate(Key<float> value, double per_second, float limit);
/// Destroys the entity after a time.
std::unique_ptr<Action> expire(double seconds);

}  // namespace tandem::actions
