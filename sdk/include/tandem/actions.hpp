#pragma once

// Stock actions, and ways to combine actions. Times are in seconds, and speeds in units a second.

#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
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

/// In a straight line; it ends exactly on the target. Here and below, a Vector is a Vec2, Vec3 or DVec3.
template <class Vector>
std::unique_ptr<Action> move_to(Key<Vector> position, std::type_identity_t<Vector> target, double speed);

/// The two axes that lie flat. The third is height.
enum class Ground : std::uint8_t { xy, xz };

template <class Vector>
struct WanderOptions {
  double radius = 0;
  double speed = 0;
  std::uint64_t seed = 0;      ///< The walk depends only on this and the entity's ID.
  Ground ground = Ground::xy;  ///< A Vec2 ignores it.
  /// A property in which to keep the home, so that it is saved with the entity. Setting it moves the home.
  Key<Vector> home{};
};

/// Walks for ever between random points on the ground within `radius` of its home, which is where it started.
template <class Vector>
std::unique_ptr<Action> wander(Key<Vector> position, const WanderOptions<std::type_identity_t<Vector>>& options);
template <class Vector>
std::unique_ptr<Action> wander(Key<Vector> position, double radius, double speed, std::uint64_t seed = 0) {
  return wander(position, {.radius = radius, .speed = speed, .seed = seed});
}

/// Moves a number toward `limit` for ever: up to it at a positive rate, down to it at a negative one.
template <class Number>
std::unique_ptr<Action> regenerate(Key<Number> value, double per_second, std::type_identity_t<Number> limit);

/// Destroys the entity after a time.
std::unique_ptr<Action> expire(double seconds);
/// The same, and keeps the time that has passed in a property, so that it is saved with the entity. That is written 60
/// times in all, but at most once a second.
std::unique_ptr<Action> expire(double seconds, Key<double> age);

}  // namespace tandem::actions
