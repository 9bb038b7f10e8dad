#include "motion/predicted_world.hpp"

#include <set>

#include "model/access.hpp"
#include "motion/timing.hpp"

namespace tandem::motion {

PredictedWorld::PredictedWorld(Client& client, const detail::RawControls& controls, const Entity& entity,
                               const InputHistory& inputs)
    : steered(entity.id()),
      set(client),
      client_(client.handle()),
      inputs_(inputs),
      simulated_(client.entities(), controls.simulation),
      step_(client, controls, steered, set),
      reconciler_(controls) {}

bool PredictedWorld::reconcile(InputNumber applied, double seconds, const Chooser& chooser) {
  // Exact values and other packets' news may be a little older than the steered entity's.
  const InputNumber kept = client_->snapshot_ticks() + static_cast<InputNumber>(client_->tick_rate() / 8);
  was_wrong_ = false;
  if (!set.has(applied) || applied < base_) {
    set.restart(applied);
    rollback_ = applied;
  }
  base_ = applied;
  offset_ = client_->tick_of(steered) - applied;
  if (std::exchange(seconds_, seconds) != seconds && base_ < set.newest()) {
    roll_back_to(base_);
    was_wrong_ = true;
  }
  set.leads = !step_.has_earlier_prediction();
  choose(chooser);
  for (auto& [id, entity] : set) is_local(id) ? judge_spawn(entity) : hear(entity, *client_->entities().find(id));
  set.parents.refresh(client_->entities());
  if (rollback_) replay(*std::exchange(rollback_, std::nullopt));
  bring_parents();

  set.forget_before(base_ - std::min(base_, kept));
  step_.effects.forget_before(set.oldest());
  return was_wrong_;
}

void PredictedWorld::choose(const Chooser& chooser) {
  const EntityManager& mirror = client_->entities();
  std::vector<EntityId> chosen{steered};
  for (const auto& [id, entity] : simulated_.all()) {
    if (!chooser || chooser(*entity)) chosen.push_back(id);
  }
  // A mirror's entities may be from different ticks, and so form a cycle.
  for (std::size_t i = 0, count = chosen.size(); mirror.schema().attachment() != nullptr && i < count; ++i) {
    std::set<EntityId> seen;
    for (const Entity* parent = mirror.find(chosen[i])->parent(); parent != nullptr && seen.insert(parent->id()).second;
         parent = parent->parent()) {
      if (simulated_.includes(*parent)) chosen.push_back(parent->id());
    }
  }
  std::ranges::sort(chosen);

  const auto ever_exists = [](const PredictedEntity& entity) {
    return std::ranges::any_of(entity.history, [](const auto& record) { return record.predicted.exists(); });
  };
  for (auto next = set.begin(); next != set.end();) {
    PredictedEntity& entity = (next++)->second;
    if (is_local(entity.id)) {
      // One that is over must still be known when the server's arrives, or that would be shown a second time.
      if (!ever_exists(entity) && base_ > entity.origin->step + 2 * patience_for(steered)) set.drop(entity);
    } else if (entity.has_left_mirror || !std::ranges::binary_search(chosen, entity.id)) {
      if (entity.copy != nullptr || set.record(entity, base_).predicted.exists()) roll_back_to(base_);
      set.drop(entity);
    }
  }
  for (const EntityId id : chosen) {
    if (set.find(id) != nullptr) continue;
    const Entity& replica = *mirror.find(id);
    set.add(id, type_of(replica)).is_simulated = simulated_.includes(replica);
    roll_back_to(base_);
  }
}

void PredictedWorld::hear(PredictedEntity& entity, const Entity& replica) {
  const Tick tick = client_->tick_of(entity.id);
  const InputNumber step = step_of(entity.id);
  if (entity.heard == tick || (entity.heard != 0 && !set.has(step))) return doubt(entity, replica);
  const bool is_first = std::exchange(entity.heard, tick) == 0;
  const bool was_wrong = was_wrong_;
  tell(entity, set.has(step) && (!is_first || step > base_ || entity.origin) ? step : base_, &replica);
  // An entity that has just joined was not mispredicted.
  if (is_first && !entity.origin) was_wrong_ = was_wrong;
}

// The server says nothing of an entity at rest. So if the prediction has one change and no news comes, either that was
// lost, or it never happened.
void PredictedWorld::doubt(PredictedEntity& entity, const Entity& replica) {
  if (client_->tick_of(entity.id) >= client_->tick_of(steered)) return;
  scratch_.save(&replica, &set.record(entity, base_).predicted);
  if (!reconciler_.differs(set.record(entity, base_).predicted, scratch_, terms_of(entity))) {
    return entity.doubted_since.reset();
  }
  if (!entity.doubted_since) entity.doubted_since = base_;
  if (base_ - *entity.doubted_since > patience_for(entity.id)) tell(entity, base_, &replica);
}

// The server's entity has not arrived. Its source's count of spawns tells whether it will.
void PredictedWorld::judge_spawn(PredictedEntity& entity) {
  const PredictedEntity::Origin& origin = *entity.origin;
  if (base_ < origin.step || !set.record(entity, base_).predicted.exists()) return;
  const Entity* source = is_local(origin.source) ? nullptr : client_->entities().find(origin.source);
  const bool is_refused = source != nullptr && client_->tick_of(source->id()) >= origin.step + offset_ &&
                          source->get(step_.keys().count) < origin.count;
  if (is_refused || base_ - origin.step > patience_for(steered)) tell(entity, base_, nullptr);
}

InputNumber PredictedWorld::patience_for(EntityId entity) const {
  const double round_trip = seconds_in(client_->stats().round_trip) * client_->tick_rate();
  return static_cast<InputNumber>(1.5 * round_trip) + 2 * client_->interval_of(entity) + 2;
}

void PredictedWorld::tell(PredictedEntity& entity, InputNumber step, const Entity* replica) {
  PredictedEntity::Record& record = set.record(entity, step);
  if (!record.told) record.told.emplace();
  record.told->save(replica, &record.predicted);
  entity.doubted_since.reset();
  if (!reconciler_.differs(record.predicted, *record.told, terms_of(entity))) return;
  roll_back_to(step);
  was_wrong_ = true;
}

void PredictedWorld::replay(InputNumber from) {
  from = std::max(from, set.oldest());
  step_.effects.begin_replay(from);
  set.load(from);
  for (InputNumber step = from; step <= set.newest(); ++step) {
    if (step != from) simulate(step, {});
    correct(step);
    set.save(step);
  }
  step_.effects.end_replay(from);
}

void PredictedWorld::simulate(InputNumber step, const std::function<void()>& on_spawned) {
  if (seconds_ == 0) return;
  const ClientStep::Time time{step, step + offset_, seconds_};
  bring_parents();
  step_.run_controls(time, inputs_[step]);
  if (on_spawned) on_spawned();
  step_.run_simulation(time);
}

// Makes the copies agree with what the server has told of this step.
void PredictedWorld::correct(InputNumber step) {
  for (auto& [id, entity] : set) {
    const PredictedEntity::Record& record = set.record(entity, step);
    if (record.told && !record.told->exists()) set.destroy_copy(entity);
    if (record.told && record.told->exists() && entity.copy == nullptr) set.create_copy(entity);
    if (entity.copy == nullptr) continue;
    for (const auto& [property, value] : record.exact) detail::Access::assign(*entity.copy, property, value);
    const auto outcome =
        record.told ? reconciler_.adopt(*entity.copy, *record.told, terms_of(entity)) : Reconciler::Outcome::unchanged;
    if (outcome == Reconciler::Outcome::took_rounded) entity.rounded_at = std::max(entity.rounded_at.value_or(0), step);
    set.needs_restore |= outcome != Reconciler::Outcome::unchanged || !record.exact.empty();
  }
}

void PredictedWorld::bring_parents() {
  const AttachmentInfo* attachment = client_->schema().attachment();
  if (attachment == nullptr) return;
  for (auto& [id, entity] : set) {
    const EntityId parent = entity.copy != nullptr ? entity.copy->get(attachment->parent) : EntityId();
    if (parent && set.copies.find(parent) == nullptr) step_.prepare_parent(parent);
  }
}

void PredictedWorld::step(const std::function<void()>& on_spawned) {
  set.add_step();
  simulate(set.newest(), on_spawned);
  set.save(set.newest());
}

void PredictedWorld::preview(std::string_view input, const std::function<void(const Entity&)>& look) {
  PredictedEntity& entity = *set.find(steered);
  if (entity.copy == nullptr) return;
  step_.preview({set.newest() + 1, set.newest() + 1 + offset_, seconds_}, input);
  look(*entity.copy);
  set.record(entity, set.newest()).predicted.load(*entity.copy);
}

EntityId PredictedWorld::confirm(const Entity& arrival) {
  const Key<std::uint32_t> tag = step_.keys().tag;
  PredictedEntity* entity = arrival.has(tag) ? set.find_by_tag(arrival.get(tag)) : nullptr;
  if (entity == nullptr || !is_local(entity->id) || entity->type->name != arrival.type() ||
      set.find(arrival.id()) != nullptr)
    return {};
  const EntityId local = entity->id;
  set.rename(*entity, arrival.id());
  return local;
}

// Entities push one another, so those that are moving are asked for too.
List<EntityId> PredictedWorld::inexact() const {
  List<EntityId> ids;
  const auto add_if = [&](auto wanted) {
    for (const auto& [id, entity] : set) {
      if (!is_local(id) && ids.size() < ExactValues::most_entities && wanted(entity)) ids.push_back(id);
    }
  };
  add_if([](const PredictedEntity& entity) { return entity.rounded_at.has_value(); });
  if (ids.empty()) return ids;
  add_if([](const PredictedEntity& entity) {
    return !entity.rounded_at && !entity.history.front().predicted.has_same_numbers(entity.history.back().predicted);
  });
  return ids;
}

void PredictedWorld::take_exact(const ExactValues& exact, const List<EntityId>& asked) {
  if (!set.has(exact.applied)) return;
  for (const ExactValues::Value& each : exact.values) {
    PredictedEntity* entity = set.find(each.entity);
    const PropertyInfo* info =
        each.name < exact.names.size() ? client_->schema().find(exact.names[each.name]) : nullptr;
    if (entity == nullptr || info == nullptr || info->options.precision == 0 || each.value.kind() != info->kind)
      continue;
    PredictedEntity::Record& record = set.record(*entity, exact.applied);
    const void* predicted = record.predicted.exists() ? record.predicted.find_value(info->id) : nullptr;
    if (predicted == nullptr) continue;
    std::erase_if(record.exact, [&](const PropertyValue& old) { return old.id == info->id; });
    record.exact.push_back({info->id, each.value});
    if (!each.value.equals(predicted)) roll_back_to(exact.applied);
  }
  for (const EntityId id : asked) {
    PredictedEntity* entity = set.find(id);
    if (entity != nullptr && entity->rounded_at <= exact.applied) entity->rounded_at.reset();
  }
}

}  // namespace tandem::motion
