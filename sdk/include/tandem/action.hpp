#pragma once

#include <vector>

#include <tandem/ids.hpp>
#include <tandem/key.hpp>

namespace tandem {

class Entity;

/// Names one run of an action. Never reused by its manager.
using ActionId = Id<struct ActionTag, std::uint64_t>;

struct Progress {
  static Progress running() { return {}; }
  /// A sequence hands the unused time to its next action.
  static Progress done(double unused_seconds = 0) { return {true, unused_seconds}; }

  bool finished = false;
  double unused_seconds = 0;
};

/// Behaviour that depends on one entity's properties and on no other action. Its functions may call anything.
class Action {
 public:
  Action() = default;
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  virtual ~Action() = default;

  /// It is refused on an entity that lacks one of these, and stopped if one is removed.
  virtual std::vector<PropertyId> needs() const { return {}; }
  /// Before the first update, and again each time it is repeated.
  virtual void start(Entity& /*entity*/) {}
  virtual Progress update(Entity& entity, double seconds) = 0;
  /// When it is ended before it is done, by stop_action or with its entity.
  virtual void stop(Entity& /*entity*/) {}
};

}  // namespace tandem
