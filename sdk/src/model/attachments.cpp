#include "model/attachments.hpp"

#include "model/errors.hpp"
#include "model/world.hpp"

namespace tandem::detail {

Pose last_known_pose(const Entity& entity) {
  if (const std::optional<Pose> pose = world_pose(entity)) return *pose;
  const AttachmentInfo& attachment = *entity.schema().attachment();
  if (!attachment.boarded_at || !entity.has(attachment.boarded_at)) return local_pose(entity);
  return {entity.get(attachment.boarded_at), entity.get(attachment.boarded_facing)};
}

bool Attachments::rides_on(EntityId entity, EntityId ancestor) const {
  const Entity* next = world_.index.find(entity);
  for (std::size_t depth = 0; next != nullptr && depth < world_.index.size(); ++depth, next = next->parent()) {
    if (next->get(world_.schema.attachment()->parent) == ancestor) return true;
  }
  return false;
}

Status Attachments::check(const Entity& rider, EntityId parent) const {
  const auto refuse = [&](const char* why) {
    return Error{ErrorCode::invalid_argument, describe(rider.id()) + " cannot ride on " + describe(parent) + why};
  };
  if (parent == rider.id() || rides_on(parent, rider.id())) return refuse(": that would make a cycle");
  if (is_local(parent) && !is_local(rider.id())) return refuse(", which is local");
  return {};
}

void Attachments::set_parent(Entity& rider, EntityId parent) {
  const AttachmentInfo& attachment = *world_.schema.attachment();
  if (rider.get(attachment.parent) == parent) return;
  const auto put = [&](PropertyId id, const Property& value) {
    if (id) world_.assign(rider, world_.schema.property(id.index), value);
  };
  const Batch batch(world_);
  const Pose pose = last_known_pose(rider);
  const Entity* carrier = world_.index.find(parent);
  const Pose local = carrier != nullptr ? relative_to(last_known_pose(*carrier), pose) : pose;
  put(attachment.parent, parent ? Property(parent) : Property());
  put(attachment.boarded_at, carrier != nullptr ? Property(pose.position) : Property());
  put(attachment.boarded_facing, carrier != nullptr ? Property(pose.rotation) : Property());
  put(attachment.position->id, part_of(local, *attachment.position));
  if (attachment.rotation != nullptr && local.rotation != local_pose(rider).rotation)
    put(attachment.rotation->id, part_of(local, *attachment.rotation));
}

void Attachments::link(const Entity& rider, EntityId parent) {
  if (!parent || rider.is_replica()) return;
  links_.emplace(parent, rider.id());
  if (world_.index.find(parent) == nullptr || !check(rider, parent)) unchecked_.push_back(rider.id());
}

void Attachments::created(const Entity& entity) {
  if (const AttachmentInfo* attachment = world_.schema.attachment()) link(entity, entity.get(attachment->parent));
}

void Attachments::assigning(const Entity& entity, PropertyId property, const Property& value) {
  if (!is_parent(world_.schema, property)) return;
  links_.erase({entity.get(world_.schema.attachment()->parent), entity.id()});
  if (!value.empty()) link(entity, value.stored<EntityId>());
}

// The entity itself is detached too, so that callbacks, saves and clients learn where in the world it ended.
void Attachments::destroying(Entity& entity) {
  if (links_.empty()) return;
  const Key<EntityId> parent = world_.schema.attachment()->parent;
  const auto first_rider = [&] { return links_.lower_bound({entity.id(), {}}); };
  for (auto next = first_rider(); next != links_.end() && next->first == entity.id(); next = first_rider()) {
    Entity* rider = world_.index.find(links_.extract(next).value().second);
    if (rider != nullptr && rider->get(parent) == entity.id()) set_parent(*rider, {});
  }
  if (links_.contains({entity.get(parent), entity.id()})) set_parent(entity, {});
}

void Attachments::detach_orphans() {
  while (!unchecked_.empty()) {
    Entity* rider = world_.index.find(unchecked_.back());
    unchecked_.pop_back();
    if (rider == nullptr || rider->is_replica()) continue;
    const EntityId parent = rider->get(world_.schema.attachment()->parent);
    if (rider->parent() == nullptr || !check(*rider, parent)) set_parent(*rider, {});
  }
}

}  // namespace tandem::detail
