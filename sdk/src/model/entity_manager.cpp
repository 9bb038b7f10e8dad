#include <tandem/entity_manager.hpp>

#include "model/errors.hpp"
#include "model/references.hpp"
#include "model/structs.hpp"
#include "model/world.hpp"

namespace tandem {

using detail::Notice;
using detail::NoticeKind;
using detail::World;

namespace {

Result<EntityId> next_id(World& world) {
  if (world.is_mirror) return Error{ErrorCode::read_only, "only the server creates shared entities; use create_local"};
  if (const EntityId id = world.ids.next()) return id;
  return Error{ErrorCode::limit_exceeded, "the manager has run out of IDs; give it more with use_ids"};
}

Result<EntityId> vacant_id(World& world, EntityId id) {
  if (world.is_mirror) return next_id(world);
  if (!id || is_local(id)) return Error{ErrorCode::out_of_range, "an entity's ID must lie between 1 and 2^63 - 1"};
  if (world.index.find(id) != nullptr) {
    return Error{ErrorCode::already_exists, detail::describe(id) + " exists already"};
  }
  return id;
}

Result<Entity*> create_from_row(World& world, const Result<EntityId>& id, std::string_view type_name, const Row& row,
                                bool exact) {
  if (!id) return world.fail(id.error());
  const auto values = world.schema.resolve(row);
  if (!values) return world.fail(detail::name_entity_if_unreadable(*id, values.error()));
  const auto type = world.schema.find_or_add_type(type_name);
  if (!type) return world.fail(type.error());
  world.ids.skip_past(*id);
  return &world.create({*id, {*type, (*type)->subclass}, *values, exact});
}

}  // namespace

EntityManager::EntityManager(const Schema& schema, LogCallback log)
    : world_(std::make_unique<World>(*this, schema, std::move(log))) {}

EntityManager::~EntityManager() { world_->destroy_all(); }

Schema& EntityManager::schema() { return world_->schema; }
const Schema& EntityManager::schema() const { return world_->schema; }
bool EntityManager::is_mirror() const { return world_->is_mirror; }
void EntityManager::log(LogLevel level, std::string_view line) const { world_->logger.write(level, line); }
Entity* EntityManager::find(EntityId id) { return world_->index.find(id); }
const Entity* EntityManager::find(EntityId id) const { return world_->index.find(id); }
const Entity* EntityManager::find_by_slot(std::uint32_t slot) const {
  return slot < slots().size() ? slots()[slot] : nullptr;
}
std::size_t EntityManager::size() const { return world_->index.size(); }
const std::vector<Entity*>& EntityManager::slots() const { return world_->index.slots(); }

// create() has no way to fail, so after logging an error this falls back to the plain type, or to another ID.
Entity& EntityManager::spawn(const Request& request) {
  World& world = *world_;
  detail::Family family{&schema().type(0), request.subclass};
  if (request.subclass != nullptr) {
    if (const TypeInfo* type = schema().find_type(*request.subclass)) family.type = type;
  } else if (const auto type = schema().find_or_add_type(request.type)) {
    family = {*type, (*type)->subclass};
  } else {
    world.fail(type.error());
  }
  const Result<EntityId> id = request.local ? world.ids.next_local() : next_id(world);
  if (!id) {
    const char* instead = world.is_mirror ? ". The new entity is local" : ". The new entity has a random one";
    log(LogLevel::error, id.error().message + instead);
  }
  const auto other_id = [&] { return world.is_mirror ? world.ids.next_local() : world.ids.next_spare(); };
  return world.create(
      {.id = id ? *id : other_id(), .family = family, .construct = request.construct ? &request.construct : nullptr});
}

Result<Entity*> EntityManager::create(std::string_view type, const Row& row, EntityId id) {
  return create_from_row(*world_, id ? vacant_id(*world_, id) : next_id(*world_), type, row, false);
}

Result<Entity*> EntityManager::create_local(std::string_view type, const Row& row) {
  return create_from_row(*world_, world_->ids.next_local(), type, row, false);
}

Result<Entity*> EntityManager::restore(EntityId id, std::string_view type, const Row& properties) {
  return create_from_row(*world_, vacant_id(*world_, id), type, properties, true);
}

bool EntityManager::destroy(EntityId id) {
  Entity* entity = find(id);
  if (entity == nullptr) return false;
  if (world_->frozen || entity->is_replica()) {
    const std::string mirrored = detail::describe(id) + " mirrors the server's; only the server can destroy it";
    world_->fail(world_->frozen ? detail::frozen_world() : Error{ErrorCode::read_only, mirrored});
    return false;
  }
  world_->destroy(*entity, Removal::destroyed);
  return true;
}

IdRange EntityManager::free_ids() const { return world_->ids.free(); }

Result<void> EntityManager::use_ids(IdRange range) {
  if (const Status used = world_->ids.use(range); !used) return world_->fail(used.error());
  for (const Entity& entity : *this) world_->ids.skip_past(entity.id());
  return {};
}

Result<IdRange> EntityManager::reserve_ids(std::uint64_t count) {
  Result<IdRange> range = world_->ids.reserve(count);
  if (!range) world_->fail(range.error());
  return range;
}

void EntityManager::update(double seconds) {
  {
    const World::DeferDeletion deferred(*world_);
    world_->actions.update(seconds);
    world_->attachments.detach_orphans();
  }
  world_->delete_destroyed();
}

Subscription EntityManager::listen(detail::NoticeFilter filter, detail::NoticeCallback callback) {
  for (const PropertyId id : filter.properties) {
    if (schema().find(id) == nullptr) {
      world_->fail(detail::foreign_key());
      return {};
    }
  }
  return Subscription(world_->notifier.listen(std::move(filter), std::move(callback)));
}

Subscription EntityManager::on_created(std::function<void(Entity&)> callback) {
  if (!callback) return {};
  return listen({NoticeKind::created}, [call = std::move(callback)](const Notice& notice) { call(*notice.entity); });
}

Subscription EntityManager::on_destroyed(std::function<void(Entity&, Removal)> callback) {
  if (!callback) return {};
  return listen({NoticeKind::destroyed},
                [call = std::move(callback)](const Notice& notice) { call(*notice.entity, notice.removal); });
}

Subscription EntityManager::on_owner_changed(std::function<void(Entity&, ClientId)> callback) {
  if (!callback) return {};
  return listen({NoticeKind::owner},
                [call = std::move(callback)](const Notice& notice) { call(*notice.entity, notice.old_owner); });
}

Subscription EntityManager::on_changed(PropertyId id, std::function<void(Entity&, const Property&)> callback) {
  if (!callback) return {};
  return listen({NoticeKind::changed, {id}, true},
                [call = std::move(callback)](const Notice& notice) { call(*notice.entity, notice.old); });
}

Subscription EntityManager::on_target_arrived(PropertyId reference, std::function<void(Entity&, Entity&)> callback) {
  return watch_references(*world_, reference, std::move(callback), {});
}

Subscription EntityManager::on_target_left(PropertyId reference, std::function<void(Entity&, EntityId)> callback) {
  return watch_references(*world_, reference, {}, std::move(callback));
}

}  // namespace tandem
