#include <algorithm>

#include <tandem/entity_manager.hpp>
#include <tandem/step.hpp>

namespace tandem {

std::vector<const Entity*> Step::find_all(std::string_view type) {
  std::vector<const Entity*> found;
  for (const Entity& entity : world_) {
    const Entity* seen = !is_local(entity.id()) && entity.is_a(type) ? find(entity.id()) : nullptr;
    if (seen != nullptr) found.push_back(seen);
  }
  for (const Entity* spawned : entities()) {
    if (is_local(spawned->id()) && spawned->is_a(type)) found.push_back(spawned);
  }
  std::ranges::sort(found, {}, &Entity::id);
  return found;
}

Status Step::attach(Entity& rider, EntityId parent) {
  prepare_parent(parent);
  const Entity* carrier = rider.manager().find(parent);
  if (carrier == nullptr) return Error{ErrorCode::not_found, "there is no such entity to ride on"};
  return rider.attach_to(*carrier);
}

}  // namespace tandem
