#include "replication/history.hpp"

#include <functional>

namespace tandem::replication {
namespace {

void fit(std::vector<Word>& frame, std::size_t width) {
  width += wire::row_slack;
  if (frame.capacity() > 4 * width + 1024)
    frame = std::vector<Word>(frame.data(), frame.data() + std::min(width, frame.size()));
  if (frame.capacity() < width) frame.reserve(width + width / 8);
  frame.resize(width);
}

}  // namespace

void History::advance(Tick tick) {
  if (4 * freed_since_trim_ > width_) trim();
  const std::vector<Word>* last = &frames_[newest_ % history_ticks];
  for (Tick next = std::max(newest_ + 1, tick - std::min<Tick>(tick, history_ticks - 1)); next <= tick; ++next) {
    std::vector<Word>& frame = frames_[next % history_ticks];
    if (next >= oldest_ + depth_) {
      if (next == oldest_ + depth_) frame.swap(frames_[oldest_ % history_ticks]);
      oldest_ = next - depth_ + 1;
    }
    fit(frame, width_);
    if (&frame != last) std::copy_n(last->begin(), width_, frame.begin());
    last = &frame;
  }
  newest_ = std::max(newest_, tick);
}

std::uint32_t History::allocate(std::size_t width, Tick since) {
  if (width >= free_rows_.size()) free_rows_.resize(width + 1);
  std::vector<std::uint32_t>& free = free_rows_[width];
  auto row = static_cast<std::uint32_t>(width_);
  if (free.empty()) {
    width_ += width;
  } else {
    std::ranges::pop_heap(free, std::greater{});
    row = free.back();
    free.pop_back();
  }
  for (Tick tick = since; tick <= newest_; ++tick) fit(frames_[tick % history_ticks], width_);
  return row;
}

void History::release(std::uint32_t row, std::size_t width) {
  free_rows_[width].push_back(row);
  std::ranges::push_heap(free_rows_[width], std::greater{});
  freed_since_trim_ += width;
}

// Drops the free rows at the end, so that a burst of changes costs nothing once it is over.
void History::trim() {
  freed_since_trim_ = 0;
  for (std::vector<std::uint32_t>& free : free_rows_) std::ranges::sort(free);  // A sorted heap is still a heap.
  for (std::size_t before = 0; before != width_;) {
    before = width_;
    for (std::size_t width = 1; width < free_rows_.size(); ++width) {
      std::vector<std::uint32_t>& free = free_rows_[width];
      for (; !free.empty() && free.back() + width == width_; free.pop_back()) width_ -= width;
    }
  }
}

}  // namespace tandem::replication
