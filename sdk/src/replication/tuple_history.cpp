#include "replication/tuple_history.hpp"

#include <functional>

namespace tandem::replication {
namespace {

void fit(std::vector<Word>& snapshot, std::size_t width) {
  if (snapshot.capacity() > 4 * width + 1024)
    snapshot = std::vector<Word>(snapshot.data(), snapshot.data() + std::min(width, snapshot.size()));
  if (snapshot.capacity() < width) snapshot.reserve(width + width / 8);
  snapshot.resize(width);
}

}  // namespace

void TupleHistory::advance(Tick tick) {
  if (4 * freed_since_trim_ > width_) trim();
  const std::vector<Word>* last = &snapshots_[newest_ % history_ticks];
  for (Tick next = std::max(newest_ + 1, tick - std::min<Tick>(tick, history_ticks - 1)); next <= tick; ++next) {
    std::vector<Word>& snapshot = snapshots_[next % history_ticks];
    if (next >= oldest_ + depth_) {
      if (next == oldest_ + depth_) snapshot.swap(snapshots_[oldest_ % history_ticks]);
      oldest_ = next - depth_ + 1;
    }
    fit(snapshot, width_);
    if (&snapshot != last) std::copy_n(last->begin(), width_, snapshot.begin());
    last = &snapshot;
  }
  newest_ = std::max(newest_, tick);
}

std::uint32_t TupleHistory::allocate(std::size_t width, Tick since) {
  if (width >= free_tuples_.size()) free_tuples_.resize(width + 1);
  std::vector<std::uint32_t>& free = free_tuples_[width];
  auto tuple = static_cast<std::uint32_t>(width_);
  if (free.empty()) {
    width_ += width;
  } else {
    std::ranges::pop_heap(free, std::greater{});
    tuple = free.back();
    free.pop_back();
  }
  for (Tick tick = since; tick <= newest_; ++tick) fit(snapshots_[tick % history_ticks], width_);
  return tuple;
}

void TupleHistory::release(std::uint32_t tuple, std::size_t width) {
  free_tuples_[width].push_back(tuple);
  std::ranges::push_heap(free_tuples_[width], std::greater{});
  freed_since_trim_ += width;
}

// Drops the free tuples at the end, so that a burst of changes costs nothing once it is over.
void TupleHistory::trim() {
  freed_since_trim_ = 0;
  for (std::vector<std::uint32_t>& free : free_tuples_) std::ranges::sort(free);  // A sorted heap is still a heap.
  for (std::size_t before = 0; before != width_;) {
    before = width_;
    for (std::size_t width = 1; width < free_tuples_.size(); ++width) {
      std::vector<std::uint32_t>& free = free_tuples_[width];
      for (; !free.empty() && free.back() + width == width_; free.pop_back()) width_ -= width;
    }
  }
}

}  // namespace tandem::replication
