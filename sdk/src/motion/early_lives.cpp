#include "motion/early_lives.hpp"

namespace tandem::motion {

EarlyLives::EarlyLives(const std::weak_ptr<detail::Predicted>& prediction, Timeline& timeline,
                       std::function<void(const Entity&, bool)> on_joined)
    : prediction_(prediction), raw_(prediction.lock().get()), timeline_(timeline), on_joined_(std::move(on_joined)) {
  subscriptions_.emplace_back(raw_->appeared.add(std::bind_front(&EarlyLives::appear, this)));
  subscriptions_.emplace_back(raw_->vanished.add(std::bind_front(&EarlyLives::vanish, this)));
  subscriptions_.emplace_back(raw_->confirmed.add(std::bind_front(&EarlyLives::confirm, this)));
}

void EarlyLives::appear(const Entity& entity) {
  if (is_local(entity.id())) {
    unconfirmed_[entity.id()] = entity.copy();
    return timeline_.created(entity);
  }
  if (hidden_.erase(entity.id()) == 0 && timeline_.hides(entity.id())) return;  // Another prediction hid it.
  const bool was_hidden = timeline_.unhide(entity.id());
  const bool is_new = timeline_.skip_spawn(entity.id()) || was_hidden;
  on_joined_(entity, is_new);
  if (is_new) timeline_.created(entity);
}

void EarlyLives::vanish(const Entity& entity) {
  bool was_shown = unconfirmed_.erase(entity.id()) != 0;
  if (!is_local(entity.id())) {
    if (timeline_.hides(entity.id())) return;
    was_shown = !timeline_.skip_spawn(entity.id());
    std::erase_if(hidden_, [&](EntityId id) { return !timeline_.hides(id); });
    hidden_.insert(entity.id());
    timeline_.hide(entity.id());
  }
  if (was_shown) timeline_.destroyed(entity, Removal::destroyed);
}

void EarlyLives::confirm(const Entity& entity, EntityId local_id) {
  if (unconfirmed_.erase(local_id) == 0) return vanish(entity);
  timeline_.skip_spawn(entity.id());
  if (!entity.is_destroyed()) on_joined_(entity, true);
}

void EarlyLives::undo(const EntityManager& mirror) {
  for (const auto& [id, remains] : std::exchange(unconfirmed_, {})) timeline_.destroyed(*remains, Removal::destroyed);
  for (const EntityId id : std::exchange(hidden_, {})) {
    if (const Entity* entity = mirror.find(id); entity != nullptr && timeline_.unhide(id)) timeline_.created(*entity);
  }
}

}  // namespace tandem::motion
