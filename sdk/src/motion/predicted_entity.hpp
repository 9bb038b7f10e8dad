#pragma once

#include <deque>

#include <tandem/controls.hpp>
#include <tandem/entity_manager.hpp>

#include "motion/input_sequence.hpp"

namespace tandem::motion {

/// A copy of one replica, run ahead by the inputs that the server has yet to acknowledge.
class PredictedEntity {
 public:
  PredictedEntity(const Entity& replica, const detail::RawControls& controls, double tick_seconds, LogCallback log);

  const Entity& entity() const { return *copy_; }
  std::size_t pending() const { return pending_.size(); }
  InputSequence unacknowledged() const;

  void advance(TickInput input);
  /// Calls `look()` while the entity is as it would be after this input.
  template <class Look>
  void preview(std::string_view input, Look look) {
    step(input);
    look();
    load(pending_.empty() ? acknowledged_state_ : pending_.back().outcome);
  }
  /// Compares the server's state with what was predicted for it. If they differ, replays the pending inputs from the
  /// server's state and returns true.
  bool reconcile(const Entity& replica);
  /// For the server's time scale. If that changes, replays the pending inputs and returns true.
  bool set_step_seconds(double seconds);

 private:
  using State = std::vector<PropertyValue>;
  struct Pending {
    TickInput input;
    State outcome;
  };

  void step(std::string_view input) {
    if (tick_seconds_ > 0) controls_.step(*copy_, input, tick_seconds_);
  }
  void replay();
  void save(const Entity& entity, State& state) const;
  void load(const State& state);
  bool adopt(const Entity& replica);

  const detail::RawControls& controls_;
  double tick_seconds_;
  EntityManager copies_;
  Entity* copy_;
  std::uint64_t acknowledged_;
  State acknowledged_state_;
  std::deque<Pending> pending_;
};

}  // namespace tandem::motion
