#include "model/entity_index.hpp"

#include "base/recycle.hpp"

namespace tandem::detail {

Entity* EntityIndex::find_collided(EntityId id) const {
  const auto found = collided_.find(id);
  return found != collided_.end() ? found->second : nullptr;
}

std::uint32_t EntityIndex::add(Entity& entity) {
  const bool crowded = collided_.size() > size_ / 8 && size_ > table_.size() / 2;
  if (size_ == table_.size() || crowded) grow();
  insert(entity);
  ++size_;
  if (free_slots_.empty()) {
    tandem::grow(slots_, slots_.size() + 1);
    slots_.back() = &entity;
    return static_cast<std::uint32_t>(slots_.size() - 1);
  }
  const std::uint32_t slot = free_slots_.top();
  free_slots_.pop();
  slots_[slot] = &entity;
  return slot;
}

void EntityIndex::remove(const Entity& entity, std::uint32_t slot) {
  Entity*& place = table_[entity.id().value() & mask_];
  if (place == &entity) {
    place = nullptr;
  } else {
    collided_.erase(entity.id());
  }
  slots_[slot] = nullptr;
  --size_;
}

void EntityIndex::insert(Entity& entity) {
  Entity*& place = table_[entity.id().value() & mask_];
  if (place == nullptr) {
    place = &entity;
  } else {
    collided_.emplace(entity.id(), &entity);
  }
}

void EntityIndex::grow() {
  table_.assign(table_.size() * 2, nullptr);
  mask_ = table_.size() - 1;
  collided_.clear();
  for (Entity* entity : slots_) {
    if (entity != nullptr) insert(*entity);
  }
}

}  // namespace tandem::detail
