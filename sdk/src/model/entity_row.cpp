#include <tandem/entity_row.hpp>

namespace tandem {

Result<std::vector<EntityId>> create_rows(EntityManager& entities, std::span<const EntityRow> rows) {
  const Batch batch(entities);
  std::vector<EntityId> ids(rows.size());
  for (const bool with_id : {true, false}) {  // Rows with an ID go first, so that no other is given that ID.
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (static_cast<bool>(rows[i].id) != with_id) continue;
      const Result<Entity*> entity = entities.create(rows[i].type, rows[i].values, rows[i].id);
      if (!entity) {
        for (const EntityId made : ids) entities.destroy(made);
        return entity.error();
      }
      ids[i] = (*entity)->id();
    }
  }
  return ids;
}

}  // namespace tandem
