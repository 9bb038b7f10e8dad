#include "wire/predictor.hpp"

namespace tandem::wire {
namespace {

constexpr unsigned is_product = 8;

// A kind of signal or feature, and the word that it is of.
void write_source(OutputArchive& out, unsigned kind, std::int8_t word) { out(word * 16 + static_cast<int>(kind)); }

std::pair<unsigned, std::int8_t> read_source(InputArchive& in) {
  std::int32_t number = 0;
  in(number);
  require(number >> 4 >= INT8_MIN && number >> 4 <= INT8_MAX, "a predictor reads a word that is too far away");
  return {number & 15, static_cast<std::int8_t>(number >> 4)};
}

Term read_term(InputArchive& in) {
  const auto [kind, word] = read_source(in);
  Term term{static_cast<Signal>(kind & ~is_product), word};
  require(term.signal <= Signal::value || (term.signal <= Signal::change && word < 0) ||
              (term.signal == Signal::unit_part && word == 0),
          "a predictor reads what is not known yet");
  if ((kind & is_product) != 0) term.times = read_source(in).second;
  in(term.weight);
  return term;
}

Feature read_feature(InputArchive& in) {
  const auto [kind, word] = read_source(in);
  const Feature feature{static_cast<Feature::Kind>(kind), word};
  require(feature.kind <= Feature::Kind::miss && (feature.kind == Feature::Kind::miss ? word < 0 : word == 0),
          "a predictor reads what is not known yet");
  return feature;
}

}  // namespace

void Predictor::write(OutputArchive& out) const {
  out.write_varint(terms.size());
  for (const Term& term : terms) {
    write_source(out, static_cast<unsigned>(term.signal) | (term.times ? is_product : 0), term.word);
    if (term.times) write_source(out, 0, *term.times);
    out(term.weight);
  }
  for (const Feature feature : {major_feature, minor_feature})
    write_source(out, static_cast<unsigned>(feature.kind), feature.word);
}

Predictor Predictor::read(InputArchive& in) {
  const std::uint64_t count = in.read_varint();
  require(count <= max_terms, "a predictor has too many terms");
  Predictor predictor;
  predictor.terms.resize(static_cast<std::size_t>(count));
  for (Term& term : predictor.terms) term = read_term(in);
  predictor.major_feature = read_feature(in);
  predictor.minor_feature = read_feature(in);
  return predictor;
}

}  // namespace tandem::wire
