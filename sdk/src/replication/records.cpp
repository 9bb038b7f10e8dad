#include "replication/records.hpp"

#include <cassert>

#include "model/access.hpp"
#include "wire/value.hpp"

namespace tandem::replication {

using detail::Access;
using wire::ItemKind;

bool RecordWriter::write(OutputArchive& out, const Subject& subject, const Terms& terms) {
  const std::size_t start = out.size();
  header_.clear();
  header_.life = subject.life;
  if (subject.entity == nullptr) {
    header_.kind = ItemKind::left;
    header_.write(out);
    return true;
  }
  assert(subject.reach != 0);
  list_properties(subject, terms);
  header_.write(out);
  sizes_.clear();
  for (const auto* columns : {&in_row_, &valued_}) {
    for (const detail::Column* column : *columns) {
      const std::size_t before = out.size();
      if (!write_value(out, *column, *subject.entity, terms)) return false;
      if (itemizer_.is_on()) sizes_.emplace_back(column->index, out.size() - before);
    }
  }
  if (out.size() - start > terms.most_bytes) return false;
  for (const auto& [property, bytes] : sizes_) itemizer_.add(*subject.entity, property, static_cast<double>(bytes));
  return true;
}

void RecordWriter::list_properties(const Subject& subject, const Terms& terms) {
  const Entity& entity = *subject.entity;
  const bool lacks_it = terms.since == 0;
  const auto changed = [&](std::uint32_t what) { return lacks_it || subject.stamps->of(what) > terms.since; };
  header_.kind = subject.slot == none ? ItemKind::destroyed : (lacks_it ? ItemKind::spawn : ItemKind::update);
  header_.type = Access::layout(entity).family.type->index;
  header_.complete = changed(Stamps::shape);
  if (header_.kind == ItemKind::spawn ? bool(entity.owner()) : changed(Stamps::owner)) header_.owner = entity.owner();
  if (subject.plan != nullptr && terms.seat != none) header_.seat = terms.seat;

  in_row_.clear();
  valued_.clear();
  for (const detail::Column& column : Access::layout(entity).columns) {
    const wire::Format& format = catalog_[column.index];
    if ((format.audience & subject.reach) == 0) continue;
    const bool in_row = subject.plan != nullptr && subject.plan->has(column.index);
    if (in_row && header_.seat) {
      header_.row.push_back(column.index);
      in_row_.push_back(&column);
    } else if (header_.kind == ItemKind::spawn ? !wire::is_zero(format, Access::values(entity) + column.offset)
                                               : in_row || changed(column.index)) {
      header_.valued.push_back(column.index);
      valued_.push_back(&column);
    } else if (header_.complete) {
      header_.bare.push_back(column.index);
    }
  }
}

// A collection starts with its number of edits, or with 0 if it follows whole.
bool RecordWriter::write_value(OutputArchive& out, const detail::Column& column, const Entity& entity,
                               const Terms& terms) {
  const wire::Format& format = catalog_[column.index];
  if (is_text(column.kind) && Access::value<std::string>(entity, column).size() > terms.most_bytes) return false;
  if (is_collection(column.kind)) {
    const auto& stored = Access::value<detail::StoredCollection>(entity, column);
    const auto edits = terms.since == 0 ? std::nullopt : stored.edits_after(terms.since);
    const bool as_edits = edits && !edits->empty() && edits->size() <= stored.items.size() + 1;
    // Varints make nothing this many times smaller.
    const std::size_t least_bytes =
        as_edits ? edits->size() : std::max(stored.items.size(), stored.items.byte_size() / 64);
    if (least_bytes > terms.most_bytes) return false;
    out.write_varint(as_edits ? edits->size() : 0);
    if (as_edits) {
      for (const detail::LoggedEdit& edit : *edits) wire::write_edit(out, format, edit, terms.now - edit.tick);
      return true;
    }
  }
  wire::write_value(out, format, Access::values(entity) + column.offset);
  return true;
}

}  // namespace tandem::replication
