#include "motion/stand_ins.hpp"

#include "model/access.hpp"
#include "motion/entity_state.hpp"

namespace tandem::motion {

const Entity& StandIns::add(const Entity& original) {
  for (const Entity* next = &original; next != nullptr && copies_.find(next->id()) == nullptr; next = next->parent()) {
    std::vector<PropertyValue> values;
    next->for_each_value([&](const PropertyInfo& info, const void*) {
      values.push_back({info.id, rounded(info, next->get(info.id))});
    });
    detail::Access::create_copy(copies_, next->id(), type_of(*next), values).set_owner(next->owner());
    ids_.push_back(next->id());
  }
  return *copies_.find(original.id());
}

void StandIns::refresh(const EntityManager& originals) {
  EntityState state;
  for (const EntityId id : std::vector(ids_)) {
    const Entity* original = originals.find(id);
    if (original == nullptr) continue;
    state.save(original);
    state.load(*copies_.find(id));
    if (original->parent() != nullptr) add(*original->parent());
  }
}

bool StandIns::remove(EntityId id) { return std::erase(ids_, id) != 0 && copies_.destroy(id); }

void StandIns::clear() {
  for (const EntityId id : ids_) copies_.destroy(id);
  ids_.clear();
}

}  // namespace tandem::motion
