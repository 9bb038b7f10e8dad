#include "replication/server/itemizer.hpp"

#include <functional>

#include "model/access.hpp"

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

std::size_t Itemizer::sample_size(std::size_t clients, std::size_t in_view) {
  constexpr std::size_t affordable_entities = 4000;  // About a millisecond, if all of them change.
  return std::min(clients, std::max<std::size_t>(clients * affordable_entities / std::max<std::size_t>(in_view, 1), 2));
}

void Itemizer::add(const Entity& entity, std::uint32_t property, double bytes) {
  properties_.resize(catalog_.size().properties);
  types_.resize(catalog_.size().types);
  properties_[property] += bytes * weight_;
  types_[detail::Access::layout(entity).family.type->index] += bytes * weight_;
}

void Itemizer::add(const wire::ChunkHeader& header, const wire::PageTuples& tuples, const wire::Snapshots& snapshots,
                   const wire::Codebook& book, const std::function<const Entity*(unsigned index)>& entity_at) {
  for (std::uint32_t property = property_of_word_.empty() ? 0 : property_of_word_.back() + 1;
       property_of_word_.size() < catalog_.words(); ++property) {
    property_of_word_.insert(property_of_word_.end(), wire::words_in(catalog_[property].type.kind), property);
  }
  const wire::Batches batches(header, tuples);
  for (const wire::BaselineGroup& group : batches.all()) {
    batch_.load(tuples, group, snapshots, book.format());
    batch_.predict_all(book);
    for (std::size_t column = 0; column < batch_.columns().size(); ++column) {
      wire::IndexMask rest = group.indexes;
      batch_.for_each_outcome(column, [&](unsigned context, unsigned holding, unsigned moving) {
        const wire::Code& code = *batch_.model(column, book).codes[context];
        add(*entity_at(std::countr_zero(rest)), property_of_word_[batch_.columns()[column].word],
            wire::Code::cost_in_bits(code.weights(), code.extrapolates() ? moving : holding) / 8);
        rest &= rest - 1;
      });
    }
  }
}

std::vector<ByteCount> Itemizer::by_property() const {
  return ranked(properties_, [&](std::size_t property) { return catalog_[property].name; });
}

std::vector<ByteCount> Itemizer::by_type() const {
  return ranked(types_, [&](std::size_t type) { return catalog_.type_name(type); });
}

}  // namespace tandem::replication
