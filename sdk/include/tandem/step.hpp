#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <tandem/entity.hpp>

namespace tandem {

/// One tick of the game, as code that the server and its clients share sees it. The server runs each tick once, on its
/// own entities. A client runs it many times over, on copies with the same ID, type and values but no subclass.
/// Pointers and references that it gives last until the step returns.
class Step {
 public:
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;

  /// The game's time in this tick.
  double seconds() const { return seconds_; }
  /// The server's tick that this step leads to.
  Tick tick() const { return tick_; }

  /// The entities to advance, by ID: on the server all of the Simulation's types, and on a client those that it
  /// predicts. Spawns and removals show in it from the next step on.
  virtual std::span<Entity* const> entities() = 0;
  /// Any entity, to read, or null. One of another type is rounded as clients get it, also on the server. One that a
  /// client does not predict is as new as the mirror.
  virtual const Entity* find(EntityId id) = 0;
  /// The same for all of a type. It looks at every entity, so in a large world keep their IDs instead.
  std::vector<const Entity*> find_all(std::string_view type);

  /// Creates an entity with its type's defaults. A client shows it at once, under a local ID until the server's
  /// arrives. `source` is the stepped entity that made it, by which the two are matched.
  virtual Entity& spawn(std::string_view type, Entity& source) = 0;
  /// Destroys a stepped entity when the step ends.
  void destroy(const Entity& entity) { doomed_.push_back(entity.id()); }
  /// As Entity::attach_to, for a parent that may not be stepped here.
  Status attach(Entity& rider, EntityId parent);

  /// Guards a sound or a flash. It is true when this happens to the entity for the first time, and false when a replay
  /// comes to it again, even a few ticks sooner or later. On the server it is always true.
  virtual bool once(std::string_view effect, const Entity& entity) = 0;

 protected:
  explicit Step(const EntityManager& world) : world_(world) {}
  virtual ~Step() = default;

  void begin(Tick tick, double seconds) {
    tick_ = tick;
    seconds_ = seconds;
    doomed_.clear();
  }
  std::span<const EntityId> doomed() const { return doomed_; }
  /// Puts the entity where a stepped one finds its parent.
  virtual void prepare_parent(EntityId /*parent*/) {}

 private:
  const EntityManager& world_;
  Tick tick_ = 0;
  double seconds_ = 0;
  std::vector<EntityId> doomed_;
};

}  // namespace tandem
