#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include <tandem/interpolation_source.hpp>

namespace tandem::motion {

/// The changes that have yet to be shown, of a property that has no values in between.
class StepHistory {
 public:
  void record(const Entity& entity, Tick tick, const Property& old) { changes_[&entity].push_back({tick, old}); }
  /// The entity is gone, and the copy stands for it.
  void move(const Entity& entity, const Entity& copy) {
    if (auto node = changes_.extract(&entity)) changes_[&copy] = std::move(node.mapped());
  }
  void forget(const Entity& entity) { changes_.erase(&entity); }
  void forget_all() { changes_.clear(); }

  /// Drops the changes whose moment has come, and has been past for this many ticks.
  void update(const InterpolationSource& source, double kept = 0) {
    for (auto next = changes_.begin(); next != changes_.end();) {
      const Moment moment = source.moment_of(next->first->id()) - kept;
      std::erase_if(next->second, [&](const Step& step) { return static_cast<Moment>(step.tick) <= moment; });
      next = next->second.empty() ? changes_.erase(next) : std::next(next);
    }
  }
  /// The value to show, as it is stored; null if that is the entity's own.
  const void* find(const Entity& entity) const {
    const auto found = changes_.find(&entity);
    return found != changes_.end() ? found->second.front().old.data() : nullptr;
  }
  /// The same at the entity's moment, for a history that keeps past changes.
  const void* find(const Entity& entity, const InterpolationSource& source) const {
    const auto found = changes_.find(&entity);
    if (found == changes_.end()) return nullptr;
    const Moment moment = source.moment_of(entity.id());
    const auto next =
        std::ranges::find_if(found->second, [&](const Step& step) { return static_cast<Moment>(step.tick) > moment; });
    return next != found->second.end() ? next->old.data() : nullptr;
  }

 private:
  struct Step {
    Tick tick;
    Property old;
  };

  std::unordered_map<const Entity*, std::vector<Step>> changes_;
};

}  // namespace tandem::motion
