#pragma once

#include <cstring>
#include <string>
#include <vector>

#include <tandem/schema.hpp>

#include "model/audience_mask.hpp"
#include "model/precision.hpp"
#include "wire/malformed.hpp"
#include "wire/tuple.hpp"

namespace tandem::wire {

constexpr std::size_t max_value_words = 6;

/// 0 for a kind whose size varies.
constexpr unsigned words_in(Kind kind) { return static_cast<unsigned>(fixed_size(kind) + 3) / 4; }
/// Whether it is made of 64-bit numbers, each a low word and then a high one.
constexpr bool has_high_word(Kind kind) { return (fixed_size(kind) == 8 && kind != Kind::vec2) || kind == Kind::dvec3; }

/// How one of the server's properties travels.
struct Format {
  /// Visits the words of a stored value of the fixed-size kind `as`: this property's, its elements' or its keys'.
  template <class Visit>
  void for_each_word(Kind as, const void* stored, Visit visit) const {
    const auto part = [&](int index) {
      visit(static_cast<Word>(quantizer.quantize(static_cast<const float*>(stored)[index])));
    };
    if (as == Kind::int32 || as == Kind::uint32) {
      visit(*static_cast<const Word*>(stored));
    } else if (as == Kind::float32) {
      part(0);
    } else if (as >= Kind::vec2 && as <= Kind::quat) {
      part(0);
      part(1);
      if (as != Kind::vec2) part(2);
      if (as == Kind::quat) part(3);
    } else if (as == Kind::boolean) {
      visit(*static_cast<const bool*>(stored) ? 1 : 0);
    } else {
      for (std::size_t offset = 0; offset < fixed_size(as); offset += sizeof(std::uint64_t)) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, static_cast<const std::byte*>(stored) + offset, sizeof bits);
        if (is_real(as)) bits = static_cast<std::uint64_t>(quantizer.quantize(std::bit_cast<double>(bits)));
        // The high word is 0 for all that an int32 holds, so it stays put when a number crosses zero.
        visit(static_cast<Word>(bits));
        visit(static_cast<Word>((bits + 0x80000000) >> 32));
      }
    }
  }

  void quantize(Kind as, const void* stored, Word* words) const {
    for_each_word(as, stored, [&](Word word) { *words++ = word; });
  }

  template <class Stored>
  Stored dequantize(const Word* words) const {
    if constexpr (std::same_as<Stored, bool>) {
      return words[0] != 0;
    } else if constexpr (std::same_as<Stored, DVec3>) {
      return {dequantize<double>(words), dequantize<double>(words + 2), dequantize<double>(words + 4)};
    } else if constexpr (is_real(ValueTraits<Stored>::type.kind) && !std::same_as<Stored, double>) {
      return [&]<std::size_t... part>(std::index_sequence<part...>) {
        return Stored{quantizer.dequantize(static_cast<std::int32_t>(words[part]))...};
      }(std::make_index_sequence<words_in(ValueTraits<Stored>::type.kind)>());
    } else if constexpr (sizeof(Stored) == sizeof(Word)) {
      return static_cast<Stored>(words[0]);
    } else {
      const std::uint64_t bits = std::uint64_t{words[1] - (words[0] >> 31)} << 32 | words[0];
      if constexpr (std::same_as<Stored, double>) return quantizer.dequantize(static_cast<std::int64_t>(bits));
      return std::bit_cast<Stored>(bits);
    }
  }

  void append_columns(std::vector<WordInfo>& columns) const {
    for (unsigned i = 0; i < words_in(type.kind); ++i) {
      columns.push_back({first_word + i, i % 2 == 1 && has_high_word(type.kind) ? 0 : period, audience});
    }
    if (type.kind == Kind::quat) columns.back().unit = unit;
  }

  ValueType type;  ///< Of no kind for a property that no client gets.
  AudienceMask audience = 0;
  std::uint32_t first_word = 0;
  std::int32_t period = 0;
  std::uint32_t unit = 0;  ///< See WordInfo.
  detail::Quantizer quantizer;
  std::string name;
  PropertyOptions options;
};

}  // namespace tandem::wire
