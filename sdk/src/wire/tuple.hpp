#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/audience_mask.hpp"

namespace tandem::wire {

/// Quantized numbers are 32-bit words, and all arithmetic on them wraps. A 64-bit number takes two.
using Word = std::uint32_t;

/// What one word of a tuple means.
struct WordInfo {
  std::uint32_t word;   ///< Its number among all the words of the schema, which picks its codes.
  std::int32_t period;  ///< Of an angle, in steps; else 0.
  AudienceMask audience;
};

/// A tuple holds the changing numbers of one entity at one tick. Tuples stay well inside a packet.
constexpr std::size_t max_tuple_words = 128;
/// Tuples are read this many words at a time.
constexpr std::size_t tuple_slack = 8;
/// Both sides keep tuples for this many ticks.
constexpr unsigned history_ticks = 32;

/// The two earlier tuples that a tuple is predicted from.
struct Baseline {
  std::uint8_t age;  ///< Ticks back to the newer tuple. Zero means that there is none: values are absolute.
  std::uint8_t gap;  ///< Ticks further back to the older tuple. Zero means that there is none.

  /// One gap for each age keeps the distinct baselines few, so that clients share encodings.
  static constexpr unsigned usual_gap(unsigned age) { return std::min(age + 1, 4U); }
  bool operator==(const Baseline&) const = default;
};

/// A tuple, with the tuples of its baseline. Each must be followed by `tuple_slack` words that can be read.
/// The tuples of one tick lie in one snapshot, at the same offsets as in the snapshots of their baseline.
struct Delta {
  const std::vector<WordInfo>* columns;
  const Word* now;
  const Word* newer;
  const Word* older;           ///< With no gap, it equals `newer`.
  AudienceMask audience_mask;  ///< The reader's. Columns outside it are left out.
  Baseline baseline;
};

}  // namespace tandem::wire
