#include "motion/entity_state.hpp"

#include "model/access.hpp"

namespace tandem::motion {

using detail::Access;

void EntityState::save(const Entity* entity, const EntityState* similar) {
  large_.clear();
  if (entity == nullptr) {
    layout_.reset();
    return fixed_.clear();
  }
  const detail::Layout& layout = Access::layout(*entity);
  const std::byte* values = Access::values(*entity);
  if (layout_.get() != &layout) layout_ = layout.shared_from_this();
  owner_ = entity->owner();
  fixed_.assign(values, values + layout.fixed_bytes);
  if (layout.total_bytes == layout.fixed_bytes) return;
  for (const detail::Column& column : layout.columns) {
    if (is_fixed(column.kind)) continue;
    const Property* old = similar != nullptr && similar->exists() ? similar->find_large(column.info->id) : nullptr;
    large_.push_back(old != nullptr && old->equals(values + column.offset) ? *old : read_value(column, values));
  }
}

void EntityState::load(Entity& entity) const {
  Access::set_owner(entity, owner_);
  const bool has_same_layout = &Access::layout(entity) == layout_.get();
  if (!has_same_layout) {
    std::vector<PropertyId> surplus;
    entity.for_each_value([&](const PropertyInfo& info, const void*) {
      if (find_value(info.id) == nullptr) surplus.push_back(info.id);
    });
    for (const PropertyId id : surplus) Access::remove(entity, id);
  }
  // The manager must hear of a change of parent.
  const AttachmentInfo* attachment = entity.schema().attachment();
  const PropertyId parent = attachment != nullptr ? PropertyId(attachment->parent) : PropertyId();
  if (!has_same_layout || !large_.empty() || entity.has(parent)) {
    for_each_value([&](const PropertyInfo& info, const void*) {
      if (!has_same_layout || !is_fixed(info.kind) || info.id == parent) Access::assign(entity, info.id, get(info));
    });
  }
  if (has_same_layout) std::ranges::copy(fixed_, Access::writable_values(entity));
}

const Property* EntityState::find_large(PropertyId id) const {
  auto large = large_.begin();
  for (const detail::Column& column : layout_->columns) {
    if (is_fixed(column.kind)) continue;
    if (column.info->id == id) return &*large;
    ++large;
  }
  return nullptr;
}

const void* EntityState::find_value(PropertyId id) const {
  const detail::Column* column = layout_->find(id);
  if (column == nullptr) return nullptr;
  return is_fixed(column->kind) ? &fixed_[column->offset] : find_large(id)->data();
}

Property EntityState::get(const PropertyInfo& info) const {
  return is_fixed(info.kind) ? Property::from_fixed(info.kind, find_value(info.id)) : *find_large(info.id);
}

}  // namespace tandem::motion
