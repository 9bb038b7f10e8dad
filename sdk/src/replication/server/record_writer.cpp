#include "replication/server/record_writer.hpp"

#include <cassert>

#include "model/access.hpp"
#include "wire/value.hpp"

namespace tandem::replication {

using detail::Access;
using wire::ItemKind;

bool RecordWriter::write(OutputArchive& out, const RecordSource& source, const Params& params) {
  const std::size_t start = out.size();
  header_.clear();
  header_.life = source.life;
  if (source.entity == nullptr) {
    header_.kind = ItemKind::left;
    header_.write(out);
    return true;
  }
  assert(source.audience_mask != 0);
  list_properties(source, params);
  header_.write(out);
  sizes_.clear();
  for (const auto* columns : {&in_tuple_, &valued_}) {
    for (const detail::Column* column : *columns) {
      const std::size_t before = out.size();
      if (!write_value(out, *column, *source.entity, params)) return false;
      if (itemizer_.is_on()) sizes_.emplace_back(column->index, out.size() - before);
    }
  }
  if (out.size() - start > params.most_bytes) return false;
  for (const auto& [property, bytes] : sizes_) itemizer_.add(*source.entity, property, static_cast<double>(bytes));
  return true;
}

void RecordWriter::list_properties(const RecordSource& source, const Params& params) {
  const Entity& entity = *source.entity;
  const bool lacks_it = params.since == 0;
  const auto changed = [&](std::uint32_t what) { return lacks_it || source.change_ticks->of(what) > params.since; };
  header_.kind = source.slot == none ? ItemKind::destroyed : (lacks_it ? ItemKind::spawn : ItemKind::update);
  header_.type = Access::layout(entity).family.type->index;
  header_.complete = changed(ChangeTicks::shape);
  if (header_.kind == ItemKind::spawn ? bool(entity.owner()) : changed(ChangeTicks::owner))
    header_.owner = entity.owner();
  if (source.tuple_layout != nullptr && params.net_index != none) header_.net_index = params.net_index;

  in_tuple_.clear();
  valued_.clear();
  for (const detail::Column& column : Access::layout(entity).columns) {
    const wire::Format& format = catalog_[column.index];
    if ((format.audience & source.audience_mask) == 0) continue;
    const bool in_tuple = source.tuple_layout != nullptr && source.tuple_layout->has(column.index);
    if (in_tuple && header_.net_index) {
      header_.tuple.push_back(column.index);
      in_tuple_.push_back(&column);
    } else if (header_.kind == ItemKind::spawn ? !wire::is_zero(format, Access::values(entity) + column.offset)
                                               : in_tuple || changed(column.index)) {
      header_.valued.push_back(column.index);
      valued_.push_back(&column);
    } else if (header_.complete) {
      header_.bare.push_back(column.index);
    }
  }
}

// A collection starts with its number of edits, or with 0 if it follows whole.
bool RecordWriter::write_value(OutputArchive& out, const detail::Column& column, const Entity& entity,
                               const Params& params) {
  const wire::Format& format = catalog_[column.index];
  if (is_text(column.kind) && Access::value<std::string>(entity, column).size() > params.most_bytes) return false;
  if (is_collection(column.kind)) {
    const auto& stored = Access::value<detail::StoredCollection>(entity, column);
    const auto edits = params.since == 0 ? std::nullopt : stored.edits_after(params.since);
    const bool as_edits = edits && !edits->empty() && edits->size() <= stored.items.size() + 1;
    // Varints make nothing this many times smaller.
    const std::size_t least_bytes =
        as_edits ? edits->size() : std::max(stored.items.size(), stored.items.byte_size() / 64);
    if (least_bytes > params.most_bytes) return false;
    out.write_varint(as_edits ? edits->size() : 0);
    if (as_edits) {
      for (const detail::LoggedEdit& edit : *edits) wire::write_edit(out, format, edit, params.now - edit.tick);
      return true;
    }
  }
  wire::write_value(out, format, Access::values(entity) + column.offset);
  return true;
}

}  // namespace tandem::replication
