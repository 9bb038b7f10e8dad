#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/hints.hpp"
#include "model/reach.hpp"

namespace tandem::wire {

/// Quantized numbers are 32-bit words, and all arithmetic on them wraps. A 64-bit number takes two.
using Word = std::uint32_t;

/// What one word of a row means.
struct Column {
  std::uint32_t word;   ///< Its number among all the words of the schema, which picks its codes.
  std::int32_t period;  ///< Of an angle, in steps; else 0.
  Reach audience;
};

/// A row holds the changing numbers of one entity at one tick. Rows stay well inside a packet.
constexpr std::size_t max_row_words = 128;
/// Rows are read this many words at a time.
constexpr std::size_t row_slack = 8;
/// Both sides keep rows for this many ticks.
constexpr unsigned history_ticks = 32;

/// The two earlier rows that a row is predicted from.
struct Baseline {
  std::uint8_t age;  ///< Ticks back to the newer row. Zero means that there is none: values are absolute.
  std::uint8_t gap;  ///< Ticks further back to the older row. Zero means that there is none.

  /// One gap for each age keeps the distinct baselines few, so that clients share encodings.
  static constexpr unsigned usual_gap(unsigned age) { return std::min(age + 1, 4U); }
  bool operator==(const Baseline&) const = default;
};

/// A row, with the rows of its baseline. Each must be followed by `row_slack` words that can be read.
/// The rows of one tick lie in one frame, at the same offsets as in the frames of their baseline.
struct Delta {
  const std::vector<Column>* columns;
  Word* now;
  const Word* newer;
  const Word* older;  ///< With no gap, it equals `newer`.
  Reach reach;        ///< The reader's. Columns outside it are left out.
  Baseline baseline;

  void warm() const {
    prefetch(now);
    prefetch(newer);
    prefetch(older);
  }
};

}  // namespace tandem::wire
