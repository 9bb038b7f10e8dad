#include <tandem/entity.hpp>

#include <algorithm>

#include "model/errors.hpp"
#include "model/structs.hpp"
#include "model/world.hpp"

namespace tandem {

using detail::about_property;
using detail::Access;
using detail::World;

namespace {

World& world_of(const Entity& entity) { return *Access::layout(entity).world; }

/// The copy of a destroyed entity can outlive its manager, and then has no log.
void warn(const Entity& entity, const Error& error) {
  if (const World* world = Access::layout(entity).world) world->fail(error);
}

Error refuse_value(const Entity& entity, const Error& error) {
  return world_of(entity).fail(detail::name_entity_if_unreadable(entity.id(), error));
}

Status require_alive(const Entity& entity) {
  if (!entity.is_destroyed()) return {};
  return world_of(entity).fail({ErrorCode::invalid_state, detail::describe(entity.id()) + " is destroyed"});
}

Status require_writable(const Entity& entity) {
  if (!entity.is_destroyed() && world_of(entity).frozen) return world_of(entity).fail(detail::frozen_world());
  if (!entity.is_replica()) return require_alive(entity);
  return world_of(entity).fail(
      {ErrorCode::read_only,
       detail::describe(entity.id()) +
           " mirrors the server's; a client can only set what it owns, where a property is `owner_writes`"});
}

Result<const PropertyInfo*> writable_property(const Entity& entity, PropertyId id) {
  if (const Status writable = require_writable(entity); !writable) return writable.error();
  const PropertyInfo* info = entity.schema().find(id);
  if (info == nullptr) return world_of(entity).fail(detail::foreign_key());
  return info;
}

Result<const PropertyInfo*> settable_property(const Entity& entity, PropertyId id) {
  const PropertyInfo* info = entity.is_replica() && !entity.is_destroyed() ? entity.schema().find(id) : nullptr;
  const auto* permits = info != nullptr ? &world_of(entity).owner_hooks.permits : nullptr;
  return permits != nullptr && *permits && (*permits)(entity, *info) ? info : writable_property(entity, id);
}

void assign(Entity& entity, PropertyId id, const Property& value) {
  const PropertyInfo& info = entity.schema().property(id.index);
  if (detail::is_parent(entity.schema(), id))
    return world_of(entity).attachments.set_parent(entity, value.empty() ? EntityId() : value.stored<EntityId>());
  if (entity.is_replica()) world_of(entity).owner_hooks.before_write(entity, info, value);
  world_of(entity).assign(entity, info, value);
}

Result<Property> accepted_value(const Entity& entity, PropertyId id, const Property& value) {
  const auto info = settable_property(entity, id);
  if (!info) return info.error();
  Result<Property> converted = convert(value, **info);
  if (!converted) return refuse_value(entity, about_property((*info)->name, converted.error()));
  if (!detail::is_parent(entity.schema(), id)) return converted;
  const Status sound = world_of(entity).attachments.check(entity, converted->stored<EntityId>());
  return sound ? converted : world_of(entity).fail(sound.error());
}

}  // namespace

Entity::Entity(Spawn spawn) : id_(spawn.id_), dirty_(detail::ChangeRecorder::recorded) {
  spawn.layout_->world->attach_values(*this, *spawn.layout_, spawn.values_);
}

Entity::~Entity() {
  if (layout_ == nullptr) return;
  if (stage_ == Stage::constructing) layout_->world->actions.forget_all(*this);  // A subclass's constructor threw.
  layout_->world->detach_values(*this);
}

bool Entity::begin_change() {
  if (stage_ == Stage::destroyed || layout_->world->frozen) return false;
  layout_->world->recorder.begin_change(*this);
  return true;
}

bool Entity::store_text(const detail::Cell& cell, std::string_view text) {
  auto& stored = *std::launder(reinterpret_cast<std::string*>(values_ + cell.offset));
  if (stored == text) return true;
  if (text.size() > max_value_bytes || (dirty_ == 0 && !begin_change())) return false;
  dirty_ |= std::uint64_t{1} << cell.column;
  detail::write_text(stored, text);
  return true;
}

EntityManager& Entity::manager() { return layout_->world->manager; }

bool Entity::is_a(std::string_view type) const {
  const TypeInfo* info = layout_->family.type;
  while (info != nullptr && info->name != type) info = info->parent;
  return info != nullptr;
}

bool Entity::has(std::string_view name) const {
  const PropertyInfo* info = schema().find(name);
  return info != nullptr && has(info->id);
}

const void* Entity::find_or_default(PropertyId id, Kind kind) const {
  if (const void* value = find_value(id)) return value;
  if (const PropertyInfo* info = schema().find(id)) return info->options.default_value.data();
  warn(*this, detail::foreign_key());
  return Property::zero(kind).data();
}

// Two kinds of struct were not checked as `type` when they were written: one read by a key from Schema::find, which may
// name another struct than the declared one, and one that another client wrote to an `owner_writes` property.
void Entity::log_if_unreadable(PropertyId id, const ValueType& type) const {
  const PropertyInfo* info = schema().find(id);
  if (info == nullptr || (info->check == type.check && !(is_replica() && info->options.owner_writes))) return;
  if (const Status readable = detail::check_structs(has(id) ? get(id) : info->options.default_value, type); !readable)
    warn(*this, detail::name_entity_if_unreadable(id_, about_property(info->name, readable.error())));
}

Property Entity::get(PropertyId id) const {
  if (const detail::Column* column = layout_->find(id)) return read_value(*column, values_);
  if (schema().find(id) == nullptr) warn(*this, detail::foreign_key());
  return {};
}

Property Entity::get(std::string_view name) const {
  const PropertyInfo* info = schema().find(name);
  return info != nullptr ? get(info->id) : Property();
}

Row Entity::properties() const {
  Row row;
  row.reserve(layout_->columns.size());
  for (const detail::Column& column : layout_->columns) row.push_back({column.info->name, read_value(column, values_)});
  return row;
}

std::shared_ptr<const Entity> Entity::copy() const { return std::make_shared<Access::Remains>(*this, 0); }

Status Entity::set(PropertyId id, const Property& value) {
  const Result<Property> accepted = accepted_value(*this, id, value);
  if (!accepted) return accepted.error();
  assign(*this, id, *accepted);
  return {};
}

Status Entity::set(std::string_view name, const Property& value) {
  const PropertyInfo* info = schema().find(name);
  return info != nullptr ? set(info->id, value) : world_of(*this).fail(detail::unknown_property(name));
}

Status Entity::set(std::span<const PropertyValue> values) {
  std::vector<PropertyValue> all;
  all.reserve(values.size());
  for (const auto& [id, value] : values) {
    Result<Property> accepted = accepted_value(*this, id, value);
    if (!accepted) return accepted.error();
    all.push_back({id, *std::move(accepted)});
  }
  // A position that comes with a parent is in that parent's coordinates.
  const auto parent = std::ranges::find_if(all, [&](const auto& each) { return detail::is_parent(schema(), each.id); });
  if (parent != all.end()) std::rotate(all.begin(), parent, parent + 1);
  const Batch batch(world_of(*this));
  for (const auto& [id, value] : all) assign(*this, id, value);
  return {};
}

Status Entity::fill(const Row& row) {
  const auto values = schema().resolve(row);
  return values ? set(*values) : refuse_value(*this, values.error());
}

Status Entity::remove(PropertyId id) {
  const auto info = writable_property(*this, id);
  if (!info) return info.error();
  assign(*this, id, {});
  return {};
}

Status Entity::remove(std::string_view name) {
  const PropertyInfo* info = schema().find(name);
  return info != nullptr ? remove(info->id) : world_of(*this).fail(detail::unknown_property(name));
}

Status Entity::edit(PropertyId id, Edit edit) {
  const auto info = writable_property(*this, id);
  if (!info) return info.error();
  const Status applied = world_of(*this).apply(*this, **info, std::move(edit));
  return applied ? Status() : refuse_value(*this, about_property((*info)->name, applied.error()));
}

Status Entity::set_owner(ClientId client) {
  Status writable = require_writable(*this);
  if (writable) world_of(*this).set_owner(*this, client);
  return writable;
}

Status Entity::attach_to(const Entity& parent) {
  World& world = world_of(*this);
  if (schema().attachment() == nullptr)
    return world.fail({ErrorCode::invalid_state, "call Schema::allow_attachment before attaching entities"});
  if (world.index.find(parent.id()) != &parent)
    return world.fail({ErrorCode::not_found, detail::describe(parent.id()) + " is destroyed, or another manager's"});
  return set(schema().attachment()->parent, parent.id());
}

Status Entity::detach() { return schema().attachment() != nullptr ? remove(schema().attachment()->parent) : Status(); }

Entity* Entity::find_parent() const {
  const AttachmentInfo* attachment = schema().attachment();
  const EntityId id = attachment != nullptr ? get(attachment->parent) : EntityId();
  return id && layout_->world != nullptr ? layout_->world->index.find(id) : nullptr;
}

Property Entity::placed_in_world(PropertyId id) const {
  if (!detail::is_carried(*this, id)) return {};
  return detail::part_of(detail::last_known_pose(*this), *schema().find(id));
}

Result<ActionId> Entity::run_action(std::unique_ptr<Action> action) {
  if (const Status alive = require_alive(*this); !alive) return alive.error();
  World& world = world_of(*this);
  const Batch batch(world);
  Result<ActionId> id = world.actions.run(*this, std::move(action));
  if (!id) world.fail(id.error());
  return id;
}

bool Entity::stop_action(ActionId action) {
  const Batch batch(manager());
  return world_of(*this).actions.stop(*this, action);
}

void Entity::stop_actions() {
  const Batch batch(manager());
  world_of(*this).actions.stop_all(*this);
}

}  // namespace tandem
