#include <tandem/data/load.hpp>

#include <algorithm>
#include <unordered_set>

#include "declarations.hpp"
#include "document.hpp"

namespace tandem::data {
namespace {

void allow_only(const Field& root, std::vector<std::string> keys, const LoadOptions& options) {
  keys.insert(keys.end(), options.other_keys.begin(), options.other_keys.end());
  root.allow_only(keys);
}

/// A copy of the schema with the world's declarations. Failing on the copy leaves the real one as it was.
Schema rehearse(const Schema& schema, const Field& world, const LoadOptions& options) {
  allow_only(world, {"properties", "attachment", "types", "entities"}, options);
  Schema copy = copy_of(schema);
  declare(copy, world, options);
  return copy;
}

std::vector<Field> entities_of(const Field& world) {
  std::vector<Field> entities = world.elements_of("entities");
  for (const Field& entity : entities) entity.allow_only({"type", "id", "properties"});
  return entities;
}

/// Entities that have passed every check, so that creating them cannot fail halfway.
class Plan {
 public:
  Plan(EntityManager& entities, const Schema& schema, const LoadOptions& options)
      : entities_(entities), schema_(schema), local_(options.local), free_(entities.free_ids()) {}

  void add(const Field& field) {
    if (entities_.is_mirror() && !local_) {
      field.refuse({ErrorCode::read_only, "a client can load only local entities; set LoadOptions::local"});
    }
    const TypeInfo& type = read_entity_type(schema_, field);
    EntityRow planned{read_id(field), type.name, read_values(schema_, field)};
    if (!has_subclass(&type)) require_needs(schema_, field, type, planned.values);
    if (!local_ && !planned.id) ++ids_needed_;
    if (ids_needed_ > free_.count) field.refuse({ErrorCode::limit_exceeded, "the manager has too few IDs left"});
    planned_.push_back(std::move(planned));
  }

  std::vector<EntityRow> take_rows() { return std::move(planned_); }

  Result<std::vector<EntityId>> create() {
    if (!local_) return create_rows(entities_, planned_);
    const Batch batch(entities_);
    std::vector<EntityId> ids;
    for (const EntityRow& row : planned_) {
      const Result<Entity*> entity = entities_.create_local(row.type, row.values);
      if (!entity) return entity.error();
      ids.push_back((*entity)->id());
    }
    return ids;
  }

 private:
  EntityId read_id(const Field& entity) {
    const std::optional<Field> field = entity.find("id");
    if (!field) return {};
    const auto id = field->as<EntityId>();
    if (local_) field->refuse("a local entity cannot be given an ID");
    if (!id || is_local(id)) field->refuse({ErrorCode::out_of_range, "an ID must lie between 1 and 2^63 - 1"});
    if (entities_.find(id) != nullptr || !named_ids_.insert(id).second) {
      field->refuse({ErrorCode::already_exists, "another entity has this ID"});
    }
    if (id >= free_.first && id.value() - free_.first.value() < free_.count) {
      free_ = {EntityId(id.value() + 1), free_.count - (id.value() + 1 - free_.first.value())};
    }
    return id;
  }

  bool has_subclass(const TypeInfo* type) const {
    for (; type != nullptr; type = type->parent) {
      const TypeInfo* real = entities_.schema().find_type(type->name);
      if (real != nullptr && real->subclass != nullptr) return true;
    }
    return false;
  }

  EntityManager& entities_;
  Schema schema_;
  bool local_;
  IdRange free_;
  std::uint64_t ids_needed_ = 0;
  std::unordered_set<EntityId> named_ids_;
  std::vector<EntityRow> planned_;
};

}  // namespace

Result<std::vector<EntityId>> load_world(EntityManager& entities, const Source& source, const LoadOptions& options) {
  return with_document<std::vector<EntityId>>(source, [&](const Field& world) {
    Plan plan(entities, rehearse(entities.schema(), world, options), options);
    for (const Field& entity : entities_of(world)) plan.add(entity);
    declare(entities.schema(), world, options);
    return plan.create();
  });
}

Result<void> load_schema(Schema& schema, const Source& source, const LoadOptions& options) {
  return with_document<void>(source, [&](const Field& world) {
    rehearse(schema, world, options);
    declare(schema, world, options);
    return Status();
  });
}

Result<std::vector<EntityRow>> read_entities(EntityManager& entities, const Source& source) {
  return with_document<std::vector<EntityRow>>(source, [&](const Field& world) {
    Plan plan(entities, entities.schema(), {});
    for (const Field& entity : entities_of(world)) plan.add(entity);
    return plan.take_rows();
  });
}

Result<std::vector<EntityId>> load_entities(EntityManager& entities, const Source& source, Which which) {
  return with_document<std::vector<EntityId>>(source, [&](const Field& world) {
    Plan plan(entities, entities.schema(), {});
    for (const Field& entity : entities_of(world)) {
      if (which == Which::all || read_entity_type(entities.schema(), entity).transient) plan.add(entity);
    }
    return plan.create();
  });
}

Result<EntityId> load_entity(EntityManager& entities, const Source& source, const LoadOptions& options) {
  return with_document<EntityId>(source, [&](const Field& entity) {
    allow_only(entity, {"type", "id", "properties"}, options);
    Plan plan(entities, entities.schema(), options);
    plan.add(entity);
    return entity.accept(plan.create()).front();
  });
}

}  // namespace tandem::data
