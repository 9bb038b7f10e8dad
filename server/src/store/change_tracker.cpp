#include "store/change_tracker.hpp"

#include <algorithm>
#include <bit>

namespace tandem::store {

void ChangeTracker::follow(const ChangeSet& changes, const std::function<bool(EntityId)>& is_stored) {
  for (const Schema& schema = entities_.schema(); known_properties_ < schema.property_count(); ++known_properties_)
    has_transient_properties_ |= schema.property(known_properties_).options.transient;

  for (const Change& change : changes) {
    const bool slot_changed = change.created() || change.destroyed() || change.owner_changed();
    if (slot_changed) update_slot(change);
    if (slot_changed || !has_transient_properties_ || adds_to_save(change)) mark(change.slot());
    if (!change.destroyed() || !records_.is_saved(change.entity())) continue;
    const EntityId id = change.entity().id();
    if (entities_.find(id) != nullptr) continue;  // Another has been restored under its ID.
    if (is_unloading(id)) {
      const auto rider = riders_.find(id);
      unloaded_.push_back(rider != riders_.end() ? rider->second : change.remains());
      continue;
    }
    records_.forget(id);
    if (is_stored(id)) destroyed_.push_back(id);
  }
  if (unloading_.empty()) return;
  unloading_ = {};
  riders_ = {};
}

bool ChangeTracker::adds_to_save(const Change& change) const {
  const std::uint32_t slot = change.slot();
  if ((changed_[slot / 64] >> slot % 64 & 1) != 0 || saved_[slot] == nullptr) return false;
  bool adds = change.reshaped();
  std::uint32_t column = 0;
  change.entity().for_each_value([&](const PropertyInfo& info, const void*) {
    adds = adds || (!info.options.transient && change.touched(column));
    ++column;
  });
  return adds;
}

void ChangeTracker::update_slot(const Change& change) {
  const Entity& entity = change.entity();
  if (change.slot() >= saved_.size()) {
    changed_.resize(change.slot() / 64 + 1);
    saved_.resize(changed_.size() * 64);
  }
  if (const auto old = owned_.find(change.old_owner()); old != owned_.end()) {
    old->second.erase(entity.id());
    if (old->second.empty()) owned_.erase(old);
  }
  const bool saved = !change.destroyed() && records_.is_saved(entity);
  saved_[change.slot()] = saved ? &entity : nullptr;
  if (!change.destroyed() && records_.goes_with_owner(entity)) owned_[entity.owner()][entity.id()] = change.slot();
}

std::vector<const Entity*> ChangeTracker::take_changed() {
  std::vector<const Entity*> changed;
  for (std::size_t word = 0; word < changed_.size(); ++word) {
    for (std::uint64_t bits = std::exchange(changed_[word], 0); bits != 0; bits &= bits - 1) {
      if (const Entity* entity = saved_[word * 64 + std::countr_zero(bits)]) changed.push_back(entity);
    }
  }
  return changed;
}

void ChangeTracker::watch_owners() {
  const auto note = [this](const Entity& entity) {
    if (entity.owner()) gained_[entity.owner()].push_back(entity.id());
  };
  creations_ = entities_.on_created(note);
  new_owners_ = entities_.on_owner_changed([note](const Entity& entity, ClientId) { note(entity); });
}

std::vector<EntityId> ChangeTracker::owned_by(ClientId client) const {
  std::vector<EntityId> ids;
  if (const auto owned = owned_.find(client); owned != owned_.end()) {
    for (const auto& [id, slot] : owned->second) ids.push_back(id);
  }
  if (const auto gained = gained_.find(client); gained != gained_.end())
    ids.insert(ids.end(), gained->second.begin(), gained->second.end());
  std::erase_if(ids, [&](EntityId id) {
    const Entity* entity = entities_.find(id);
    return entity == nullptr || entity->owner() != client || !records_.goes_with_owner(*entity);
  });
  return ids;
}

void ChangeTracker::mark_owned(ClientId client) {
  if (const auto owned = owned_.find(client); owned != owned_.end()) {
    for (const auto& [id, slot] : owned->second) mark(slot);
  }
}

bool ChangeTracker::unload(const std::vector<EntityId>& ids) {
  creations_.cancel();
  new_owners_.cancel();
  gained_.clear();
  unloading_.insert(ids.begin(), ids.end());
  for (const EntityId id : ids) {
    const Entity* entity = entities_.find(id);
    riders_.erase(id);
    if (entity != nullptr && entity->parent() != nullptr && is_unloading(entity->parent()->id()))
      riders_[id] = entity->copy();
  }
  const Batch batch(entities_);
  return std::ranges::all_of(ids, [&](EntityId id) { return entities_.destroy(id); });
}

}  // namespace tandem::store
