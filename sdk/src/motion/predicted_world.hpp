#pragma once

#include "motion/client_step.hpp"
#include "motion/exact_values.hpp"
#include "motion/input_history.hpp"
#include "motion/reconciler.hpp"
#include "motion/simulated_set.hpp"

namespace tandem::motion {

/// Runs a set of entities ahead of the mirror, and rolls them back when the server tells otherwise. It lasts as long
/// as the client steers one entity. Use it only while the client exists.
///
/// The steered entity's news names both a tick and the input that led to it, which places all other news among the
/// steps.
class PredictedWorld {
 public:
  using Chooser = std::function<bool(const Entity&)>;

  PredictedWorld(Client& client, const detail::RawControls& controls, const Entity& entity, const InputHistory& inputs);

  /// Takes in the mirror, in which the steered entity is as of this input. Gives true if a prediction was wrong.
  /// It replays once at most. `seconds` is the game's time in a step.
  bool reconcile(InputNumber applied, double seconds, const Chooser& chooser);
  /// Steps by the next input. `on_spawned()` runs between the players' steps and the simulation's.
  void step(const std::function<void()>& on_spawned);
  /// Calls `look(const Entity&)` with the steered entity as it would be after this input. Not for a Simulation.
  void preview(std::string_view input, const std::function<void(const Entity&)>& look);

  /// If the mirror's new entity is a predicted spawn, they become one, and this gives the ID that it had.
  EntityId confirm(const Entity& arrival);
  /// The entities that need exact values; none if all have them.
  List<EntityId> inexact() const;
  void take_exact(const ExactValues& exact, const List<EntityId>& asked);

  const EntityId steered;
  PredictedSet set;

 private:
  void choose(const Chooser& chooser);
  void hear(PredictedEntity& entity, const Entity& replica);
  void doubt(PredictedEntity& entity, const Entity& replica);
  void judge_spawn(PredictedEntity& entity);
  void tell(PredictedEntity& entity, InputNumber step, const Entity* replica);
  void roll_back_to(InputNumber step) { rollback_ = std::min(rollback_.value_or(step), step); }
  void replay(InputNumber from);
  void simulate(InputNumber step, const std::function<void()>& on_spawned);
  void correct(InputNumber step);
  void bring_parents();

  InputNumber step_of(EntityId entity) const { return client_->tick_of(entity) - offset_; }
  /// How many steps news of the entity may be late by, if it was lost once.
  InputNumber patience_for(EntityId entity) const;
  Reconciler::Terms terms_of(const PredictedEntity& entity) const {
    return {client_->id(), entity.id == steered, !entity.rounded_at};
  }

  Handle<Client> client_;
  const InputHistory& inputs_;
  SimulatedSet simulated_;
  ClientStep step_;
  Reconciler reconciler_;
  InputNumber base_ = 0;  // The step of the steered entity's news.
  Tick offset_ = 0;       // A step plus this is its tick, modulo 2^64.
  double seconds_ = 0;
  std::optional<InputNumber> rollback_;
  bool was_wrong_ = false;
  EntityState scratch_;
};

}  // namespace tandem::motion
