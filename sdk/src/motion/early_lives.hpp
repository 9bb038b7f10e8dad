#pragma once

#include <map>
#include <set>

#include "motion/predicted.hpp"
#include "motion/timeline.hpp"

namespace tandem::motion {

/// Puts one prediction's spawns and removals on a timeline, as they are predicted. The server's own then show no more.
class EarlyLives {
 public:
  /// `on_joined(entity, is_new)` hears of the mirror's entities that begin to be predicted, and whether they had not
  /// been shown before.
  EarlyLives(const std::weak_ptr<detail::Predicted>& prediction, Timeline& timeline,
             std::function<void(const Entity&, bool)> on_joined);

  /// Null once it is gone.
  const detail::Predicted* prediction() const { return prediction_.expired() ? nullptr : raw_; }
  /// Takes back what a prediction that is gone had shown and hidden.
  void undo(const EntityManager& mirror);

 private:
  void appear(const Entity& entity);
  void vanish(const Entity& entity);
  void confirm(const Entity& entity, EntityId local_id);

  std::weak_ptr<detail::Predicted> prediction_;
  detail::Predicted* raw_;
  Timeline& timeline_;
  std::function<void(const Entity&, bool)> on_joined_;
  std::map<EntityId, std::shared_ptr<const Entity>> unconfirmed_;  // Each as it was spawned.
  std::set<EntityId> hidden_;
  std::vector<ScopedSubscription> subscriptions_;
};

}  // namespace tandem::motion
