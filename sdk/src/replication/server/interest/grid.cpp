#include "replication/server/interest/grid.hpp"

#include <algorithm>
#include <utility>

namespace tandem::replication {

Grid::Coordinates Grid::cell_of(const Point& point, double offset) const {
  // Zero lies in the middle of a cell, so that a flat world fills one layer.
  Coordinates cell{};
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    cell[axis] =
        static_cast<std::int64_t>(std::floor(std::clamp((point[axis] + offset) / cell_size_ + 0.5, -1e15, 1e15)));
  }
  if (anchors_.is_flat()) cell[2] = 0;
  return cell;
}

Grid::Cell& Grid::open(std::uint64_t key) {
  if (const auto cell = cells_.find(key); cell != cells_.end()) return cell->second;
  if (spare_cells_.empty()) return cells_[key];
  spare_cells_.back().key() = key;
  Cell& cell = cells_.insert(std::move(spare_cells_.back())).position->second;
  spare_cells_.pop_back();
  return cell;
}

void Grid::close_if_empty(Cells::iterator cell) {
  constexpr std::size_t most_spares = 1024;
  if (!cell->second.slots.empty() || !cell->second.watchers.empty()) return;
  Cells::node_type node = cells_.extract(cell);
  if (spare_cells_.size() < most_spares) spare_cells_.push_back(std::move(node));
}

void Grid::set_anchor(std::uint32_t slot, const Point& anchor) {
  if (slot >= index_in_cell_.size()) {
    grow(index_in_cell_, slot + std::size_t{1});
    anchors_.extend(index_in_cell_.size());
  }
  const Point old = anchors_[slot];
  std::uint32_t& index = index_in_cell_[slot];
  anchors_.set(slot, is_somewhere(anchor) ? anchor : nowhere);
  if (is_somewhere(old)) {
    const std::uint64_t key = key_of(cell_of(old, 0));
    if (is_somewhere(anchor) && key == key_of(cell_of(anchor, 0))) return;
    const auto cell = cells_.find(key);
    std::vector<std::uint32_t>& slots = cell->second.slots;
    index_in_cell_[slots.back()] = index;
    slots[index] = slots.back();
    slots.pop_back();
    close_if_empty(cell);
  }
  if (!is_somewhere(anchor)) return;
  std::vector<std::uint32_t>& slots = open(key_of(cell_of(anchor, 0))).slots;
  index = static_cast<std::uint32_t>(slots.size());
  grow(slots, slots.size() + 1);
  slots.back() = slot;
}

void Grid::set_centre(Watcher& watcher, const Point& centre) {
  const Box old = box_of(watcher);
  watcher.centre = is_somewhere(centre) ? centre : nowhere;
  const Box box = box_of(watcher);
  if (box == old) return;
  old.for_keys_outside(box, [&](std::uint64_t key) {
    const auto cell = cells_.find(key);
    std::vector<const Watcher*>& watchers = cell->second.watchers;
    watchers.erase(std::ranges::find(watchers, &watcher));
    close_if_empty(cell);
  });
  box.for_keys_outside(old, [&](std::uint64_t key) { open(key).watchers.push_back(&watcher); });
}

}  // namespace tandem::replication
