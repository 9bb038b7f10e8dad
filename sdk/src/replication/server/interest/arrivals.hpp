#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace tandem::replication {

/// The slots that wait to come into one client's view, nearest first. Each is evaluated again when its turn comes, so
/// nothing needs to be taken out before that.
class Arrivals {
 public:
  bool empty() const { return queue_.empty(); }
  std::size_t size() const { return queue_.size(); }

  /// `distance` is a share of a watch's radius. Only its ring counts, so that clients on one spot take entities in the
  /// same order and can share their encodings.
  void add(std::uint32_t slot, float distance) {
    const auto ring = static_cast<std::uint64_t>(std::min(distance, 1.0F) * rings);
    queue_.push_back(ring << 32 | slot);
    std::ranges::push_heap(queue_, std::greater{});
  }

  std::uint32_t take() {
    std::ranges::pop_heap(queue_, std::greater{});
    const auto slot = static_cast<std::uint32_t>(queue_.back());
    queue_.pop_back();
    if (queue_.empty()) queue_.shrink_to_fit();
    return slot;
  }

 private:
  static constexpr float rings = 5;

  std::vector<std::uint64_t> queue_;
};

}  // namespace tandem::replication
