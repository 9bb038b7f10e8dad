#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "wire/malformed.hpp"

namespace tandem::wire {

/// What is known of a word of a tuple while a later word, or the word itself, is being coded.
enum class Signal : std::uint8_t {
  short_step,  ///< How far it went over each of the baseline's spans.
  step,
  long_step,
  value,      ///< At the baseline's newest tick.
  miss,       ///< How far it went beyond what was expected. Only of an earlier word.
  change,     ///< How far it went in all. Only of an earlier word.
  unit_part,  ///< The change that would give its quaternion a length of 1. Only of the word itself.
};

/// One part of the sum that predicts a word's change. Words are named by their distance from it in the schema.
struct Term {
  static constexpr unsigned fraction_bits = 20;
  static constexpr std::int32_t one = 1 << fraction_bits;

  Signal signal = Signal::step;
  std::int8_t word = 0;
  std::optional<std::int8_t> times;  ///< A word by whose step it is multiplied, as when a turn bends a path.
  std::int32_t weight = one;
};

/// Something that tells how far off a prediction will be, and so picks the code.
struct Feature {
  enum class Kind : std::uint8_t {
    none,
    step,
    expected,
    roughness,  ///< How much the speeds over the baseline's spans differ.
    fraction,   ///< What rounding took from the prediction.
    miss,       ///< Of an earlier word.
  };

  Kind kind = Kind::none;
  std::int8_t word = 0;
};

/// How one word is predicted. Until the server has learned better, it is expected to keep its speed.
/// TupleBatch does the arithmetic, in which any predictor is harmless.
struct Predictor {
  static constexpr std::size_t max_terms = 6;
  /// A code's context is the major feature's class, plus `major_classes` times the minor one's.
  static constexpr unsigned major_classes = 19;
  static constexpr unsigned minor_classes = 4;
  static constexpr unsigned contexts = major_classes * minor_classes;
  /// The context of a word whose baseline has no span.
  static constexpr unsigned unknown_speed = major_classes - 1;

  void write(OutputArchive& out) const;
  static Predictor read(InputArchive& in);

  std::vector<Term> terms{Term{}};
  Feature major_feature{Feature::Kind::step};
  Feature minor_feature;
};

}  // namespace tandem::wire
