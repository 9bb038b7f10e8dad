#pragma once

#include <tandem/callbacks.hpp>
#include <tandem/entity_manager.hpp>

#include "motion/predicted_set.hpp"

namespace tandem::detail {

/// What a prediction shows: its entities, moving in every frame and with their corrections faded in. An Interpolation
/// reads it too.
class Predicted {
 public:
  explicit Predicted(Client& client) : client_(client.handle()) {}

  /// The copy; null unless the entity is predicted to exist.
  const Entity* find(EntityId id) const;
  std::vector<const Entity*> entities() const;
  /// How well it knows the entity, where several predictions have it: 0 for not at all, and most if it steers it.
  int rank_for(EntityId id) const;
  /// Overwrites the value with what to draw, if the property is smoothed.
  void read(EntityId id, PropertyId property, void* value) const;
  /// The same, but a rider's pose is in the world. A parent that is not predicted is at its newest pose.
  void read_in_world(const Entity& entity, PropertyId property, void* value) const;

  /// An entity has joined, or is predicted to exist again. It is the mirror's, or the copy of an unconfirmed spawn.
  Signal<const Entity&> appeared;
  /// It is predicted to be gone, or is a spawn that was refused.
  Signal<const Entity&> vanished;
  /// The mirror's entity is the spawn that had this local ID.
  Signal<const Entity&, EntityId> confirmed;

  // For the prediction.

  /// Null for none. The set that was shown must still exist.
  void show(motion::PredictedSet* set, EntityId steered = {});
  void smooth(const PropertyInfo& info, const Teleports& teleports);
  bool smooths() const { return !properties_.empty(); }
  /// The smoothed values of any entity, as they are.
  std::vector<motion::Components> values_of(const Entity& entity) const;
  /// New entities start from where they are now.
  void start_new();
  void follow_step();
  /// After a replay. Gives the farthest that a value has moved.
  double follow_correction();
  /// Once a frame. See SmoothedProperty::advance().
  void advance(double share_gone, double share_kept);
  /// Signals what has appeared and vanished.
  void announce();

 private:
  void announce(motion::PredictedEntity& entity, bool exists);
  void announce_dropped(motion::PredictedEntity& entity);

  Handle<Client> client_;
  motion::PredictedSet* set_ = nullptr;
  EntityId steered_;
  std::vector<motion::SmoothedProperty> properties_;  // What each entity's start as.
};

}  // namespace tandem::detail
