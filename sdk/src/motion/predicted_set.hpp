#pragma once

#include <map>
#include <unordered_map>

#include <tandem/client.hpp>

#include "motion/predicted_entity.hpp"
#include "motion/stand_ins.hpp"

namespace tandem::motion {

/// The entities of a prediction, by ID, and their copies. Every history covers the steps from oldest() to newest().
class PredictedSet {
 public:
  explicit PredictedSet(Client& client);

  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }
  PredictedEntity* find(EntityId id);
  const PredictedEntity* find(EntityId id) const;
  /// The predicted spawn that has this tag.
  PredictedEntity* find_by_tag(std::uint32_t tag);

  /// It has not existed in any step so far.
  PredictedEntity& add(EntityId id, const TypeInfo& type);
  PredictedEntity& add_spawn(EntityId id, const TypeInfo& type, std::uint32_t tag);
  /// It moves to `dropped`.
  void drop(PredictedEntity& entity);
  /// It gets a new copy.
  void rename(PredictedEntity& entity, EntityId id);

  void create_copy(PredictedEntity& entity, std::span<const PropertyValue> values = {});
  void destroy_copy(PredictedEntity& entity);

  InputNumber oldest() const { return oldest_; }
  InputNumber newest() const { return newest_; }
  bool has(InputNumber step) const { return step >= oldest_ && step <= newest_; }
  PredictedEntity::Record& record(PredictedEntity& entity, InputNumber step) const {
    return entity.history[static_cast<std::size_t>(step - oldest_)];
  }
  /// Makes this the only step, with the copies as they are.
  void restart(InputNumber step);
  void add_step();
  void forget_before(InputNumber step);
  /// From the copies to the step's records, and back.
  void save(InputNumber step);
  void load(InputNumber step);

  EntityManager copies;
  StandIns parents{copies};  ///< What a predicted entity rides on, if that is not predicted itself.
  std::vector<PredictedEntity> dropped;
  bool needs_restore = true;  ///< Whether the copies have changed by other means than a step.
  /// False while the client also steers with earlier Controls of the same Simulation. The prediction of those then
  /// shows what the two have in common, so that nothing is spawned or played twice.
  bool leads = true;

 private:
  std::map<EntityId, PredictedEntity> all_;
  std::unordered_map<std::uint32_t, PredictedEntity*> spawns_;  // By tag.
  InputNumber oldest_ = 0, newest_ = 0;
};

}  // namespace tandem::motion
