#include <new>

#include "model/world.hpp"

namespace tandem {

Batch::Batch(detail::World& world) : world_(world) { world.notifier.open_batch(); }

Batch::~Batch() noexcept(false) {
  world_.notifier.close_batch();
  world_.delete_destroyed();
}

namespace detail {

static_assert(sizeof(void*) != 8 || sizeof(Entity) == 48);

World::World(EntityManager& owner, const Schema& shared_schema, LogCallback log)
    : manager(owner), schema(shared_schema), logger(std::move(log)) {}

void World::attach_values(Entity& entity, Layout& layout, std::span<const PropertyValue> values) {
  ++layout.entity_count;
  entity.layout_ = &layout;
  entity.values_ = value_blocks_.allocate(layout.total_bytes);
  std::fill_n(entity.values_, layout.fixed_bytes, std::byte{0});
  for (const Column& column : layout.columns) construct_value(column, entity.values_);
  for (const auto& [id, value] : values) write_value(*layout.find(id), entity.values_, value, recorder.tick());
}

void World::detach_values(Entity& entity) {
  destroy_values(*entity.layout_, entity.values_);
  value_blocks_.release(entity.values_, entity.layout_->total_bytes);
  --entity.layout_->entity_count;
}

Entity& World::construct(const Blueprint& blueprint) {
  const ClassInfo* subclass = blueprint.family.subclass;
  const auto first_values = blueprint.exact ? blueprint.values : blueprint.family.type->defaults;
  Family family = blueprint.family;
  if (subclass != nullptr) family.replica = false;  // Its constructor may write.
  const Spawn spawn(blueprint.id, layouts.of(family, first_values), first_values);
  if (subclass == nullptr) return *new (plain_entities_.allocate(sizeof(Entity))) Entity(spawn);

  const auto kept = spawn.layout_->shared_from_this();  // Another base's constructor may free unused layouts.
  Entity& entity = *(blueprint.construct != nullptr ? (*blueprint.construct)(spawn) : subclass->rebuild(spawn));
  if (blueprint.family.replica) actions.forget_all(entity);
  if (blueprint.exact) {
    detach_values(entity);
    attach_values(entity, layouts.of(blueprint.family, blueprint.values), blueprint.values);
  }
  return entity;
}

// Nothing is freed here, so the reference that it returns is good even if a callback has destroyed the new entity.
Entity& World::create(const Blueprint& blueprint) {
  const DeferDeletion deferred(*this);
  const Batch batch(*this);
  Entity& entity = construct(blueprint);
  if (blueprint.exact) {
    entity.owner_ = blueprint.owner;
  } else {
    for (const auto& [id, value] : blueprint.values) assign(entity, schema.property(id.index), value);
  }
  entity.slot_ = index.add(entity) & ((1U << 30) - 1);
  entity.stage_ = Entity::Stage::unannounced;
  attachments.created(entity);
  recorder.created(entity);
  notifier.created(entity);
  if (blueprint.runs_actions && !blueprint.family.replica) {
    for (const ActionMaker& make : blueprint.family.type->actions) (void)entity.run_action(make ? make() : nullptr);
  }
  return entity;
}

void World::destroy(Entity& entity, Removal removal) {
  if (entity.is_destroyed()) return;
  const Batch batch(*this);
  attachments.destroying(entity);
  recorder.destroying(entity);
  notifier.destroying(entity, removal);
  index.remove(entity, entity.slot_);
  entity.stage_ = Entity::Stage::destroyed;
  entity.dirty_ = 0;  // Sends the next inline write to begin_change(), which refuses it.
  destroyed_.push_back(&entity);
  actions.stop_all(entity);
}

void World::delete_destroyed() {
  if (destroyed_.empty() || deferrals_ > 0 || !notifier.idle()) return;
  const DeferDeletion deferred(*this);  // A destructor may destroy more.
  while (!destroyed_.empty()) {
    Entity* entity = destroyed_.back();
    destroyed_.pop_back();
    if (entity->layout_->family.subclass != nullptr) {
      delete entity;
    } else {
      entity->~Entity();
      plain_entities_.release(reinterpret_cast<std::byte*>(entity), sizeof(Entity));
    }
  }
}

void World::destroy_all() {
  notifier.cancel_all();
  recorder.stop();
  attachments.clear();
  do {
    const Batch batch(*this);
    for (Entity& entity : manager) destroy(entity, Removal::destroyed);
  } while (index.size() > 0);
}

}  // namespace detail
}  // namespace tandem
