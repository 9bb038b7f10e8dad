#include "replication/server/interest/watches.hpp"

#include <tandem/detail/pose.hpp>

namespace tandem::replication {

using detail::Access;

void Watches::locate_by(std::vector<PropertyId> properties, Kind first_kind, Axes axes) {
  position_kind_ = first_kind;
  position_ = std::move(properties);
  axes_ = axes;
  grids_.clear();
  for (const auto& watch : watches_) {
    watch->grid = nullptr;
    watch->centre = nowhere;
  }
}

Watches::Watch& Watches::add(std::uint32_t client, float radius) {
  return *watches_.emplace_back(std::make_unique<Watch>(Watch{{client}, WatchId(++last_id_), radius}));
}

Watches::Watch* Watches::find(WatchId id) {
  const auto found = std::ranges::lower_bound(watches_, id, {}, [](const auto& watch) { return watch->id; });
  return found != watches_.end() && (*found)->id == id ? found->get() : nullptr;
}

void Watches::remove(Watch& watch) {
  if (watch.grid != nullptr) watch.grid->set_centre(watch, nowhere);
  std::erase_if(watches_, [&](const auto& other) { return other.get() == &watch; });
  may_have_idle_grids_ = true;
}

void Watches::move(Watch& watch, const Point& target) {
  has_moved_ |= watch.follows != none || watch.target != target;
  watch.follows = none;
  watch.target = target;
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

void Watches::update(const ChangeSet& changes, bool every_move, const Crossing& crossing) {
  for (Grid& grid : grids_) {
    const auto follow = [&](std::uint32_t slot, const Entity& entity) {
      const Point position = place_of(slot, entity);
      if (grid.strays(grid.anchor(slot), position)) move_entity(grid, slot, position, every_move, crossing);
    };
    for (std::size_t i = 0; i < changes.size(); ++i) {
      constexpr std::size_t lead = 16;
      if (i + 2 * lead < changes.size()) {
        prefetch(&changes[i + 2 * lead].entity(), sizeof(Entity));
        prefetch(Access::values(changes[i + lead].entity()));
        grid.warm(changes[i + lead].slot());
      }
      const Change& change = changes[i];
      if (change.created() && change.destroyed()) continue;
      follow(change.slot(), change.entity());
      hierarchy_.for_riders_of(change.slot(), [&](std::uint32_t rider) { follow(rider, history_.entity(rider)); });
    }
  }
  for (const auto& watch : watches_) move_watch(*watch, every_move, crossing);
  has_moved_ = false;
  if (!std::exchange(may_have_idle_grids_, false)) return;
  // The last one stays, as the next client to join would only have it built again.
  grids_.remove_if([&](const Grid& grid) {
    return !watches_.empty() && std::ranges::none_of(watches_, [&](const auto& watch) { return watch->grid == &grid; });
  });
}

void Watches::move_entity(Grid& grid, std::uint32_t slot, const Point& position, bool every_move,
                          const Crossing& crossing) {
  const Point old = grid.anchor(slot);
  grid.set_anchor(slot, position);
  grid.for_watchers_around(old, [&](const Watcher& watcher) {
    if (watcher.covers(old) && !watcher.covers(position)) crossing(watcher.client, slot);
  });
  grid.for_watchers_around(position, [&](const Watcher& watcher) {
    if (watcher.covers(position) && (every_move || !watcher.covers(old))) crossing(watcher.client, slot);
  });
}

void Watches::move_watch(Watch& watch, bool every_move, const Crossing& crossing) {
  if (watch.grid == nullptr) {
    watch.grid = &grid_for(watch.radius);
    watch.range = watch.grid->range_for(watch.radius);
  }
  Grid& grid = *watch.grid;
  if (watch.follows != none) {
    // The entity's anchor is within the slack of it already, so the watch keeps to that exactly.
    if (is_somewhere(grid.anchor(watch.follows))) watch.target = unflatten(grid.anchor(watch.follows));
    if (!history_.alive().contains(watch.follows) || history_.is_destroyed(watch.follows)) watch.follows = none;
    if (flatten(watch.target) == watch.centre || !is_somewhere(watch.target)) return;
  } else if (!grid.strays(watch.centre, flatten(watch.target))) {
    return;
  }
  const Watcher old = watch;
  const Watcher moved{watch.client, flatten(watch.target), watch.range};
  const auto compare = [&](std::uint32_t slot, const Point& anchor) {
    const bool covered = moved.covers(anchor);
    if (covered != old.covers(anchor) || (every_move && covered)) crossing(watch.client, slot);
  };
  if (!grid.keeps_cells(watch, moved.centre)) grid.for_slots_around(old, compare);
  grid.set_centre(watch, moved.centre);
  grid.for_slots_around(watch, compare);
}

void Watches::forget_destroyed() {
  for (Grid& grid : grids_) {
    for (const std::uint32_t active : history_.destroyed()) grid.set_anchor(history_.active(active).slot, nowhere);
  }
}

}  // namespace tandem::replication
