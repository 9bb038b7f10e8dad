#include "wire/code.hpp"

#include <cmath>
#include <numeric>

namespace tandem::wire {

Code::Code(const Weights& weights, bool extrapolates) : weights_(weights), extrapolates_(extrapolates) {
  require(std::accumulate(weights.begin(), weights.end(), 0U) == states && weights[Token::escape] > 0,
          "a code table does not add up");
  constexpr unsigned stride = 163;  // Odd, so it visits every state, and scatters each symbol's states evenly.
  unsigned state = 0;
  int first = 0;
  for (unsigned symbol = 0; symbol < Token::symbols; ++symbol) {
    const unsigned weight = weights[symbol];
    Encoding& encoding = encodings_[symbol];
    encoding.raw_bits = static_cast<std::uint8_t>(Token::raw_bits(symbol));
    if (weight == 0) continue;
    const unsigned most_bits = state_bits + 1 - width_of(weight);
    encoding.shed = (most_bits << 16) - (weight << most_bits);
    encoding.first = static_cast<std::int16_t>(first - static_cast<int>(weight));
    first += static_cast<int>(weight);
    for (unsigned i = 0; i < weight; ++i, state = (state + stride) % states) {
      decodings_[state].symbol = static_cast<std::uint8_t>(symbol);
    }
  }
  Weights ranks = weights;
  for (state = 0; state < states; ++state) {
    Decoding& decoding = decodings_[state];
    const unsigned rank = ranks[decoding.symbol]++;
    decoding.raw_bits = encodings_[decoding.symbol].raw_bits;
    decoding.state_bits = static_cast<std::uint8_t>(state_bits + 1 - width_of(rank));
    decoding.base = static_cast<std::uint8_t>((rank << decoding.state_bits) - states);
    next_states_[rank + encodings_[decoding.symbol].first] = static_cast<std::uint16_t>(states + state);
  }
}

Code Code::initial() {
  Weights weights{0, 16, 16, 16, 8, 8, 5, 5, 4, 4, 3, 3, 3, 3};
  std::fill(weights.begin() + 14, weights.begin() + 28, 2);
  std::fill(weights.begin() + 28, weights.begin() + 56, 1);
  weights[Token::escape] = 10;
  weights[Token::unchanged] = static_cast<std::uint16_t>(states - std::accumulate(weights.begin(), weights.end(), 0U));
  return {weights, true};
}

float Code::cost_in_bits(const Weights& weights, unsigned symbol) {
  const bool escaped = weights[symbol] == 0;
  const unsigned whole_bits = state_bits + Token::raw_bits(symbol) + (escaped ? escaped_bits : 0);
  return static_cast<float>(whole_bits) - std::log2(static_cast<float>(weights[escaped ? Token::escape : symbol]));
}

}  // namespace tandem::wire
