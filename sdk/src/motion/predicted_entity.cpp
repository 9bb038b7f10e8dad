#include "motion/predicted_entity.hpp"

#include "motion/blender.hpp"

namespace tandem::motion {
namespace {

// The prediction began from a quantized value and the server's is quantized too, so each may be off by half a step.
bool agree(const PropertyInfo& info, const Property& predicted, const Property& told) {
  if (predicted == told) return true;
  if (!is_real(info.kind)) return rounded(info, predicted) == told;
  const Blender blender(info);
  const Components error = blender.difference(blender.read(predicted.data()), blender.read(told.data()));
  return std::ranges::all_of(error,
                             [&](double component) { return std::abs(component) <= info.options.precision * 1.01; });
}

}  // namespace

PredictedEntity::PredictedEntity(const Entity& replica, const detail::RawControls& controls, double tick_seconds,
                                 LogCallback log)
    : controls_(controls),
      tick_seconds_(tick_seconds),
      copies_(replica.schema(), std::move(log)),
      copy_(*copies_.restore(replica.id())),
      acknowledged_(replica.get(controls.applied)) {
  copy_->set_owner(replica.owner());
  reconcile(replica);
}

InputSequence PredictedEntity::unacknowledged() const {
  InputSequence run{acknowledged_ + 1};
  run.inputs.reserve(pending_.size());
  for (const Pending& each : pending_) run.inputs.push_back(each.input);
  return run;
}

void PredictedEntity::advance(TickInput input) {
  step(input.bytes);
  save(*copy_, pending_.emplace_back(Pending{std::move(input)}).outcome);
}

bool PredictedEntity::reconcile(const Entity& replica) {
  const std::uint64_t applied = replica.get(controls_.applied);
  // The server applied inputs that are not ours: another client controlled the entity, or the count restarted.
  const bool lost_count = applied - acknowledged_ > pending_.size();
  if (lost_count) pending_.clear();
  for (; acknowledged_ != applied && !pending_.empty(); ++acknowledged_, pending_.pop_front())
    acknowledged_state_ = std::move(pending_.front().outcome);
  acknowledged_ = applied;
  if (!adopt(replica) && !lost_count) return false;
  replay();
  return true;
}

bool PredictedEntity::set_step_seconds(double seconds) {
  if (std::exchange(tick_seconds_, seconds) == seconds || pending_.empty()) return false;
  replay();
  return true;
}

void PredictedEntity::replay() {
  load(acknowledged_state_);
  for (Pending& each : pending_) {
    step(each.input.bytes);
    save(*copy_, each.outcome);
  }
}

// Makes the server's state the base for replays, and returns whether it differs from the prediction. A predicted value
// that agrees is kept, since it is more exact than the quantized one.
bool PredictedEntity::adopt(const Entity& replica) {
  const Schema& schema = copies_.schema();
  State told;
  save(replica, told);
  bool differs = false;
  std::size_t matched = 0;
  const std::size_t told_count = told.size();
  for (const auto& [id, predicted] : acknowledged_state_) {
    const PropertyInfo& info = *schema.find(id);
    const auto end = told.begin() + static_cast<std::ptrdiff_t>(told_count);
    const auto found =
        std::ranges::lower_bound(told.begin(), end, id.index, {}, [](const auto& each) { return each.id.index; });
    if (found != end && found->id == id) {
      if (!agree(info, predicted, found->value)) continue;
      found->value = predicted;
      ++matched;
    } else if (info.options.audience == Audience::server || info.options.audience == Audience::others) {
      told.push_back({id, predicted});  // An owner is never told of these.
    } else {
      differs = true;
    }
  }
  acknowledged_state_ = std::move(told);
  return differs || matched != told_count;
}

void PredictedEntity::save(const Entity& entity, State& state) const {
  state.clear();
  entity.for_each_value([&](const PropertyInfo& info, const void*) {
    if (info.id != controls_.applied && info.id != controls_.ahead) state.push_back({info.id, entity.get(info.id)});
  });
}

void PredictedEntity::load(const State& state) {
  copy_->set(state);
  std::vector<PropertyId> surplus;
  copy_->for_each_value([&](const PropertyInfo& info, const void*) {
    if (std::ranges::find(state, info.id, &PropertyValue::id) == state.end()) surplus.push_back(info.id);
  });
  for (const PropertyId id : surplus) copy_->remove(id);
}

}  // namespace tandem::motion
