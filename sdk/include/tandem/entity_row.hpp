#pragma once

#include <span>
#include <string>
#include <vector>

#include <tandem/entity_manager.hpp>

namespace tandem {

/// An entity as a row of a table describes it: read and checked, but not created.
struct EntityRow {
  EntityId id;  ///< None if any will do.
  std::string type;
  Row values;  ///< Each has its property's declared type. Empty cells are left out.
};

/// Creates all of the entities or none, and gives their IDs in the rows' order. Callbacks run once all exist.
Result<std::vector<EntityId>> create_rows(EntityManager& entities, std::span<const EntityRow> rows);

}  // namespace tandem
