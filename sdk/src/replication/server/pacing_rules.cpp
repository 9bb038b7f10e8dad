#include "replication/server/pacing_rules.hpp"

namespace tandem::replication {

PacingRules::TypeRules& PacingRules::rules_for(std::uint32_t type) {
  if (type >= types_.size()) types_.resize(type + 1);
  return types_[type];
}

template <class T>
T PacingRules::inherited(const Entity& entity, std::optional<T> TypeRules::*rule) const {
  for (const TypeInfo* type = detail::Access::layout(entity).family.type; type != nullptr; type = type->parent) {
    if (type->index < types_.size() && types_[type->index].*rule) return *(types_[type->index].*rule);
  }
  return 1;
}

void PacingRules::set_type_interval(std::uint32_t type, unsigned ticks) {
  rules_for(type).interval = ticks;
  review_intervals();
}

void PacingRules::set_interval_beyond(float distance, unsigned ticks) {
  std::erase_if(bands_, [&](const Band& band) { return band.distance == distance; });
  if (ticks > 1) bands_.push_back({distance, ticks});
  review_intervals();
}

void PacingRules::review_intervals() {
  has_intervals_ =
      !bands_.empty() || std::ranges::any_of(types_, [](const TypeRules& rules) { return rules.interval > 1U; });
  has_had_intervals_ |= has_intervals_;
}

void PacingRules::forget_destroyed(const ChangeSet& changes) {
  if (importance_.size() == 0) return;
  for (const Change& change : changes) {
    if (change.destroyed()) importance_.erase(change.slot());
  }
}

bool PacingRules::treats_all_alike(const ClientInterest& client) const {
  return !has_intervals_ && !client.has_watches() && importance_.size() == 0 &&
         std::ranges::all_of(types_, [](const TypeRules& rules) { return rules.importance.value_or(1.0F) == 1; });
}

unsigned PacingRules::interval(const RecordSource& source, const ClientInterest& client) const {
  if (source.slot == none) return 1;
  unsigned ticks = inherited(*source.entity, &TypeRules::interval);
  const float distance = bands_.empty() ? 0 : client.distance_to(source.slot).absolute;
  for (const Band& band : bands_) ticks = distance > band.distance ? std::max(ticks, band.interval) : ticks;
  return ticks;
}

float PacingRules::importance(const RecordSource& source, const ClientInterest& client) const {
  constexpr float of_a_removal = 4;
  if (source.slot == none) return of_a_removal;
  const float distance = client.distance_to(source.slot).relative;
  const float closeness = distance < 0.25F ? 2.0F : 1.0F + static_cast<float>(distance < 0.5F) / 2;
  const float* own = importance_.find(source.slot);
  return closeness * inherited(*source.entity, &TypeRules::importance) * (own != nullptr ? *own : 1);
}

}  // namespace tandem::replication
