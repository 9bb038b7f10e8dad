#pragma once

// The arithmetic of attachment, which the model, interest and motion share.

#include <optional>

#include <tandem/entity.hpp>

namespace tandem::detail {

/// A position and a rotation, whichever types the game keeps them in. An angle is a rotation about z.
struct Pose {
  DVec3 position;
  Quat rotation;
};

/// `local` is in the coordinates of `frame`. The result is in those that `frame` itself is in.
Pose compose(const Pose& frame, const Pose& local);
/// The reverse: `pose` in the coordinates of `frame`.
Pose relative_to(const Pose& frame, const Pose& pose);

/// Sets the part of the pose that the property holds, from a stored value. It is the position or the rotation.
void load_part(Pose& pose, const PropertyInfo& property, const void* stored);
Property part_of(const Pose& pose, const PropertyInfo& property);

// These need a schema that allows attachment.

Pose local_pose(const Entity& entity);
/// None if one of its parents is missing, or they form a cycle.
std::optional<Pose> world_pose(const Entity& entity);

}  // namespace tandem::detail
