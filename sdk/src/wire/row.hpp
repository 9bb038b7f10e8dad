#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "model/reach.hpp"
#include "wire/codebook.hpp"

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
/// Both sides keep rows for this many ticks.
constexpr unsigned history_ticks = 32;

/// The two earlier rows that a row is predicted from.
struct Baseline {
  std::uint8_t age = 0;  ///< Ticks back to the newer row. Zero means that there is none: values are absolute.
  std::uint8_t gap = 0;  ///< Ticks further back to the older row. Zero means that there is none.

  /// One gap for each age keeps the distinct baselines few, so that clients share encodings.
  static constexpr unsigned usual_gap(unsigned age) { return std::min(age + 1, 4U); }
  bool operator==(const Baseline&) const = default;
};

/// How a word moved between the two rows of a baseline.
struct Motion {
  Word sign;    ///< All ones if downwards. Changes are mirrored by it, so both directions share a code.
  Word travel;  ///< How far it goes by now if it keeps its speed.
  unsigned context;

  Word mirror(Word change) const { return (change ^ sign) - sign; }
};

/// The integer arithmetic that the writer and the reader must do alike.
class Predictor {
 public:
  explicit Predictor(Baseline baseline)
      : ratio_(baseline.gap == 0 ? 0 : (std::uint64_t{baseline.age} << 16) / baseline.gap),
        first_context_(step_classes * (baseline.age == 0 ? 0 : std::min(width_of(baseline.age - 1U) + 1, 5U)) +
                       (baseline.gap == 0 ? step_classes - 1 : 0)) {}

  /// With no gap, `older` must equal `newer`.
  Motion motion(const Column& column, Word newer, Word older) const {
    auto step = static_cast<std::int32_t>(newer - older);
    if (column.period != 0) {
      if (step > column.period / 2) step -= column.period;
      if (step < -column.period / 2) step += column.period;
    }
    const auto sign = static_cast<Word>(step >> 31);
    const Word size = (static_cast<Word>(step) ^ sign) - sign;
    const auto odd = static_cast<float>(static_cast<std::int32_t>(2 * std::min(size, Word{1} << 16) + 1));
    const unsigned size_width = (std::bit_cast<std::uint32_t>(odd) >> 23) - 127;
    return {sign, static_cast<Word>((size * ratio_ + 0x8000) >> 16), first_context_ + size_width};
  }

 private:
  std::uint64_t ratio_;  // age / gap, with 16 fraction bits
  unsigned first_context_;
};

/// A row to write, with the rows of its baseline.
struct Delta {
  const std::vector<Column>* columns;
  const Word* now;
  const Word* newer;
  const Word* older;
  Reach reach;  ///< The reader's. Columns outside it are left out.
  Baseline baseline;

  /// Calls `visit(column, motion, mirrored change)`, from the last column to the first.
  template <class Visit>
  void for_each_change(const Predictor& predictor, Visit visit) const {
    const Column* const first = columns->data();
    for (std::size_t i = columns->size(); i-- > 0;) {
      if ((first[i].audience & reach) == 0) continue;
      const Motion motion = predictor.motion(first[i], newer[i], older[i]);
      visit(first[i], motion, motion.mirror(now[i] - newer[i]));
    }
  }
};

inline Token token_for(Word change, Word expected) {
  Token token = Token::of(change - expected);
  token.symbol = change == 0 ? Token::unchanged : token.symbol;
  return token;
}

}  // namespace tandem::wire
