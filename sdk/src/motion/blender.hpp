#pragma once

#include <array>
#include <cmath>

#include <tandem/blend.hpp>
#include <tandem/entity_manager.hpp>

namespace tandem::motion {

/// Any Blendable value. The components that it does not have are zero.
using Components = std::array<double, 4>;

inline Components add_scaled(const Components& from, const Components& by, double times = 1) {
  return {from[0] + by[0] * times, from[1] + by[1] * times, from[2] + by[2] * times, from[3] + by[3] * times};
}
inline double dot(const Components& a, const Components& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}
inline double length(const Components& components) { return std::sqrt(dot(components, components)); }

/// For a key of another schema, this logs an error and gives null.
const PropertyInfo* find_or_log(const EntityManager& entities, PropertyId id);

/// The arithmetic of one property's values.
class Blender {
 public:
  explicit Blender(const PropertyInfo& info, const Teleports& teleports = {})
      : kind_(info.kind), wrap_(info.options.wrap), longest_step_(teleports.beyond) {}

  Components read(const void* stored) const;
  /// Rounds an integer, and gives a quaternion a length of 1.
  void write(const Components& components, void* stored) const;

  /// `to - from`, the short way round for an angle or a quaternion.
  Components difference(const Components& from, const Components& to) const;
  Components mix(const Components& from, const Components& to, double share) const;
  /// Whether a change that took this many ticks is a teleport, and so must not be blended.
  bool is_jump(const Components& change, double ticks = 1) const {
    const double size = length(change);
    return !std::isfinite(size) || size > longest_step_ * ticks;
  }

 private:
  Kind kind_;
  double wrap_;
  double longest_step_;
};

}  // namespace tandem::motion
