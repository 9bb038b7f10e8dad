#include <tandem/detail/pose.hpp>

#include <cmath>
#include <numbers>

#include "model/world.hpp"

namespace tandem::detail {
namespace {

Quat inverse(const Quat& q) { return {-q.x, -q.y, -q.z, q.w}; }

Quat product(const Quat& a, const Quat& b) {
  return {a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
          a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

DVec3 cross(const DVec3& a, const DVec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Dividing by the length in doubles lets the inverse undo it exactly, however far the point is.
DVec3 rotated(const Quat& q, const DVec3& point) {
  const DVec3 axis{q.x, q.y, q.z};
  const double w = q.w;
  const double squared_length = axis.x * axis.x + axis.y * axis.y + axis.z * axis.z + w * w;
  return plus(point, cross(axis, plus(cross(axis, point), point, w)), 2 / squared_length);
}

}  // namespace

Quat normalized(const Quat& q) {
  const float size = std::sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
  return std::isnormal(size) ? Quat{q.x / size, q.y / size, q.z / size, q.w / size} : Quat{};
}

Pose compose(const Pose& frame, const Pose& local) {
  return {plus(frame.position, rotated(frame.rotation, local.position)), product(frame.rotation, local.rotation)};
}

Pose relative_to(const Pose& frame, const Pose& pose) {
  const Quat back = inverse(frame.rotation);
  return {rotated(back, plus(pose.position, frame.position, -1)), product(back, pose.rotation)};
}

void load_part(Pose& pose, const PropertyInfo& property, const void* stored) {
  visit_fixed(property.kind, [&]<class T>(T) {
    T value{};
    std::memcpy(static_cast<void*>(&value), stored, sizeof value);
    if constexpr (std::same_as<T, Vec2>) pose.position = {value.x, value.y, 0};
    if constexpr (std::same_as<T, Vec3> || std::same_as<T, DVec3>) pose.position = {value.x, value.y, value.z};
    if constexpr (std::same_as<T, Quat>) pose.rotation = normalized(value);
    if constexpr (std::same_as<T, float>) {
      const double half = std::numbers::pi * value / property.options.wrap;
      pose.rotation = normalized({0, 0, static_cast<float>(std::sin(half)), static_cast<float>(std::cos(half))});
    }
  });
}

Property part_of(const Pose& pose, const PropertyInfo& property) {
  const auto& [x, y, z] = pose.position;
  if (property.kind == Kind::vec2) return Vec2{static_cast<float>(x), static_cast<float>(y)};
  if (property.kind == Kind::vec3) return Vec3{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  if (property.kind == Kind::dvec3) return pose.position;
  if (property.kind == Kind::quat) return pose.rotation;
  const double turns = std::atan2(double{pose.rotation.z}, double{pose.rotation.w}) / std::numbers::pi;
  return static_cast<float>((turns - std::floor(turns)) * property.options.wrap);
}

void read_in_world(const Entity& entity, PropertyId property, void* stored) {
  if (is_carried(entity, property)) store_part(last_known_pose(entity), *entity.schema().find(property), stored);
}

std::optional<Pose> world_pose(const Entity& entity) {
  const Key<EntityId> parent = entity.schema().attachment()->parent;
  Pose pose = local_pose(entity);
  std::size_t depth = 0;
  for (const Entity* next = &entity; next->get(parent);) {
    next = next->parent();
    if (next == nullptr || ++depth > Access::layout(*next).world->index.size()) return std::nullopt;
    pose = compose(local_pose(*next), pose);
  }
  return pose;
}

}  // namespace tandem::detail
