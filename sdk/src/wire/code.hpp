#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "wire/bits.hpp"
#include "wire/malformed.hpp"

namespace tandem::wire {

/// A number as an entropy-coded symbol and raw bits. Symbol 0 is "as in the baseline"; the others give the sign of
/// a residual and its magnitude, exactly up to 3 and then to half an octave.
struct Token {
  static constexpr unsigned unchanged = 0;
  static constexpr unsigned escape = 126;  ///< Stands for any symbol that a code has no room for.
  static constexpr unsigned symbols = 127;

  unsigned symbol;
  std::uint32_t magnitude;

  static Token of(std::uint32_t residual) {
    const auto value = static_cast<std::int32_t>(residual);
    const std::uint32_t magnitude = value < 0 ? -residual : residual;
    // A double's exponent and first fraction bit are the half octave, and cost less than a bit scan.
    const auto half_octave = static_cast<unsigned>(std::bit_cast<std::uint64_t>(double(magnitude)) >> 51) - 2046;
    return {2 * (magnitude < 2 ? magnitude : half_octave) + static_cast<unsigned>(value <= 0), magnitude};
  }

  static constexpr unsigned raw_bits(unsigned symbol) { return symbol < 8 ? 0 : symbol / 4 - 1; }
  static constexpr std::uint32_t least_magnitude(unsigned symbol) {
    return symbol < 8 ? symbol / 2 : (2 | (symbol >> 1 & 1)) << raw_bits(symbol);
  }
};

/// How one kind of number is predicted and coded: a tabled ANS code. Unlike Huffman's it spends a small fraction
/// of a bit on a near-certain symbol, so a row needs no mask of changed properties and its loop has no branches.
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
  /// All ones when the number is expected to keep moving, zero when it is expected to hold still.
  std::uint32_t motion_mask() const { return motion_mask_; }

  void write(BitWriter& out, unsigned& state, Token token) const {
    const Encoding* encoding = &encodings_[token.symbol];
    std::uint64_t raw = token.magnitude & low_bits(encoding->raw_bits);
    unsigned raw_bits = encoding->raw_bits;
    if (encoding->threshold == 0) [[unlikely]] {
      raw = raw << escaped_bits | token.symbol;
      raw_bits += escaped_bits;
      encoding = &encodings_[Token::escape];
    }
    const unsigned wide = state + states;
    const unsigned shed = encoding->most_bits - static_cast<unsigned>(wide < encoding->threshold);
    out.put(raw << shed | (wide & low_bits(shed)), raw_bits + shed);
    state = next_states_[(wide >> shed) + encoding->first];
  }

  /// Gives the residual, and sets `changed` to all ones unless the symbol was Token::unchanged.
  std::uint32_t read(BitReader& in, unsigned& state, std::uint32_t& changed) const {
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
    const std::uint32_t negative = -(symbol & 1);
    changed = -static_cast<std::uint32_t>(symbol != Token::unchanged);
    return (magnitude ^ negative) - negative;
  }

 private:
  static constexpr unsigned escaped_bits = 7;
  static constexpr auto least_magnitudes = [] {
    std::array<std::uint32_t, Token::escape> table{};
    for (unsigned symbol = 0; symbol < table.size(); ++symbol) table[symbol] = Token::least_magnitude(symbol);
    return table;
  }();

  struct Encoding {
    std::uint16_t threshold;  ///< States below it shed one bit fewer. Zero when the symbol must be escaped.
    std::int16_t first;
    std::uint8_t most_bits;
    std::uint8_t raw_bits;
  };
  struct Decoding {
    std::uint8_t symbol, raw_bits, state_bits, base;
  };

  std::array<Decoding, states> decodings_{};
  std::uint32_t motion_mask_;
  std::array<Encoding, Token::symbols> encodings_{};
  std::array<std::uint8_t, states> next_states_{};
  Weights weights_;
};

}  // namespace tandem::wire
