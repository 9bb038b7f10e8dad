#pragma once

#include <set>
#include <utility>
#include <vector>

#include <tandem/detail/pose.hpp>

namespace tandem::detail {

/// Who rides on whom in one World. The property `tandem.parent` is the truth, and this keeps it sound: riders keep
/// their place when it changes or their parent goes. A replica's is the server's business, and is not followed.
class Attachments {
 public:
  explicit Attachments(World& world) : world_(world) {}

  /// Why the entity may not ride on that one, if so.
  Status check(const Entity& rider, EntityId parent) const;
  /// Keeps its pose in the world. EntityId() detaches it.
  void set_parent(Entity& rider, EntityId parent);
  bool has_riders(EntityId parent) const {
    const auto first = links_.lower_bound({parent, {}});
    return first != links_.end() && first->first == parent;
  }

  // For the World to call.
  void created(const Entity& entity);
  void assigning(const Entity& entity, PropertyId property, const Property& value);
  void destroying(Entity& entity);
  /// Detaches the new riders whose parent never came, or that closed a cycle. A save may bring a rider before its
  /// parent, so this waits for the end of the tick.
  void detach_orphans();
  void clear() { links_.clear(); }

 private:
  void link(const Entity& rider, EntityId parent);
  bool rides_on(EntityId entity, EntityId ancestor) const;

  World& world_;
  std::set<std::pair<EntityId, EntityId>> links_;  // By parent, then rider.
  std::vector<EntityId> unchecked_;
};

/// Whether the property is the one that names an entity's parent.
inline bool is_parent(const Schema& schema, PropertyId property) {
  return schema.attachment() != nullptr && schema.attachment()->parent == property;
}

/// Whether the entity holds the property in a parent's coordinates. Its owner may not write that, since a write that
/// crossed a change of parent would be in the wrong ones.
inline bool is_carried(const Entity& entity, PropertyId property) {
  const AttachmentInfo* attachment = entity.schema().attachment();
  return attachment != nullptr && attachment->is_relative(property) && entity.get(attachment->parent);
}

}  // namespace tandem::detail
