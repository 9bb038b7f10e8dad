#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/hints.hpp"
#include "wire/bits.hpp"
#include "wire/malformed.hpp"

namespace tandem::wire {

// Arithmetic with no branches, which keeps the loops that use it vectorisable.
constexpr std::uint32_t mask_if(bool condition) { return -static_cast<std::uint32_t>(condition); }
constexpr std::uint32_t sign_of(std::uint32_t word) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(word) >> 31);
}
/// Negates `word` if `sign` is all ones.
constexpr std::uint32_t mirror(std::uint32_t word, std::uint32_t sign) { return (word ^ sign) - sign; }
constexpr std::uint32_t float_bits(std::uint32_t word) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<std::int32_t>(word)));
}

/// A number as an entropy-coded symbol and raw bits. Symbol 0 is "as in the baseline"; the others give the sign of
/// a residual and its magnitude, exactly up to 3 and then to half an octave.
struct Token {
  static constexpr unsigned unchanged = 0;
  static constexpr unsigned escape = 126;  ///< Stands for any symbol that a code has no room for.
  static constexpr unsigned symbols = 127;

  unsigned symbol;
  std::uint32_t magnitude;

  static Token of(std::uint32_t change, std::uint32_t expected) {
    const std::uint32_t residual = change - expected;
    const std::uint32_t magnitude = mirror(residual, sign_of(residual));
    // A float's exponent and first fraction bit are the half octave. Clearing a lower bit keeps it from rounding up.
    const unsigned half_octave = (float_bits(magnitude & ~(magnitude >> 8)) >> 22 & 511) - 254;
    const unsigned size = (half_octave & mask_if(magnitude != 0)) - mask_if(magnitude == 1);
    return {(2 * size - mask_if(static_cast<std::int32_t>(residual) <= 0)) & mask_if(change != 0), magnitude};
  }

  /// Undoes of().
  std::uint32_t change(std::uint32_t expected) const {
    return (mirror(magnitude, -(symbol & 1)) + expected) & mask_if(symbol != unchanged);
  }

  static constexpr unsigned raw_bits(unsigned symbol) { return symbol < 8 ? 0 : symbol / 4 - 1; }
  static constexpr std::uint32_t least_magnitude(unsigned symbol) {
    return symbol < 8 ? symbol / 2 : (2 | (symbol >> 1 & 1)) << raw_bits(symbol);
  }
};

/// How one kind of number is predicted and coded: a tabled ANS code. Unlike Huffman's it spends a small fraction
/// of a bit on a near-certain symbol, so a tuple needs no mask of changed properties and its loop has no branches.
class Code {
 public:
  static constexpr unsigned state_bits = 8;
  static constexpr unsigned states = 1 << state_bits;
  /// Each symbol's share of the states. They add up to `states`, and the escape has at least one.
  using Weights = std::array<std::uint16_t, Token::symbols>;

  Code(const Weights& weights, bool extrapolates);
  /// What both sides use until the server has learned better.
  static Code initial();

  static float cost_in_bits(const Weights& weights, unsigned symbol);

  const Weights& weights() const { return weights_; }
  /// Whether the number is expected to keep moving, rather than to hold still.
  bool extrapolates() const { return extrapolates_; }

  /// A writer's state runs from `states` up, a reader's from 0.
  void write(BitWriter& out, unsigned& state, Token token) const {
    const Encoding* encoding = &encodings_[token.symbol];
    std::uint64_t raw = token.magnitude & low_bits(encoding->raw_bits);
    unsigned raw_bits = encoding->raw_bits;
    if (encoding->shed == 0) [[unlikely]] {
      raw = raw << escaped_bits | token.symbol;
      raw_bits += escaped_bits;
      encoding = &encodings_[Token::escape];
    }
    const unsigned shed = (state + encoding->shed) >> 16;
    out.put(raw << shed | (state & low_bits(shed)), raw_bits + shed);
    state = next_states_[static_cast<std::ptrdiff_t>(state >> shed) + encoding->first];
  }

  Token read(BitReader& in, unsigned& state) const {
    const Decoding decoding = decodings_[state];
    std::uint64_t bits = in.peek();
    state = decoding.base + static_cast<unsigned>(bits & low_bits(decoding.state_bits));
    bits >>= decoding.state_bits;
    unsigned symbol = decoding.symbol;
    unsigned raw_bits = decoding.raw_bits;
    if (symbol == Token::escape) [[unlikely]] {
      symbol = static_cast<unsigned>(bits & low_bits(escaped_bits));
      require(symbol < Token::escape, "a delta has an unknown symbol");
      raw_bits = Token::raw_bits(symbol);
      bits >>= escaped_bits;
      in.skip(escaped_bits);
    }
    in.skip(decoding.state_bits + raw_bits);
    const std::uint32_t magnitude = least_magnitudes[symbol] + static_cast<std::uint32_t>(bits & low_bits(raw_bits));
    return {symbol, magnitude};
  }

 private:
  static constexpr unsigned escaped_bits = 7;
  static constexpr auto least_magnitudes = [] {
    std::array<std::uint32_t, Token::escape> table{};
    for (unsigned symbol = 0; symbol < table.size(); ++symbol) table[symbol] = Token::least_magnitude(symbol);
    return table;
  }();

  struct Encoding {
    std::uint32_t shed;  ///< Added to a state, its high half is the bits to shed. Zero if the symbol must be escaped.
    std::int16_t first;
    std::uint8_t raw_bits;
  };
  struct Decoding {
    std::uint8_t symbol, raw_bits, state_bits, base;
  };

  alignas(cache_line) std::array<Decoding, states> decodings_{};
  std::array<std::uint16_t, states> next_states_{};
  std::array<Encoding, Token::symbols> encodings_{};
  Weights weights_;
  bool extrapolates_;
};

}  // namespace tandem::wire
