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

  /// Adds frames up to `tick`, each a copy of the one before.
  void advance(Tick tick);
  /// Keeps at least this many frames from now on, up to history_ticks.
  void deepen(unsigned depth) { depth_ = std::clamp(depth, depth_, history_ticks); }

  /// Gives the offset of a row that exists in the frames from `since` on. It moves the frames.
  std::uint32_t allocate(std::size_t width, Tick since);
  void release(std::uint32_t row, std::size_t width);

  Word* frame(Tick tick) { return frames_[tick % history_ticks].data(); }
  const Word* frame(Tick tick) const { return frames_[tick % history_ticks].data(); }
  /// The row `age` ticks before `tick`; or zeros if `age` is 0, for absolute values.
  const Word* baseline(Tick tick, unsigned age, std::uint32_t row) const {
    static constexpr std::array<Word, wire::max_row_words + wire::row_slack> zeros{};
    return age == 0 ? zeros.data() : frame(tick - age) + row;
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
