#include "model/access.hpp"

#include "model/world.hpp"

namespace tandem::detail {
namespace {

const PropertyInfo* live_property(const Entity& entity, PropertyId id) {
  return entity.is_destroyed() ? nullptr : entity.schema().find(id);
}

bool fits(const Schema& schema, const PropertyValue& given) {
  const PropertyInfo* info = schema.find(given.id);
  if (info == nullptr || given.value.kind() != info->kind) return false;
  if (is_fixed(info->kind)) return true;
  const Result<Property> converted = convert(given.value, at_full_width(*info));
  return converted && *converted == given.value;
}

}  // namespace

std::size_t Access::layout_bytes(const EntityManager& manager) { return world(manager).layouts.bytes(); }

void Access::track_changes(EntityManager& manager) { world(manager).recorder.start(); }
void Access::detach_orphans(EntityManager& manager) { world(manager).attachments.detach_orphans(); }
const ChangeSet& Access::uncommitted(const EntityManager& manager) { return world(manager).recorder.uncommitted(); }
const ChangeSet& Access::finish_tick(EntityManager& manager) { return world(manager).recorder.finish(); }
const ChangeSet& Access::last_changes(const EntityManager& manager) { return world(manager).recorder.finished(); }

Access::Freeze::Freeze(EntityManager& manager) : world_(world(manager)) { world_.frozen = true; }
Access::Freeze::~Freeze() { world_.frozen = false; }

void Access::make_mirror(EntityManager& manager) { world(manager).is_mirror = true; }
void Access::let_owner_write(EntityManager& manager, OwnerHooks hooks) {
  world(manager).owner_hooks = std::move(hooks);
}

Entity* Access::create_replica(EntityManager& manager, EntityId id, std::uint32_t type,
                               std::span<const PropertyValue> values, ClientId owner) {
  const Schema& schema = manager.schema();
  if (!id || is_local(id) || manager.find(id) != nullptr || type >= schema.type_count()) return nullptr;
  if (!std::ranges::all_of(values, [&](const PropertyValue& each) { return fits(schema, each); })) return nullptr;
  make_mirror(manager);
  const TypeInfo& info = schema.type(type);
  return &world(manager).create({id, {&info, info.subclass, true}, values, true, owner});
}

Entity& Access::create_copy(EntityManager& manager, EntityId id, const TypeInfo& type,
                            std::span<const PropertyValue> values) {
  return world(manager).create({.id = id, .family = {&type}, .values = values, .exact = true, .runs_actions = false});
}

EntityId Access::take_local_id(EntityManager& manager) { return world(manager).ids.next_local(); }

bool Access::assign(Entity& entity, PropertyId id, const Property& value) {
  const PropertyInfo* info = live_property(entity, id);
  if (info == nullptr) return false;
  const Result<Property> converted = convert(value, at_full_width(*info));
  if (converted) layout(entity).world->assign(entity, *info, *converted);
  return static_cast<bool>(converted);
}

bool Access::reshape(Entity& entity, std::span<const PropertyValue> values) {
  std::vector<PropertyValue> sorted(values.begin(), values.end());
  std::ranges::sort(sorted, {}, [](const PropertyValue& each) { return each.id.index; });
  const auto is_valid = [&](const PropertyValue& each) { return each.value.empty() || fits(entity.schema(), each); };
  const bool repeats = std::ranges::adjacent_find(sorted, {}, &PropertyValue::id) != sorted.end();
  if (entity.is_destroyed() || repeats || !std::ranges::all_of(values, is_valid)) return false;
  layout(entity).world->reshape(entity, values);
  return true;
}

bool Access::remove(Entity& entity, PropertyId id) {
  const PropertyInfo* info = live_property(entity, id);
  if (info != nullptr) layout(entity).world->assign(entity, *info, {});
  return info != nullptr;
}

void Access::set_owner(Entity& entity, ClientId owner) {
  if (!entity.is_destroyed()) layout(entity).world->set_owner(entity, owner);
}

bool Access::apply(Entity& entity, PropertyId id, Edit edit) {
  const PropertyInfo* info = live_property(entity, id);
  return info != nullptr && layout(entity).world->apply(entity, *info, std::move(edit));
}

void Access::destroy(Entity& entity, Removal removal) { layout(entity).world->destroy(entity, removal); }

}  // namespace tandem::detail
