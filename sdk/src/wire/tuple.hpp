#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <tandem/ids.hpp>

#include "model/audience_mask.hpp"

namespace tandem::wire {

/// Quantized numbers are 32-bit words, and all arithmetic on them wraps. A 64-bit number takes two.
using Word = std::uint32_t;

/// What one word of a tuple means.
struct WordInfo {
  static constexpr unsigned unit_fraction_bits = 8;

  std::uint32_t word;   ///< Its number among all the words of the schema, which picks its model.
  std::int32_t period;  ///< Of an angle, in steps; else 0.
  AudienceMask audience;
  /// For the last word of a quaternion with a precision, the steps in a length of 1, as a fixed-point number; else 0.
  std::uint32_t unit = 0;
};

/// Tuples stay well inside a packet.
constexpr std::size_t max_tuple_words = 128;
/// Both sides keep tuples for this many ticks.
constexpr unsigned history_ticks = 32;

/// The changing numbers of one entity. They have the same place in the snapshot of each tick.
struct Tuple {
  const std::vector<WordInfo>* columns;
  std::uint32_t offset;
  AudienceMask audience_mask;  ///< The reader's. Columns outside it are left out.
};

/// The snapshots up to the tick that is being coded.
struct Snapshots {
  using Ring = std::array<std::vector<Word>, history_ticks>;

  const Word* at(unsigned ticks_back) const { return (*ring)[(now - ticks_back) % history_ticks].data(); }

  const Ring* ring;
  Tick now;
};

/// The earlier ticks that a tuple is predicted from: a newest one, and up to three before that.
struct Baseline {
  static constexpr unsigned most_spans = 3;
  using Spans = std::array<std::uint8_t, most_spans>;
  /// The wider a span, the less rounding shows in the speed over it. The narrower, the sooner a turn does.
  static constexpr Spans usual_spans{1, 3, 7};

  /// How many spans it has.
  unsigned depth() const { return static_cast<unsigned>(most_spans - std::ranges::count(spans, 0)); }
  /// The nth span, or the widest if it has fewer.
  unsigned span(unsigned n) const { return *std::max_element(spans.begin(), spans.begin() + n + 1); }
  /// Ticks back to the oldest.
  unsigned reach() const { return age + span(most_spans - 1); }
  Baseline cut_to(unsigned depth) const {
    Baseline cut = *this;
    std::fill(cut.spans.begin() + depth, cut.spans.end(), 0);
    return cut;
  }
  bool operator==(const Baseline&) const = default;

  std::uint8_t age;  ///< Ticks back to the newest. Zero means that there is none: values are absolute.
  Spans spans;       ///< Ticks from there back to each older one, ascending, and then zeros.
};

}  // namespace tandem::wire
