#pragma once

#include <list>
#include <memory>

#include <tandem/interest.hpp>

#include "replication/server/interest/grid.hpp"
#include "replication/server/interest/hierarchy.hpp"
#include "replication/server/snapshot_history.hpp"

namespace tandem::replication {

/// Where entities and watches are, and which watches cover which entities.
class Watches {
 public:
  struct Watch : Watcher {
    WatchId id;
    float radius = 0;
    Point target = nowhere;        ///< Where it should be.
    std::uint32_t follows = none;  ///< A slot.
    Grid* grid = nullptr;          ///< Null until its first tick.
  };
  /// A client, and a slot that may have come into or gone out of its watches.
  using Crossing = std::function<void(std::uint32_t client, std::uint32_t slot)>;

  Watches(const SnapshotHistory& history, const Hierarchy& hierarchy) : history_(history), hierarchy_(hierarchy) {}

  /// `properties` are one vector, or two or three numbers. Watches forget what they covered.
  void locate_by(std::vector<PropertyId> properties, Kind first_kind, Axes axes);
  bool can_locate() const { return !position_.empty(); }

  Watch& add(std::uint32_t client, float radius);
  Watch* find(WatchId id);
  void remove(Watch& watch);
  void move(Watch& watch, const Point& target);
  /// Since the last update().
  bool has_moved() const { return has_moved_; }

  /// Follows the tick's moves. If `every_move`, it also reports pairs that stay covered when one of them is anchored
  /// anew.
  void update(const ChangeSet& changes, bool every_move, const Crossing& crossing);
  /// After the tick's destroyed entities have had their last look.
  void forget_destroyed();

  static bool covers(const Watch& watch, std::uint32_t slot) {
    return watch.grid != nullptr && watch.covers(watch.grid->anchor(slot));
  }
  template <class Visit>
  void for_clients_covering(std::uint32_t slot, Visit visit) const {
    for (const Grid& grid : grids_) {
      grid.for_watchers_around(grid.anchor(slot), [&](const Watcher& watcher) {
        if (watcher.covers(grid.anchor(slot))) visit(watcher.client);
      });
    }
  }

 private:
  /// To the grids' coordinates, in which a plane is always the first two.
  Point flatten(Point point) const;
  Point unflatten(Point point) const;
  Point position_of(const Entity& entity) const;
  /// As position_of(), but in the world for a rider too.
  Point place_of(std::uint32_t slot, const Entity& entity) const;
  Grid& grid_for(float radius);
  static void move_entity(Grid& grid, std::uint32_t slot, const Point& position, bool every_move,
                          const Crossing& crossing);
  void move_watch(Watch& watch, bool every_move, const Crossing& crossing);

  const SnapshotHistory& history_;
  const Hierarchy& hierarchy_;
  std::vector<PropertyId> position_;
  Kind position_kind_ = Kind::none;  // Of the first.
  Axes axes_ = Axes::xyz;
  std::list<Grid> grids_;                        // One for each class of radius in use.
  std::vector<std::unique_ptr<Watch>> watches_;  // By ID.
  std::uint64_t last_id_ = 0;
  bool has_moved_ = false;
  bool may_have_idle_grids_ = false;
};

}  // namespace tandem::replication
