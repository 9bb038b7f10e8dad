#include "wire/flow.hpp"

#include <algorithm>
#include <functional>

#include "wire/malformed.hpp"

namespace tandem::wire {

std::size_t drop_front(std::string& buffer, std::size_t spent) {
  if (2 * spent < buffer.size()) return 0;
  const bool burst_is_over = buffer.capacity() > 4 * flow_window || buffer.capacity() > 8 * buffer.size() + 256;
  buffer.erase(0, spent);
  if (burst_is_over) buffer.shrink_to_fit();
  return spent;
}

void Coverage::add(Segment segment) {
  std::uint64_t start = segment.offset;
  std::uint64_t end = start + segment.size;
  auto next = islands_.upper_bound(start);
  if (next != islands_.begin() && std::prev(next)->second >= start) --next;
  for (; next != islands_.end() && next->first <= end; next = islands_.erase(next)) {
    start = std::min(start, next->first);
    end = std::max(end, next->second);
  }
  if (start <= whole_) {
    whole_ = std::max(whole_, end);
  } else {
    islands_.emplace(start, end);
  }
}

Segment Outflow::take(std::uint64_t most) {
  if (lost_.empty()) {
    const Segment taken{unsent_, std::min({most, end_ - unsent_, arrived() + flow_window - unsent_})};
    unsent_ += taken.size;
    return taken;
  }
  Segment& rest = lost_.back();
  const Segment taken{rest.offset, std::min(most, rest.size)};
  rest = {rest.offset + taken.size, rest.size - taken.size};
  if (rest.size == 0) lost_.pop_back();
  return taken;
}

void Outflow::delivered(Segment segment) {
  arrived_.add(segment);
  while (!lost_.empty() && lost_.back().offset < arrived()) {
    const Segment overtaken = lost_.back();
    lost_.pop_back();
    lost(overtaken);
  }
}

void Outflow::lost(Segment segment) {
  const std::uint64_t start = std::max(segment.offset, arrived());
  const std::uint64_t end = segment.offset + segment.size;
  if (start >= end) return;
  lost_.insert(std::ranges::upper_bound(lost_, start, std::greater{}, &Segment::offset), {start, end - start});
}

void Inflow::store(std::uint64_t offset, std::string_view bytes) {
  constexpr std::size_t max_islands = 4096;
  const std::uint64_t limit = stored_.whole() + flow_window;
  const std::uint64_t end = offset + bytes.size();
  require(offset <= limit && end <= limit && stored_.islands() < max_islands, "a segment runs too far ahead");
  if (end <= stored_.whole()) return;
  start_ += drop_front(buffer_, consumed_ - start_);
  buffer_.resize(std::max<std::size_t>(buffer_.size(), end - start_));
  const std::uint64_t fresh = std::max(offset, stored_.whole());
  bytes.copy(&buffer_[fresh - start_], bytes.size(), fresh - offset);
  stored_.add({offset, bytes.size()});
}

}  // namespace tandem::wire
