#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "replication/server/interest/point_table.hpp"

namespace tandem::replication {

/// A sphere in a grid, on behalf of one client.
struct Watcher {
  std::uint32_t client = 0;
  Point centre = nowhere;  ///< An anchor, like an entity's.
  double range = 0;
  float radius = 0;  ///< As the game gave it.

  bool covers(const Point& anchor) const { return squared_distance(centre, anchor) <= range * range; }
};

/// An unbounded grid of entities and watchers, for radii from `least_radius` to four times that.
///
/// It holds anchors, not positions: an anchor stays put until its owner strays more than `slack` from it. Range is
/// measured between anchors and is two slacks more than the radius, so whatever is within the radius is covered and
/// nothing four slacks beyond it is. That gives hysteresis, and nearly every move costs one comparison.
class Grid {
 public:
  /// In a `flat` one every third coordinate is 0.
  Grid(float least_radius, bool flat)
      : least_radius_(least_radius), slack_(0.024 * least_radius), cell_size_(1.5 * least_radius), anchors_(flat) {}

  bool serves(float radius) const { return least_radius_ <= radius && radius < 4 * least_radius_; }
  float least_radius() const { return least_radius_; }
  double range_for(float radius) const { return radius + 2 * slack_; }
  bool strays(const Point& anchor, const Point& position) const {
    return !(squared_distance(anchor, position) <= slack_ * slack_) && (is_somewhere(anchor) || is_somewhere(position));
  }

  Point anchor(std::uint32_t slot) const { return slot < index_in_cell_.size() ? anchors_[slot] : nowhere; }
  void warm(std::uint32_t slot) const {
    if (slot < index_in_cell_.size()) anchors_.warm(slot);
  }
  void set_anchor(std::uint32_t slot, const Point& anchor);
  /// The watcher must stay at its address until it is moved to `nowhere`.
  void set_centre(Watcher& watcher, const Point& centre);

  /// At least those that cover the point.
  std::span<const Watcher* const> watchers_around(const Point& point) const {
    const auto cell = is_somewhere(point) ? cells_.find(key_of(cell_of(point, 0))) : cells_.end();
    return cell != cells_.end() ? cell->second.watchers : std::span<const Watcher* const>();
  }

  /// Calls `visit(slot, anchor)` for at least the entities that either sphere covers.
  template <class Visit>
  void for_slots_around(const Watcher& one, const Watcher& other, Visit visit) const {
    for_cells_around(one, other, [&](const Cell& cell) {
      // In a large world each anchor is a miss, and these overlap more than the loop below would let them.
      for (const std::uint32_t slot : cell.slots) anchors_.warm(slot);
      for (const std::uint32_t slot : cell.slots) visit(slot, anchors_[slot]);
    });
  }
  /// How many that visits.
  std::size_t count_around(const Watcher& one, const Watcher& other = {}) const {
    std::size_t count = 0;
    for_cells_around(one, other, [&](const Cell& cell) { count += cell.slots.size(); });
    return count;
  }

 private:
  using Coordinates = std::array<std::int64_t, 3>;
  struct Cell {
    std::vector<std::uint32_t> slots;
    std::vector<const Watcher*> watchers;
  };
  using Cells = std::unordered_map<std::uint64_t, Cell>;

  Coordinates cell_of(const Point& point, double offset) const;
  // Cells two million apart share a key, which only adds candidates.
  static std::uint64_t key_of(const Coordinates& cell) {
    constexpr std::uint64_t mask = (1 << 21) - 1;
    return (cell[0] & mask) | (cell[1] & mask) << 21 | (cell[2] & mask) << 42;
  }

  /// The cells that a sphere reaches into.
  struct Box {
    Coordinates low{1, 1, 1}, high{};

    bool operator==(const Box&) const = default;
    bool contains(const Coordinates& cell) const {
      const auto spans = [&](std::size_t axis) { return low[axis] <= cell[axis] && cell[axis] <= high[axis]; };
      return spans(0) && spans(1) && spans(2);
    }
    template <class Visit>
    void for_keys_outside(const Box& other, Visit visit) const {
      for (std::int64_t z = low[2]; z <= high[2]; ++z) {
        for (std::int64_t y = low[1]; y <= high[1]; ++y) {
          for (std::int64_t x = low[0]; x <= high[0]; ++x) {
            if (!other.contains({x, y, z})) visit(key_of({x, y, z}));
          }
        }
      }
    }
  };
  Box box_of(const Watcher& watcher) const {
    if (!is_somewhere(watcher.centre)) return {};
    return {cell_of(watcher.centre, -watcher.range), cell_of(watcher.centre, watcher.range)};
  }

  template <class Visit>
  void for_cells_around(const Watcher& one, const Watcher& other, Visit visit) const {
    const auto visit_key = [&](std::uint64_t key) {
      if (const auto cell = cells_.find(key); cell != cells_.end()) visit(cell->second);
    };
    const Box box = box_of(one);
    box.for_keys_outside({}, visit_key);
    box_of(other).for_keys_outside(box, visit_key);
  }

  Cell& open(std::uint64_t key);
  void close_if_empty(Cells::iterator cell);

  float least_radius_;
  double slack_;
  double cell_size_;
  PointTable anchors_;
  std::vector<std::uint32_t> index_in_cell_;  // By slot.
  Cells cells_;
  std::vector<Cells::node_type> spare_cells_;  // So that roaming allocates nothing.
};

/// One watcher's move in one tick.
struct Sweep {
  const Grid* grid;
  Watcher from, to;
  std::size_t candidates;  ///< How many entities for_slots() looks at.

  /// About what share of the sphere it left behind, and what share is new.
  float share_lost() const { return is_somewhere(from.centre) ? share_gained() : 0; }
  float share_gained() const {
    const double share = std::sqrt(squared_distance(from.centre, to.centre)) / (1.5 * to.range);
    return share < 1 ? static_cast<float>(share) : 1;
  }

  /// Visits the entities that came into the sphere or left it, and if `with_covered`, those that stayed in it too.
  template <class Visit>
  void for_slots(bool with_covered, Visit visit) const {
    grid->for_slots_around(to, from, [&](std::uint32_t slot, const Point& anchor) {
      const bool covered = to.covers(anchor);
      if (covered != from.covers(anchor) || (with_covered && covered)) visit(slot);
    });
  }
};

}  // namespace tandem::replication
