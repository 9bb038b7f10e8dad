#pragma once

#include <array>
#include <vector>

#include <tandem/ids.hpp>

#include "wire/tuple.hpp"

namespace tandem::replication {

using wire::history_ticks;
using wire::Word;

/// The recent tuples of the entities that are changing, on either side. Each tick is one flat snapshot, in which a
/// tuple keeps its offset, so coding a tick reads five snapshots from end to end however deep the history is.
class TupleHistory {
 public:
  explicit TupleHistory(unsigned depth) : depth_(depth) {}

  Tick newest() const { return newest_; }
  Tick oldest() const { return oldest_; }
  /// The words in a snapshot.
  std::size_t width() const { return width_; }

  /// Adds snapshots up to `tick`, each a copy of the one before.
  void advance(Tick tick);
  /// Keeps at least this many snapshots from now on, up to history_ticks.
  void deepen(unsigned depth) { depth_ = std::clamp(depth, depth_, history_ticks); }

  /// Gives the offset of a tuple that exists in the snapshots from `since` on. It moves the snapshots.
  std::uint32_t allocate(std::size_t width, Tick since);
  void release(std::uint32_t tuple, std::size_t width);

  Word* snapshot(Tick tick) { return snapshots_[tick % history_ticks].data(); }
  const Word* snapshot(Tick tick) const { return snapshots_[tick % history_ticks].data(); }

  wire::Snapshots up_to(Tick tick) const { return {&snapshots_, tick}; }

 private:
  wire::Snapshots::Ring snapshots_;
  std::vector<std::vector<std::uint32_t>> free_tuples_;  // By width; each a heap, lowest first.
  std::size_t width_ = 0;
  std::size_t freed_since_trim_ = 0;
  Tick newest_ = 0;
  Tick oldest_ = 0;
  unsigned depth_;

  void trim();
};

}  // namespace tandem::replication
