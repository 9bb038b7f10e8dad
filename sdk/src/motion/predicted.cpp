#include "motion/predicted.hpp"

#include <tandem/detail/pose.hpp>

namespace tandem::detail {

using motion::PredictedEntity;
using motion::SmoothedProperty;

const Entity* Predicted::find(EntityId id) const {
  const PredictedEntity* entity = set_ != nullptr ? set_->find(id) : nullptr;
  return entity != nullptr && !entity->has_left_mirror ? entity->copy : nullptr;
}

std::vector<const Entity*> Predicted::entities() const {
  std::vector<const Entity*> copies;
  if (set_ == nullptr) return copies;
  for (const auto& [id, entity] : *set_) {
    if (entity.copy != nullptr && !entity.has_left_mirror) copies.push_back(entity.copy);
  }
  return copies;
}

int Predicted::rank_for(EntityId id) const {
  if (find(id) == nullptr) return 0;
  if (id == steered_ || set_->find(id)->origin) return 3;
  return set_->leads ? 2 : 1;
}

void Predicted::read(EntityId id, PropertyId property, void* value) const {
  const PredictedEntity* entity = set_ != nullptr ? set_->find(id) : nullptr;
  if (entity == nullptr) return;
  const auto found = std::ranges::find(entity->smoothed, property, &SmoothedProperty::property);
  if (found != entity->smoothed.end()) found->read(value);
}

void Predicted::read_in_world(const Entity& entity, PropertyId property, void* value) const {
  constexpr int deepest = 64;  // A mirror's entities may be from different ticks, and so form a cycle.
  const AttachmentInfo* attachment = entity.schema().attachment();
  if (attachment == nullptr || !attachment->is_relative(property) || entity.parent() == nullptr)
    return read(entity.id(), property, value);
  Pose pose;
  int depth = 0;
  for (const Entity* next = &entity; next != nullptr && depth < deepest; next = next->parent(), ++depth) {
    if (const Entity* copy = find(next->id())) next = copy;
    pose = compose(local_pose(*next, std::bind_front(&Predicted::read, this, next->id())), pose);
  }
  store_part(pose, *entity.schema().find(property), value);
}

void Predicted::show(motion::PredictedSet* set, EntityId steered) {
  steered_ = steered;
  motion::PredictedSet* old = std::exchange(set_, set);
  if (old == nullptr || !client_) return;
  while (old->begin() != old->end()) old->drop(old->begin()->second);
  for (PredictedEntity& entity : old->dropped) announce_dropped(entity);
}

void Predicted::smooth(const PropertyInfo& info, const Teleports& teleports) {
  std::erase_if(properties_, [&](const SmoothedProperty& property) { return property.property() == info.id; });
  properties_.emplace_back(info, teleports);
  if (set_ == nullptr) return;
  for (auto& [id, entity] : *set_) entity.smoothed.clear();
  start_new();
}

std::vector<motion::Components> Predicted::values_of(const Entity& entity) const {
  std::vector<motion::Components> values;
  values.reserve(properties_.size());
  for (const SmoothedProperty& property : properties_) values.push_back(property.value_of(entity));
  return values;
}

void Predicted::start_new() {
  for (auto& [id, entity] : *set_) {
    if (entity.copy == nullptr) entity.smoothed.clear();
    if (entity.copy == nullptr || !entity.smoothed.empty()) continue;
    entity.smoothed = properties_;
    for (SmoothedProperty& property : entity.smoothed) property.start(*entity.copy);
  }
}

void Predicted::follow_step() {
  start_new();
  for (auto& [id, entity] : *set_) {
    for (SmoothedProperty& property : entity.smoothed) property.follow_step(*entity.copy);
  }
}

double Predicted::follow_correction() {
  start_new();
  double distance = 0;
  for (auto& [id, entity] : *set_) {
    for (SmoothedProperty& property : entity.smoothed) distance = std::max(distance, property.correct(*entity.copy));
  }
  return distance;
}

void Predicted::advance(double share_gone, double share_kept) {
  for (auto& [id, entity] : *set_) {
    for (SmoothedProperty& property : entity.smoothed) property.advance(share_gone, share_kept);
  }
}

void Predicted::announce() {
  for (PredictedEntity& entity : std::exchange(set_->dropped, {})) announce_dropped(entity);
  for (auto& [id, entity] : *set_) announce(entity, entity.copy != nullptr);
}

// One that is no longer predicted is as the mirror has it.
void Predicted::announce_dropped(PredictedEntity& entity) { announce(entity, !is_local(entity.id)); }

void Predicted::announce(PredictedEntity& entity, bool exists) {
  const std::optional<bool> before = std::exchange(entity.is_announced, exists);
  if (before == exists || entity.has_left_mirror) return;
  if (!is_local(entity.id)) {
    if (const Entity* replica = client_->entities().find(entity.id)) (exists ? appeared : vanished)(*replica);
  } else if (exists) {
    appeared(*entity.copy);
  } else if (before) {
    vanished(*entity.remains);
  }
}

}  // namespace tandem::detail
