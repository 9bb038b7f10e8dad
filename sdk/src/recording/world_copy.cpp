#include "recording/world_copy.hpp"

#include "model/edits.hpp"

namespace tandem::recording {

using detail::Access;

WorldCopy::WorldCopy(EntityManager& original) : original_(original) {
  Access::track_changes(copy_);
  const auto arrive = [this](const Entity& entity) {
    if (!is_local(entity.id())) arrived_.push_back(entity.id());
  };
  for (const Entity& entity : original) arrive(entity);
  subscriptions_.emplace_back(original.on_created(arrive));
  subscriptions_.emplace_back(original.on_destroyed([this](Entity& entity, Removal how) { remove(entity, how); }));
  subscriptions_.emplace_back(original.on_owner_changed([this](Entity& entity, ClientId /*old*/) {
    if (Entity* copy = copy_.find(entity.id())) Access::set_owner(*copy, entity.owner());
  }));
}

bool WorldCopy::has_news() const {
  return !arrived_.empty() || !Access::uncommitted(copy_).empty() ||
         schema_.property_count() != original_.schema().property_count();
}

std::vector<EntityId> WorldCopy::commit() {
  follow_schema();
  std::erase_if(arrived_, [this](EntityId id) {
    if (removed_.contains(id)) return false;
    const Entity* entity = original_.find(id);
    if (entity != nullptr && copy_.find(id) == nullptr) copy_entity(*entity);
    return true;
  });
  if (!removed_.empty()) removed_ = {};
  history_.commit(Access::finish_tick(copy_));
  return std::exchange(left_, {});
}

void WorldCopy::follow_schema() {
  for (std::size_t index = schema_.property_count(); index < original_.schema().property_count(); ++index) {
    const PropertyInfo& info = original_.schema().property(index);
    // It cannot fail, since the original took the same.
    (void)schema_.add(
        info.name, info,
        {.precision = info.options.precision, .wrap = info.options.wrap, .default_value = info.options.default_value});
    subscriptions_.emplace_back(original_.on_changed(
        info.id, [this, id = info.id](Entity& entity, const Property& /*old*/) { copy_value(entity, id); }));
    if (copy_.size() == 0) continue;
    for (const Entity& entity : original_.with(info.id)) copy_value(entity, info.id);
  }
}

void WorldCopy::copy_entity(const Entity& entity) {
  values_.clear();
  for (const detail::Column& column : Access::layout(entity).columns)
    values_.push_back({schema_.property(column.index).id, entity.get(column.info->id)});
  const Result<const TypeInfo*> type = schema_.find_or_add_type(entity.type());
  Access::create_replica(copy_, entity.id(), type ? (*type)->index : 0, values_, entity.owner());
}

void WorldCopy::copy_value(const Entity& entity, PropertyId id) {
  Entity* copy = copy_.find(entity.id());
  if (copy == nullptr) return;
  const PropertyId own = schema_.property(id.index).id;
  const Property value = entity.get(id);
  if (value.empty()) {
    Access::remove(*copy, own);
    return;
  }
  if (is_collection(value.kind()) && copy->has(own)) {
    // As edits, so that the recording does not repeat the rest.
    const Property old = copy->get(own);
    detail::for_each_difference(old.stored<Collection>(), value.stored<Collection>(),
                                [&](const Edit& edit, const Property& /*was*/) { Access::apply(*copy, own, edit); });
  }
  Access::assign(*copy, own, value);
}

void WorldCopy::remove(const Entity& entity, Removal removal) {
  Entity* copy = copy_.find(entity.id());
  if (copy == nullptr) return;
  Access::destroy(*copy, removal);
  removed_.insert(entity.id());
  if (removal == Removal::left_view) left_.push_back(entity.id());
}

}  // namespace tandem::recording
