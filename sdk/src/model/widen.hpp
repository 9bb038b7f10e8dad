#pragma once

// Lets one piece of code work on all three kinds of position.

#include <cmath>

#include <tandem/property.hpp>

namespace tandem::detail {

inline DVec3 widen(Vec2 at) { return {at.x, at.y, 0}; }
inline DVec3 widen(Vec3 at) { return {at.x, at.y, at.z}; }
inline DVec3 widen(const DVec3& at) { return at; }

/// Of a value that holds a Vec2, Vec3 or DVec3.
inline DVec3 widen_stored(const Property& at) {
  if (at.kind() == Kind::vec2) return widen(at.stored<Vec2>());
  return at.kind() == Kind::vec3 ? widen(at.stored<Vec3>()) : at.stored<DVec3>();
}

template <class Vector>
Vector narrow(const DVec3& at) {
  using Real = decltype(Vector::x);
  Vector result{static_cast<Real>(at.x), static_cast<Real>(at.y)};
  if constexpr (!std::same_as<Vector, Vec2>) result.z = static_cast<Real>(at.z);
  return result;
}

inline double distance(const DVec3& from, const DVec3& to) {
  return std::hypot(to.x - from.x, to.y - from.y, to.z - from.z);
}

}  // namespace tandem::detail
