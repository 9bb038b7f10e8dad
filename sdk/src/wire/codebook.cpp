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
  bits.put(count << 1 | (code.motion_mask() & 1), 8);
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

Codebook::Codebook() : unlearned_(std::make_shared<Codes>()) {
  unlearned_->fill(std::make_shared<const Code>(Code::initial()));
}

void Codebook::replace(std::uint32_t word, unsigned context, std::shared_ptr<const Code> code) {
  if (word >= words_.size()) words_.resize(word + 1, unlearned_);
  if (words_[word].use_count() > 1) words_[word] = std::make_shared<Codes>(*words_[word]);
  std::shared_ptr<const Code>& place = (*words_[word])[context];
  if (place == (*unlearned_)[context]) require(++learned_ <= max_learned, "there are too many code tables");
  place = std::move(code);
}

void Codebook::save_changes(OutputArchive& out, const Codebook& older) const {
  std::uint64_t next = 0;
  for (std::uint32_t word = 0; word < words_.size(); ++word) {
    const Codes& mine = codes(word);
    const Codes& theirs = older.codes(word);
    for (unsigned context = 0; &mine != &theirs && context < contexts_per_word; ++context) {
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
