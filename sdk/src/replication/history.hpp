#pragma once

#include <array>
#include <vector>

#include <tandem/ids.hpp>

#include "wire/row.hpp"

namespace tandem::replication {

using wire::history_ticks;
using wire::Word;

/// The recent rows of the entities that are changing, on either side. Each tick is one flat frame, in which a row
/// keeps its offset, so a tick's work reads three frames from end to end however deep the history is.
class History {
 public:
  explicit History(unsigned depth) : depth_(depth) {}

  Tick newest() const { return newest_; }
  Tick oldest() const { return oldest_; }
  /// The words in a frame.
  std::size_t width() const { return width_; }

  /// Adds frames up to `tick`, each a copy of the one before.
  void advance(Tick tick);
  /// Keeps at least this many frames from now on, up to history_ticks.
  void deepen(unsigned depth) { depth_ = std::clamp(depth, depth_, history_ticks); }

  /// Gives the offset of a row that exists in the frames from `since` on. It moves the frames.
  std::uint32_t allocate(std::size_t width, Tick since);
  void release(std::uint32_t row, std::size_t width);

  Word* frame(Tick tick) { return frames_[tick % history_ticks].data(); }
  const Word* frame(Tick tick) const { return frames_[tick % history_ticks].data(); }

  /// A tick's frame, with those of a baseline.
  struct Frames {
    Word* now;
    const Word* newer;
    const Word* older;
    std::uint32_t row_mask;  // Absolute values are told against one row of zeros.
    wire::Baseline baseline;

    wire::Delta delta(const std::vector<wire::Column>& columns, std::uint32_t row, Reach reach) const {
      return {&columns, now + row, newer + (row & row_mask), older + (row & row_mask), reach, baseline};
    }
  };
  Frames frames(Tick tick, wire::Baseline baseline) {
    static constexpr std::array<Word, wire::max_row_words + wire::row_slack> zeros{};
    if (baseline.age == 0) return {frame(tick), zeros.data(), zeros.data(), 0, baseline};
    return {frame(tick), frame(tick - baseline.age), frame(tick - baseline.age - baseline.gap), ~0U, baseline};
  }

 private:
  std::array<std::vector<Word>, history_ticks> frames_;
  std::vector<std::vector<std::uint32_t>> free_rows_;  // By width; each a heap, lowest first.
  std::size_t width_ = 0;
  std::size_t freed_since_trim_ = 0;
  Tick newest_ = 0;
  Tick oldest_ = 0;
  unsigned depth_;

  void trim();
};

}  // namespace tandem::replication
