#include "replication/server/itemizer.hpp"

#include <functional>

#include "model/access.hpp"
#include "wire/predictor.hpp"

namespace tandem::replication {
namespace {

template <class Name>
std::vector<ByteCount> ranked(const std::vector<double>& bytes, Name name_of) {
  std::vector<ByteCount> counts;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    if (bytes[index] > 0) counts.push_back({name_of(index), static_cast<std::uint64_t>(std::llround(bytes[index]))});
  }
  std::ranges::stable_sort(counts, std::greater{}, &ByteCount::bytes);
  return counts;
}

}  // namespace

void Itemizer::add(const Entity& entity, std::uint32_t property, double bytes) {
  properties_.resize(catalog_.size().properties);
  types_.resize(catalog_.size().types);
  properties_[property] += bytes;
  types_[detail::Access::layout(entity).family.type->index] += bytes;
}

void Itemizer::add(const Entity& entity, const wire::Delta& delta, const wire::Codebook& book) {
  for (std::uint32_t property = property_of_word_.empty() ? 0 : property_of_word_.back() + 1;
       property_of_word_.size() < catalog_.words(); ++property) {
    property_of_word_.insert(property_of_word_.end(), wire::words_in(catalog_[property].type.kind), property);
  }
  wire::Predictor predictor(book);
  predictor.for_each_word(delta, [&](const wire::WordInfo& column, std::size_t i) {
    const wire::Code& code = *book.codes()[predictor.codes[i]];
    const wire::Token token = wire::Token::of(predictor.changes[i], predictor.expected[i]);
    add(entity, property_of_word_[column.word], wire::Code::cost_in_bits(code.weights(), token.symbol) / 8);
  });
}

std::vector<ByteCount> Itemizer::by_property() const {
  return ranked(properties_, [&](std::size_t property) { return catalog_[property].name; });
}

std::vector<ByteCount> Itemizer::by_type() const {
  return ranked(types_, [&](std::size_t type) { return catalog_.type_name(type); });
}

}  // namespace tandem::replication
