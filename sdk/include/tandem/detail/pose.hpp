#pragma once

// The arithmetic of attachment, which the model, interest and motion share.

#include <array>
#include <cstring>
#include <optional>

#include <tandem/entity.hpp>

namespace tandem::detail {

/// A position and a rotation, whichever types the game keeps them in. An angle is a rotation about z.
struct Pose {
  DVec3 position;
  Quat rotation;
};

inline DVec3 plus(const DVec3& a, const DVec3& b, double times = 1) {
  return {a.x + b.x * times, a.y + b.y * times, a.z + b.z * times};
}
/// Rounding and clients leave a quaternion of any length. One with no direction is no rotation.
Quat normalized(const Quat& q);

/// `local` is in the coordinates of `frame`. The result is in those that `frame` itself is in.
Pose compose(const Pose& frame, const Pose& local);
/// The reverse: `pose` in the coordinates of `frame`.
Pose relative_to(const Pose& frame, const Pose& pose);

/// Sets the part of the pose that the property holds, from a stored value. It is the position or the rotation.
void load_part(Pose& pose, const PropertyInfo& property, const void* stored);
Property part_of(const Pose& pose, const PropertyInfo& property);
inline void store_part(const Pose& pose, const PropertyInfo& property, void* stored) {
  std::memcpy(stored, part_of(pose, property).data(), fixed_size(property.kind));
}

/// Overwrites `stored` if the entity is a rider and the property is its position or rotation.
void read_in_world(const Entity& entity, PropertyId property, void* stored);

// These need a schema that allows attachment.

/// `replace(PropertyId, void* stored)` may overwrite the entity's position and its rotation.
template <class Replace>
Pose local_pose(const Entity& entity, Replace replace) {
  const AttachmentInfo& attachment = *entity.schema().attachment();
  Pose pose;
  for (const PropertyInfo* property : {attachment.position, attachment.rotation}) {
    if (property == nullptr) continue;
    const void* own = entity.find_value(property->id);
    alignas(DVec3) std::array<std::byte, sizeof(DVec3)> stored{};
    std::memcpy(stored.data(), own != nullptr ? own : property->options.default_value.data(),
                fixed_size(property->kind));
    replace(property->id, stored.data());
    load_part(pose, *property, stored.data());
  }
  return pose;
}
inline Pose local_pose(const Entity& entity) {
  return local_pose(entity, [](PropertyId, void*) {});
}
/// None if one of its parents is missing, or they form a cycle.
std::optional<Pose> world_pose(const Entity& entity);
/// In the world; or failing that, where it boarded; or its own.
Pose last_known_pose(const Entity& entity);

}  // namespace tandem::detail
