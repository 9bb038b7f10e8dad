#pragma once

#include <functional>
#include <vector>

#include <tandem/entity_manager.hpp>

namespace tandem::motion {

/// Copies of entities that a step only reads, rounded as clients get them. Each comes with what it rides on.
class StandIns {
 public:
  /// They are made in `copies`, beside any that are there already.
  explicit StandIns(EntityManager& copies) : copies_(copies) {}

  /// Gives the copy that has the original's ID, which it makes if there is none.
  const Entity& add(const Entity& original);
  /// Takes the originals' present values.
  void refresh(const EntityManager& originals);
  /// False if there was no such stand-in.
  bool remove(EntityId id);
  void clear();

 private:
  EntityManager& copies_;
  std::vector<EntityId> ids_;
};

}  // namespace tandem::motion
