#pragma once

#include <array>
#include <span>

#include "wire/bits.hpp"
#include "wire/codebook.hpp"
#include "wire/tuple.hpp"

namespace tandem::wire {

/// One bit for each index of a page.
using IndexMask = std::uint64_t;
constexpr unsigned page_size = 64;

// std::popcount is a library call unless the build targets a newer processor.
constexpr std::uint32_t count_of(IndexMask indexes) {
  if (indexes + 1 <= 1) return indexes & page_size;
  indexes -= indexes >> 1 & 0x5555555555555555;
  indexes = (indexes & 0x3333333333333333) + (indexes >> 2 & 0x3333333333333333);
  return static_cast<std::uint32_t>(((indexes + (indexes >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

/// The indexes of a page that share one baseline.
struct BaselineGroup {
  IndexMask indexes;
  Baseline baseline;
  bool operator==(const BaselineGroup&) const = default;
};

/// The indexes of an earlier chunk of a page. What moved then mostly moves now, and what rested still rests, so a
/// chunk may list only the indexes that differ.
struct Reference {
  Tick tick = 0;
  IndexMask indexes = 0;
  bool operator==(const Reference&) const = default;
};
/// Those that a client keeps of one page, by tick.
using References = std::array<Reference, history_ticks>;

/// Which indexes a chunk has, and their baselines.
class ChunkHeader {
 public:
  /// `groups` are not empty and do not overlap. `acknowledged` is one that the client has, if any.
  ChunkHeader(std::uint32_t page, std::span<const BaselineGroup> groups, bool is_reference, Reference acknowledged);
  /// Reads as far as the page.
  explicit ChunkHeader(BitReader& in);

  /// `now` is the tick of the chunk.
  void write(BitWriter& out, Tick now) const;
  /// False if it needs a reference that is gone.
  bool read_rest(BitReader& in, ChunkFormat format, Tick now, const References& references);

  std::uint32_t page() const { return page_; }
  IndexMask indexes() const { return indexes_; }
  /// In the order in which their tuples are coded.
  std::span<const BaselineGroup> groups() const { return {groups_.data(), count_}; }
  /// Whether the client is to keep its indexes. At most one chunk of a page says so in a tick.
  bool is_reference() const { return is_reference_; }

 private:
  void read_first_format(BitReader& in);
  void read_groups(BitReader& in, Baseline main);

  std::uint32_t page_;
  IndexMask indexes_ = 0;
  bool is_reference_ = false;
  Reference acknowledged_;
  std::size_t count_ = 0;
  // The main group, then those whose baselines are its own cut short, longest first, and then the others.
  std::array<BaselineGroup, page_size> groups_;
};

}  // namespace tandem::wire
