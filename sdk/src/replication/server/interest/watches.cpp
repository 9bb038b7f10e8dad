#include "replication/server/interest/watches.hpp"

#include <tandem/detail/pose.hpp>

namespace tandem::replication {

using detail::Access;

class Watches::Closest {
 public:
  void consider(const Watcher& watcher, const Point& anchor) {
    const double squared = squared_distance(watcher.centre, anchor);
    if (!(squared < squared_)) return;
    squared_ = squared;
    radius_ = watcher.radius;
  }
  bool is_within(double range) const { return squared_ <= range * range; }
  Distance distance() const {
    const auto absolute = static_cast<float>(std::sqrt(squared_));
    return radius_ != 0 ? Distance{absolute, absolute / radius_} : Distance{};
  }

 private:
  double squared_ = std::numeric_limits<double>::infinity();
  float radius_ = 0;
};

void Watches::locate_by(std::vector<PropertyId> properties, Kind first_kind, Axes axes) {
  position_kind_ = first_kind;
  position_ = std::move(properties);
  axes_ = axes;
  grids_.clear();
  for (auto& [id, watch] : watches_) {
    watch.grid = nullptr;
    watch.centre = nowhere;
    unsettle(watch);
  }
}

Watches::Watch& Watches::add(std::uint32_t client, float radius) {
  const WatchId id(++last_id_);
  Watch& watch = watches_[id] = {{.client = client, .radius = radius}, id};
  unsettle(watch);
  return watch;
}

Watches::Watch* Watches::find(WatchId id) {
  const auto found = watches_.find(id);
  return found != watches_.end() ? &found->second : nullptr;
}

void Watches::remove(Watch& watch) {
  if (watch.grid != nullptr) watch.grid->set_centre(watch, nowhere);
  stop_following(watch);
  watches_.erase(WatchId(watch.id));
  may_have_idle_grids_ = true;
}

void Watches::move(Watch& watch, const Point& target) {
  if (watch.follows != none || watch.target != target) unsettle(watch);
  stop_following(watch);
  watch.target = target;
}

void Watches::follow(Watch& watch, std::uint32_t slot) {
  watch.follows = slot;
  followers_.emplace(slot, &watch);
  followed_.insert(slot);
}

void Watches::stop_following(Watch& watch) {
  const std::uint32_t slot = std::exchange(watch.follows, none);
  if (slot == none) return;
  const auto [first, last] = followers_.equal_range(slot);
  followers_.erase(std::find_if(first, last, [&](const auto& follower) { return follower.second == &watch; }));
  if (!followers_.contains(slot)) followed_.erase(slot);
}

void Watches::unsettle(Watch& watch) {
  if (!std::exchange(watch.is_unsettled, true)) unsettled_.push_back(watch.id);
}

Point Watches::flatten(Point point) const {
  return axes_ == Axes::xyz ? point : Point{point[0], point[axes_ == Axes::xy ? 1 : 2], 0};
}

Point Watches::unflatten(Point point) const { return axes_ == Axes::xz ? Point{point[0], 0, point[1]} : point; }

Point Watches::position_of(const Entity& entity) const {
  const detail::Layout& layout = Access::layout(entity);
  const detail::Cell& cell = layout.cell(position_[0]);
  Point point{};
  if (position_kind_ == Kind::vec3 && cell.read_stamp == detail::stamp_of(position_[0])) {
    const auto& at = *reinterpret_cast<const Vec3*>(Access::values(entity) + cell.offset);
    return flatten({at.x, at.y, at.z});
  }
  std::size_t axis = 0;
  for (const PropertyId id : position_) {
    const detail::Column* column = layout.find(id);
    if (column == nullptr) return nowhere;
    visit_fixed(column->kind, [&]<class Stored>(Stored) {
      const auto& value = Access::value<Stored>(entity, *column);
      if constexpr (std::is_arithmetic_v<Stored>) point[axis++] = static_cast<double>(value);
      if constexpr (std::same_as<Stored, Vec2>) point = {value.x, value.y, 0};
      if constexpr (std::same_as<Stored, Vec3> || std::same_as<Stored, DVec3>) point = {value.x, value.y, value.z};
    });
  }
  // Two coordinates lie in the chosen plane, whichever that is.
  return position_kind_ == Kind::vec2 || position_.size() == 2 ? point : flatten(point);
}

Point Watches::place_of(std::uint32_t slot, const Entity& entity) const {
  if (hierarchy_.parent_of(slot) == none || entity.schema().attachment()->position->id != position_[0])
    return position_of(entity);
  const std::optional<detail::Pose> pose = detail::world_pose(entity);
  if (!pose) return nowhere;
  const Point point{pose->position.x, pose->position.y, pose->position.z};
  return position_kind_ == Kind::vec2 ? point : flatten(point);
}

Grid& Watches::grid_for(float radius) {
  for (Grid& grid : grids_) {
    if (grid.serves(radius)) return grid;
  }
  // Classes of radius are reckoned from the first, so that a game with one radius gets a grid that fits it.
  float least = grids_.empty() ? radius : grids_.front().least_radius();
  while (least > radius) least /= 4;
  while (4 * least <= radius) least *= 4;
  Grid& grid = grids_.emplace_back(least, axes_ != Axes::xyz);
  history_.alive().for_each([&](std::uint32_t slot) { grid.set_anchor(slot, place_of(slot, history_.entity(slot))); });
  return grid;
}

// Nearly every move is too short to matter, and this is all that it costs.
void Watches::find_strays(const ChangeSet& changes, std::size_t begin, std::size_t end) {
  constexpr std::size_t lead = 16;
  for (std::size_t i = begin; i < end; ++i) {
    if (i + 2 * lead < end) {
      prefetch(&changes[i + 2 * lead].entity(), sizeof(Entity));
      prefetch(Access::values(changes[i + lead].entity()));
      grids_.front().warm(changes[i + lead].slot());
    }
    const std::uint32_t slot = changes[i].slot();
    bool may_stray = hierarchy_.parent_of(slot) != none || hierarchy_.has_riders(slot);
    const Point position = position_of(changes[i].entity());
    for (const Grid& grid : grids_) may_stray |= grid.strays(grid.anchor(slot), position);
    may_stray_[i] = may_stray ? 1 : 0;
  }
}

void Watches::move_entities(const ChangeSet& changes, const ParallelFor& parallel_for) {
  if (!grids_.empty()) {
    recycle(may_stray_);
    may_stray_.resize(changes.size());
    parallel_for(changes.size(), [&](std::size_t begin, std::size_t end) { find_strays(changes, begin, end); });
  }
  const auto unsettle_followers = [&](std::uint32_t slot) {
    if (!followed_.contains(slot)) return;
    const auto [first, last] = followers_.equal_range(slot);
    std::for_each(first, last, [&](const auto& follower) { unsettle(*follower.second); });
  };
  for (Grid& grid : grids_) {
    const auto follow_move = [&](std::uint32_t slot, const Entity& entity) {
      const Point position = place_of(slot, entity);
      if (!grid.strays(grid.anchor(slot), position)) return;
      moves_.push_back({&grid, slot, grid.anchor(slot), position});
      grid.set_anchor(slot, position);
      unsettle_followers(slot);
    };
    for (std::size_t i = 0; i < changes.size(); ++i) {
      if (may_stray_[i] == 0) continue;
      const Change& change = changes[i];
      if (change.created() && change.destroyed()) continue;
      follow_move(change.slot(), change.entity());
      hierarchy_.for_riders_of(change.slot(), [&](std::uint32_t rider) { follow_move(rider, history_.entity(rider)); });
    }
  }
  for (const std::uint32_t active : history_.destroyed()) unsettle_followers(history_.active(active).slot);
}

void Watches::find_sweeps() {
  for (const WatchId id : unsettled_) {
    Watch* const watch = find(id);
    if (watch == nullptr) continue;
    watch->is_unsettled = false;
    if (watch->grid == nullptr) {
      watch->grid = &grid_for(watch->radius);
      watch->range = watch->grid->range_for(watch->radius);
    }
    const Grid& grid = *watch->grid;
    if (const std::uint32_t slot = watch->follows; slot != none) {
      // The entity's anchor is within the slack of it already, so the watch keeps to that exactly.
      if (is_somewhere(grid.anchor(slot))) watch->target = unflatten(grid.anchor(slot));
      if (!history_.alive().contains(slot) || history_.is_destroyed(slot)) stop_following(*watch);
      if (flatten(watch->target) == watch->centre || !is_somewhere(watch->target)) continue;
    } else if (!grid.strays(watch->centre, flatten(watch->target))) {
      continue;
    }
    Watcher moved = *watch;
    moved.centre = flatten(watch->target);
    sweeps_.emplace_back(watch, Sweep{&grid, *watch, moved, grid.count_around(moved, *watch)});
  }
  recycle(unsettled_);
}

void Watches::move_watches() {
  for (const auto& [watch, sweep] : sweeps_) watch->grid->set_centre(*watch, sweep.to.centre);
  // Entities that set off together stray together, so these lists fill in waves.
  recycle(moves_, std::max<std::size_t>(2 * history_.active_count(), 1024));
  recycle(sweeps_, 2 * watches_.size());
  if (!std::exchange(may_have_idle_grids_, false) || grids_.size() == 1) return;
  // The last one stays, as the next client to join would only have it built again.
  grids_.remove_if([&](const Grid& grid) {
    return !watches_.empty() &&
           std::ranges::none_of(watches_, [&](const auto& watch) { return watch.second.grid == &grid; });
  });
}

bool Watches::any_of_many_covers(std::uint32_t client, std::uint32_t slot) const {
  return std::ranges::any_of(grids_, [&](const Grid& grid) {
    const Point anchor = grid.anchor(slot);
    return std::ranges::any_of(grid.watchers_around(anchor), [&](const Watcher* watcher) {
      return watcher->client == client && watcher->covers(anchor);
    });
  });
}

Watches::Distance Watches::closest(Group group, std::uint32_t slot) const {
  Closest found;
  if (group.size() > few) {
    // A closer watch would cover the entity too, unless it is smaller.
    found = closest_of_many(group.front()->client, slot);
    if (std::ranges::all_of(grids_,
                            [&](const Grid& grid) { return found.is_within(grid.range_for(grid.least_radius())); }))
      return found.distance();
  }
  for (const Watch* watch : group) {
    if (watch->grid != nullptr) found.consider(*watch, watch->grid->anchor(slot));
  }
  return found.distance();
}

Watches::Distance Watches::closest_around(Group group, std::uint32_t slot) const {
  return group.size() > few ? closest_of_many(group.front()->client, slot).distance() : closest(group, slot);
}

Watches::Closest Watches::closest_of_many(std::uint32_t client, std::uint32_t slot) const {
  Closest found;
  for (const Grid& grid : grids_) {
    for (const Watcher* watcher : grid.watchers_around(grid.anchor(slot))) {
      if (watcher->client == client) found.consider(*watcher, grid.anchor(slot));
    }
  }
  return found;
}

void Watches::forget_destroyed() {
  for (Grid& grid : grids_) {
    for (const std::uint32_t active : history_.destroyed()) grid.set_anchor(history_.active(active).slot, nowhere);
  }
}

}  // namespace tandem::replication
