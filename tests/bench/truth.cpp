#include "truth.hpp"

#include <algorithm>
#include <cmath>

namespace bench {

void Truth::begin_tick() {
  ++tick_;
  changed_.clear();
  for (; !past_.empty() && past_.front().replaced_at + memory < tick_; ++forgotten_) past_.pop_front();
}

void Truth::replace(Index index, std::uint64_t state) {
  Record& record = entities_[index];
  if (record.state == state) return;
  if (record.state == 0) {
    ++alive_;
  } else {
    past_.push_back({record, tick_});
    record.previous = forgotten_ + past_.size();
  }
  record.state = state;
  if (state == 0)
    --alive_;
  else
    changed_.push_back(index);
}

bool Truth::recently_was(Index index, Fingerprint state) const {
  const Record* record = &entities_[index];
  while (record->state != state.value()) {
    if (record->previous <= forgotten_) return false;
    record = &past_[record->previous - forgotten_ - 1];
  }
  return true;
}

Grid::Grid(std::size_t capacity, double side, double cell)
    : cell_(cell),
      columns_(static_cast<int>(side / cell) + 1),
      places_(capacity),
      cells_(columns_ * columns_),
      homes_(capacity) {}

int Grid::column(double coordinate) const { return std::clamp(static_cast<int>(coordinate / cell_), 0, columns_ - 1); }

void Grid::put(Index index, Place place) {
  places_[index] = place;
  std::vector<Index>& cell = cell_at(place);
  if (homes_[index] == &cell) return;
  if (homes_[index]) std::erase(*homes_[index], index);
  cell.push_back(index);
  homes_[index] = &cell;
}

double Grid::distance(Index a, Index b) const {
  const double x = places_[a].x - places_[b].x;
  const double y = places_[a].y - places_[b].y;
  return std::sqrt(x * x + y * y);
}

std::vector<Index> Grid::within(Index centre, double radius) const {
  const Place place = places_[centre];
  std::vector<Index> found;
  for (int y = column(place.y - radius); y <= column(place.y + radius); ++y)
    for (int x = column(place.x - radius); x <= column(place.x + radius); ++x)
      for (const Index index : cells_[y * columns_ + x])
        if (distance(centre, index) <= radius) found.push_back(index);
  return found;
}

}  // namespace bench
