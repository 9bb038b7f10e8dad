#include "motion/blender.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace tandem::motion {
namespace {

template <class Integer>
void write_rounded(double number, void* stored) {
  using Limits = std::numeric_limits<Integer>;
  *static_cast<Integer*>(stored) =
      static_cast<Integer>(std::clamp<double>(std::round(number), Limits::lowest(), Limits::max()));
}

}  // namespace

const PropertyInfo* find_or_log(const EntityManager& entities, PropertyId id) {
  const PropertyInfo* info = entities.schema().find(id);
  if (info == nullptr) entities.log(LogLevel::error, "only a key of this schema can be smoothed");
  return info;
}

Components Blender::read(const void* stored) const {
  if (component_of(kind_) == Kind::float64) {
    Components components{};
    std::memcpy(components.data(), stored, fixed_size(kind_));  // It need not be aligned.
    return components;
  }
  if (kind_ == Kind::int32) return {static_cast<double>(*static_cast<const std::int32_t*>(stored))};
  if (kind_ == Kind::uint32) return {static_cast<double>(*static_cast<const std::uint32_t*>(stored))};
  const auto* floats = static_cast<const float*>(stored);
  const std::size_t count = fixed_size(kind_) / sizeof(float);
  return {floats[0], count > 1 ? floats[1] : 0, count > 2 ? floats[2] : 0, count > 3 ? floats[3] : 0};
}

void Blender::write(const Components& components, void* stored) const {
  if (kind_ == Kind::int32) return write_rounded<std::int32_t>(components[0], stored);
  if (kind_ == Kind::uint32) return write_rounded<std::uint32_t>(components[0], stored);
  if (component_of(kind_) == Kind::float64) {
    std::memcpy(stored, components.data(), fixed_size(kind_));
    return;
  }
  const double size = kind_ == Kind::quat ? length(components) : 0;
  for (std::size_t i = 0; i < fixed_size(kind_) / sizeof(float); ++i)
    static_cast<float*>(stored)[i] = static_cast<float>(size > 0 ? components[i] / size : components[i]);
}

Components Blender::difference(const Components& from, const Components& to) const {
  // A quaternion and its negative are the same rotation.
  if (kind_ == Kind::quat) return add_scaled(add_scaled({}, to, dot(from, to) < 0 ? -1 : 1), from, -1);
  Components change = add_scaled(to, from, -1);
  if (wrap_ > 0) {
    for (double& component : change) component -= wrap_ * std::round(component / wrap_);
  }
  return change;
}

Components Blender::mix(const Components& from, const Components& to, double share) const {
  if (kind_ == Kind::quat) {
    // Slerp: the linear blend that, once normalised, lies this share of the way along the arc.
    const double arc = std::acos(std::min(std::abs(dot(from, to)), 1.0));
    if (arc > 1e-3) share = std::sin(share * arc) / (std::sin(share * arc) + std::sin((1 - share) * arc));
  }
  // From the nearer end, so that an angle stays close to its range.
  return share < 0.5 ? add_scaled(from, difference(from, to), share) : add_scaled(to, difference(to, from), 1 - share);
}

}  // namespace tandem::motion
