#pragma once

#include <list>
#include <map>
#include <span>

#include <tandem/interest.hpp>

#include "base/parallel_for.hpp"
#include "replication/server/interest/grid.hpp"
#include "replication/server/interest/hierarchy.hpp"
#include "replication/server/pacing_rules.hpp"

namespace tandem::replication {

/// Where entities and watches are, and which watches cover which entities.
class Watches {
 public:
  struct Watch : Watcher {
    WatchId id;
    Point target = nowhere;        ///< Where it should be.
    std::uint32_t follows = none;  ///< A slot.
    Grid* grid = nullptr;          ///< Null until its first tick.
    bool is_unsettled = false;     ///< The next update must look at it.
  };
  /// Those of one client.
  using Group = std::span<Watch* const>;
  using Distance = ClientInterest::Distance;

  Watches(const SnapshotHistory& history, const Hierarchy& hierarchy) : history_(history), hierarchy_(hierarchy) {}

  /// `properties` are one vector, or two or three numbers. Watches forget what they covered.
  void locate_by(std::vector<PropertyId> properties, Kind first_kind, Axes axes);
  bool can_locate() const { return !position_.empty(); }

  Watch& add(std::uint32_t client, float radius);
  Watch* find(WatchId id);
  void remove(Watch& watch);
  void move(Watch& watch, const Point& target);
  void follow(Watch& watch, std::uint32_t slot);
  /// Since the last update().
  bool has_moved() const { return !unsettled_.empty(); }

  /// Follows the tick's moves. First `swept(sweep)` is called for each watch that moves. Then `crossed(client, slot)`
  /// is called for each entity that came into or went out of a watch, as that was before. If `every_move`, it is also
  /// called for one that is anchored anew within a watch.
  template <class Swept, class Crossed>
  void update(const ChangeSet& changes, const ParallelFor& parallel_for, bool every_move, Swept swept,
              Crossed crossed) {
    move_entities(changes, parallel_for);
    find_sweeps();
    for (const auto& [watch, sweep] : sweeps_) swept(sweep);
    for (const Move& move : moves_) {
      const auto left = move.grid->watchers_around(move.from);
      const auto reached = move.grid->watchers_around(move.to);
      const bool is_one_cell = left.data() == reached.data();
      for (const Watcher* watcher : left.first(is_one_cell ? 0 : left.size())) {
        if (watcher->covers(move.from) && !watcher->covers(move.to)) crossed(watcher->client, move.slot);
      }
      for (const Watcher* watcher : reached) {
        const bool covered = watcher->covers(move.from);
        if (watcher->covers(move.to) ? every_move || !covered : is_one_cell && covered)
          crossed(watcher->client, move.slot);
      }
    }
    move_watches();
  }
  /// After the tick's destroyed entities have had their last look.
  void forget_destroyed();

  /// Up to this many watches of one client are quicker to go through than to look up in the grids.
  static constexpr std::size_t few = 8;
  bool any_covers(Group group, std::uint32_t slot) const {
    if (group.size() > few) return any_of_many_covers(group.front()->client, slot);
    return std::ranges::any_of(
        group, [&](const Watch* watch) { return watch->grid != nullptr && watch->covers(watch->grid->anchor(slot)); });
  }
  Distance closest(Group group, std::uint32_t slot) const;
  /// The same, but of many watches it may overlook those that do not cover the entity.
  Distance closest_around(Group group, std::uint32_t slot) const;

  template <class Visit>
  static void for_covered(const Watch& watch, Visit visit) {
    if (watch.grid == nullptr) return;
    watch.grid->for_slots_around(watch, {}, [&](std::uint32_t slot, const Point& anchor) {
      if (watch.covers(anchor)) visit(slot);
    });
  }
  template <class Visit>
  void for_clients_covering(std::uint32_t slot, Visit visit) const {
    for (const Grid& grid : grids_) {
      const Point anchor = grid.anchor(slot);
      for (const Watcher* watcher : grid.watchers_around(anchor)) {
        if (watcher->covers(anchor)) visit(watcher->client);
      }
    }
  }

 private:
  class Closest;
  /// An entity's new anchor.
  struct Move {
    const Grid* grid;
    std::uint32_t slot;
    Point from, to;
  };

  /// To the grids' coordinates, in which a plane is always the first two.
  Point flatten(Point point) const;
  Point unflatten(Point point) const;
  Point position_of(const Entity& entity) const;
  /// As position_of(), but in the world for a rider too.
  Point place_of(std::uint32_t slot, const Entity& entity) const;
  Grid& grid_for(float radius);
  void unsettle(Watch& watch);
  void stop_following(Watch& watch);
  void move_entities(const ChangeSet& changes, const ParallelFor& parallel_for);
  void find_strays(const ChangeSet& changes, std::size_t begin, std::size_t end);
  void find_sweeps();
  void move_watches();
  bool any_of_many_covers(std::uint32_t client, std::uint32_t slot) const;
  Closest closest_of_many(std::uint32_t client, std::uint32_t slot) const;

  const SnapshotHistory& history_;
  const Hierarchy& hierarchy_;
  std::vector<PropertyId> position_;
  Kind position_kind_ = Kind::none;  // Of the first.
  Axes axes_ = Axes::xyz;
  std::list<Grid> grids_;  // One for each class of radius in use.
  std::map<WatchId, Watch> watches_;
  std::uint64_t last_id_ = 0;
  std::multimap<std::uint32_t, Watch*> followers_;  // By slot,
  NumberSet followed_;                              // which is in here.
  std::vector<WatchId> unsettled_;
  std::vector<std::uint8_t> may_stray_;  // By change. Threads could not share a vector<bool>.
  std::vector<Move> moves_;
  std::vector<std::pair<Watch*, Sweep>> sweeps_;
  bool may_have_idle_grids_ = false;
};

}  // namespace tandem::replication
