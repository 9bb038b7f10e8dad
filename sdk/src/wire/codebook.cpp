#include "wire/codebook.hpp"

#include <utility>

namespace tandem::wire {
namespace {

// The symbols that save_code() lists. The escape takes the states that they leave.
unsigned listed_symbols(const Code::Weights& weights) {
  unsigned count = Token::escape;
  while (count > 0 && weights[count - 1] == 0) --count;
  return count;
}

void save_code(OutputArchive& out, const Code& code) {
  std::array<char, 3 * Token::symbols> buffer{};
  char* const end = buffer.data() + buffer.size() - BitWriter::spare_bytes;
  const unsigned count = listed_symbols(code.weights());
  BitWriter bits(end);
  for (unsigned symbol = count; symbol-- > 0;) bits.put_gamma(code.weights()[symbol] + 1U);
  bits.put(count << 1 | (code.extrapolates() ? 1 : 0), 8);
  const std::string_view bytes = bits.finish(end);
  out.write(bytes.data(), bytes.size());
}

Code load_code(InputArchive& in) {
  BitReader bits(in.rest());
  const bool extrapolates = bits.get(1) != 0;
  const std::uint64_t count = bits.get(7);
  require(count <= Token::escape, "a code table has too many symbols");
  Code::Weights weights{};
  weights[Token::escape] = Code::states;
  for (unsigned symbol = 0; symbol < count; ++symbol) {
    const std::uint32_t weight = bits.get_gamma() - 1;
    require(weight < weights[Token::escape], "a code table does not add up");
    weights[symbol] = static_cast<std::uint16_t>(weight);
    weights[Token::escape] -= weights[symbol];
  }
  in.take(bits.bytes_read());
  return {weights, extrapolates};
}

}  // namespace

Codebook::Codebook() : codes_(1, std::make_shared<const Code>(Code::initial())) { add_word(); }

void Codebook::add_word() {
  extrapolations_.resize(extrapolations_.size() + age_classes, ~0U);
  codes_.resize(extrapolations_.size() * step_classes, codes_[0]);
}

void Codebook::replace(std::uint32_t word, unsigned context, std::shared_ptr<const Code> code) {
  if (first_code(word) == 0) {
    require(codes_.size() <= max_words * contexts_per_word, "too many properties have code tables");
    first_codes_.resize(std::max<std::size_t>(first_codes_.size(), word + 1));
    first_codes_[word] = static_cast<std::uint32_t>(codes_.size());
    add_word();
  }
  const std::uint32_t number = first_code(word) + context;
  if (codes_[number] == codes_[0]) require(++learned_ <= max_codes, "there are too many code tables");
  const std::uint32_t bit = 1U << number % step_classes;
  extrapolations_[number / step_classes] =
      (extrapolations_[number / step_classes] & ~bit) | (code->extrapolates() ? bit : 0);
  codes_[number] = std::move(code);
}

void Codebook::save_changes(OutputArchive& out, const Codebook& older) const {
  std::uint64_t next = 0;
  for (std::uint32_t word = 0; word < first_codes_.size(); ++word) {
    const auto* mine = codes() + first_code(word);
    const auto* theirs = older.codes() + older.first_code(word);
    for (unsigned context = 0; first_code(word) != 0 && context < contexts_per_word; ++context) {
      if (mine[context] == theirs[context]) continue;
      const std::uint64_t after = std::uint64_t{word} * contexts_per_word + context + 1;
      out(after - std::exchange(next, after));
      save_code(out, *mine[context]);
    }
  }
  out.write_varint(0);
}

void Codebook::load_changes(InputArchive& in, std::uint32_t words_in_schema) {
  const std::uint64_t contexts = std::uint64_t{words_in_schema} * contexts_per_word;
  std::uint64_t next = 0;
  while (const std::uint64_t gap = in.read_varint()) {
    require(gap <= contexts - next, "a code table belongs to no property");
    next += gap;
    replace(static_cast<std::uint32_t>((next - 1) / contexts_per_word),
            static_cast<unsigned>((next - 1) % contexts_per_word), std::make_shared<const Code>(load_code(in)));
  }
}

unsigned Codebook::cost_in_bits(const Code::Weights& weights) {
  unsigned bits = 24;
  for (unsigned symbol = listed_symbols(weights); symbol-- > 0;) bits += gamma_width(weights[symbol] + 1U);
  return bits;
}

}  // namespace tandem::wire
