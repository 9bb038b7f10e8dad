#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <unordered_map>
#include <vector>

#include <tandem/entity.hpp>

#include "base/keyed_hash.hpp"

namespace tandem::detail {

/// Finds live entities by ID and by slot.
///
/// IDs mostly come in a row, so their low bits index a table directly. Those that collide go to a hash map.
class EntityIndex {
 public:
  Entity* find(EntityId id) const {
    Entity* entity = table_[id.value() & mask_];
    if (entity != nullptr && entity->id() == id) return entity;
    return collided_.empty() ? nullptr : find_collided(id);
  }
  std::size_t size() const { return size_; }
  const std::vector<Entity*>& slots() const { return slots_; }

  /// Gives it the lowest free slot, which keeps the slots dense.
  std::uint32_t add(Entity& entity);
  /// Its slot stays reserved until free_slot().
  void remove(const Entity& entity, std::uint32_t slot);
  void free_slot(std::uint32_t slot) { free_slots_.push(slot); }

 private:
  Entity* find_collided(EntityId id) const;
  void insert(Entity& entity);
  void grow();

  std::vector<Entity*> table_{nullptr};
  std::size_t mask_ = 0;
  std::unordered_map<EntityId, Entity*, KeyedHash> collided_;
  std::size_t size_ = 0;
  std::vector<Entity*> slots_;
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> free_slots_;
};

}  // namespace tandem::detail
