#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <tandem/interpolation_source.hpp>

#include "base/event_handlers.hpp"

namespace tandem::motion {

/// Holds back spawns, removals and events until the moment of their tick is shown.
class Timeline {
 public:
  explicit Timeline(const Logger& logger) : handlers(logger) {}

  // What happens to one ID stays in order. A tick of 0 means at once.
  void add_spawn(const Entity& entity, Tick tick);
  /// Gives the copy that stands for the entity until `destroyed` has been told of it.
  const Entity& add_removal(const Entity& entity, Removal removal, Tick tick);
  void add_event(Tick tick, std::string_view name, const Row& values, EntityId subject);
  /// Makes all that waits due.
  void skip();
  /// Runs the callbacks of all that is due, in the order of its ticks.
  void show(const InterpolationSource& source);

  // For a prediction, which is ahead of all this. These run no callbacks.

  /// Counts the entity as spawned. False if it was already.
  bool skip_spawn(EntityId id);
  /// Counts it as removed.
  void hide(EntityId id) { hidden_.insert(id); }
  bool hides(EntityId id) const { return hidden_.contains(id); }
  bool unhide(EntityId id) { return hidden_.erase(id) != 0; }

  const Entity* find(EntityId id, const EntityManager& mirror) const;
  std::vector<const Entity*> entities(const EntityManager& mirror) const;

  Signal<const Entity&> created;
  Signal<const Entity&, Removal> destroyed;
  Signal<const Entity&> released;  ///< After `destroyed`: the copy is about to go.
  EventHandlers handlers;

 private:
  struct Pending {
    enum class Kind : std::uint8_t { spawn, removal, event };
    Kind kind;
    Tick tick;
    EntityId id;
    Removal removal = Removal::destroyed;
    std::string name;  ///< Of an event.
    Row values;
  };
  /// An entity whose spawn or removal has yet to be shown.
  struct Life {
    const Entity* entity = nullptr;
    bool has_spawned = false;
    Tick tick = 0;  ///< Of the later of the two.
    std::shared_ptr<const Entity> copy;
  };

  void run(const Pending& pending);

  std::list<Pending> pending_;
  std::list<Pending> due_;                     // What is left here when a callback throws runs in the next show().
  std::map<EntityId, std::list<Life>> lives_;  // The first is the one that is shown, or will be next.
  std::set<EntityId> hidden_;
};

}  // namespace tandem::motion
