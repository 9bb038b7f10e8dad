#pragma once

#include <map>

#include <tandem/entity_manager.hpp>
#include <tandem/simulation.hpp>

namespace tandem::motion {

/// The entities of a server or a mirror that a Simulation covers, by ID. Null covers none.
class SimulatedSet {
 public:
  SimulatedSet(EntityManager& entities, std::shared_ptr<const detail::RawSimulation> simulation)
      : simulation_(std::move(simulation)) {
    if (!simulation_) return;
    const auto add = [this](Entity& entity) {
      if (is_local(entity.id()) || !includes(entity)) return;
      all_[entity.id()] = &entity;
      ++changes_;
    };
    for (Entity& entity : entities) add(entity);
    created_ = entities.on_created(add);
    destroyed_ = entities.on_destroyed([this](const Entity& entity, Removal) { changes_ += all_.erase(entity.id()); });
  }
  SimulatedSet(const SimulatedSet&) = delete;
  SimulatedSet& operator=(const SimulatedSet&) = delete;

  bool includes(const Entity& entity) const { return simulation_ && simulation_->includes(entity); }
  /// While callbacks are held back, it may list destroyed ones.
  const std::map<EntityId, Entity*>& all() const { return all_; }
  /// Counts the entities that have come or gone.
  std::uint64_t changes() const { return changes_; }

 private:
  std::shared_ptr<const detail::RawSimulation> simulation_;
  std::map<EntityId, Entity*> all_;
  std::uint64_t changes_ = 0;
  ScopedSubscription created_, destroyed_;
};

}  // namespace tandem::motion
