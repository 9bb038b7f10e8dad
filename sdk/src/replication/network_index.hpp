#pragma once

// While an entity has something to send, it has a network index: a small number that stands for it in deltas. Indexes
// come in pages of 64, so that what a client has, is owed and was sent are bit masks, and most work is done once a
// page.

#include <bit>
#include <vector>

#include <tandem/ids.hpp>

#include "wire/chunk_header.hpp"

namespace tandem::replication {

using wire::count_of;
using wire::IndexMask;
using wire::page_size;

constexpr std::uint32_t none = ~0U;
/// A server sends no more deltas for an index of which nothing was acknowledged between two sweeps this far apart.
/// So a client may free an index that has been silent for four times as long.
constexpr Tick idle_binding_ticks = 128;
/// That does not hold for this many pages at the start of each space. Their indexes stay bound through any rest, and so
/// wake by a delta.
constexpr std::size_t lasting_pages = 2;

constexpr std::uint32_t page_of(std::uint32_t net_index) { return net_index / page_size; }
constexpr IndexMask bit_of(std::uint32_t net_index) { return IndexMask{1} << net_index % page_size; }

/// The lowest `count` of the indexes, or all if they are fewer.
constexpr IndexMask lowest(IndexMask indexes, std::size_t count) {
  IndexMask rest = count < page_size ? indexes : 0;
  for (; count > 0 && rest != 0; --count) rest &= rest - 1;
  return indexes & ~rest;
}

/// Calls `visit` with the number of each index of the page that is in the mask, lowest first.
template <class Visit>
void for_each_index(std::size_t page, IndexMask indexes, Visit visit) {
  for (; indexes != 0; indexes &= indexes - 1)
    visit(static_cast<std::uint32_t>(page * page_size + std::countr_zero(indexes)));
}

/// A mask for each page at each recent tick. One tick's masks lie together.
class MaskLog {
 public:
  IndexMask* operator[](Tick tick) { return masks_.data() + tick % wire::history_ticks * capacity_; }
  const IndexMask* operator[](Tick tick) const { return masks_.data() + tick % wire::history_ticks * capacity_; }

  /// Pages that are dropped must be empty.
  void resize(std::size_t pages) {
    if (pages <= capacity_ && 3 * pages > 2 * capacity_) return;
    MaskLog resized;
    resized.capacity_ = pages < 32 ? pages : pages + pages / 4;
    resized.masks_.resize(resized.capacity_ * wire::history_ticks);
    for (Tick tick = 0; tick < wire::history_ticks; ++tick) {
      std::copy_n((*this)[tick], std::min(pages, capacity_), resized[tick]);
    }
    *this = std::move(resized);
  }

  void erase(std::size_t page, IndexMask indexes) {
    for (Tick tick = 0; tick < wire::history_ticks; ++tick) (*this)[tick][page] &= ~indexes;
  }

 private:
  std::vector<IndexMask> masks_;
  std::size_t capacity_ = 0;
};

}  // namespace tandem::replication
