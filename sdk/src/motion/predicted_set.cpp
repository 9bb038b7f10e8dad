#include "motion/predicted_set.hpp"

#include "model/access.hpp"
#include "model/world.hpp"

namespace tandem::motion {

PredictedSet::PredictedSet(Client& client)
    : copies(client.schema(), [handle = client.handle()](LogLevel level, std::string_view line) {
        if (handle) handle->entities().log(level, line);
      }) {}

PredictedEntity* PredictedSet::find(EntityId id) {
  const auto found = all_.find(id);
  return found != all_.end() ? &found->second : nullptr;
}

const PredictedEntity* PredictedSet::find(EntityId id) const {
  const auto found = all_.find(id);
  return found != all_.end() ? &found->second : nullptr;
}

PredictedEntity* PredictedSet::find_by_tag(std::uint32_t tag) {
  const auto found = spawns_.find(tag);
  return found != spawns_.end() ? found->second : nullptr;
}

PredictedEntity& PredictedSet::add(EntityId id, const TypeInfo& type) {
  parents.remove(id);
  PredictedEntity& entity = all_[id] = {id, &type};
  entity.history.resize(static_cast<std::size_t>(newest_ - oldest_ + 1));
  return entity;
}

PredictedEntity& PredictedSet::add_spawn(EntityId id, const TypeInfo& type, std::uint32_t tag) {
  return *(spawns_[tag] = &add(id, type));
}

void PredictedSet::drop(PredictedEntity& entity) {
  if (entity.origin) spawns_.erase(entity.origin->tag);
  destroy_copy(entity);
  dropped.push_back(std::move(all_.extract(entity.id).mapped()));
}

void PredictedSet::rename(PredictedEntity& entity, EntityId id) {
  const bool has_riders = detail::Access::world(copies).attachments.has_riders(entity.id);
  auto node = all_.extract(entity.id);
  node.key() = entity.id = id;
  all_.insert(std::move(node));
  if (has_riders) return load(newest_);  // Destroying the old copy moves them.
  if (entity.copy == nullptr) return;
  create_copy(entity);
  record(entity, newest_).predicted.load(*entity.copy);
}

void PredictedSet::create_copy(PredictedEntity& entity, std::span<const PropertyValue> values) {
  destroy_copy(entity);
  parents.remove(entity.id);
  entity.copy = &detail::Access::create_copy(copies, entity.id, *entity.type, values);
  needs_restore = true;
}

void PredictedSet::destroy_copy(PredictedEntity& entity) {
  if (entity.copy == nullptr) return;
  if (is_local(entity.id)) entity.remains = entity.copy->copy();
  copies.destroy(std::exchange(entity.copy, nullptr)->id());
  needs_restore = true;
}

void PredictedSet::restart(InputNumber step) {
  oldest_ = newest_ = step;
  for (auto& [id, entity] : all_) {
    entity.history.assign(1, {});
    entity.heard = 0;
    entity.doubted_since.reset();
    if (entity.rounded_at) entity.rounded_at = step;
    if (entity.origin) entity.origin->step = std::min(entity.origin->step, step);
  }
  save(step);
}

void PredictedSet::add_step() {
  ++newest_;
  for (auto& [id, entity] : all_) entity.history.emplace_back();
}

void PredictedSet::forget_before(InputNumber step) {
  for (; oldest_ < step; ++oldest_) {
    for (auto& [id, entity] : all_) entity.history.pop_front();
  }
}

void PredictedSet::save(InputNumber step) {
  for (auto& [id, entity] : all_)
    record(entity, step).predicted.save(entity.copy, step > oldest_ ? &record(entity, step - 1).predicted : nullptr);
}

// Destroying a copy moves its riders, so that comes first.
void PredictedSet::load(InputNumber step) {
  for (auto& [id, entity] : all_) {
    if (!record(entity, step).predicted.exists()) {
      destroy_copy(entity);
    } else if (entity.copy == nullptr || entity.copy->id() != id) {
      create_copy(entity);
    }
  }
  for (auto& [id, entity] : all_) {
    if (entity.copy != nullptr) record(entity, step).predicted.load(*entity.copy);
  }
  needs_restore = true;
}

}  // namespace tandem::motion
