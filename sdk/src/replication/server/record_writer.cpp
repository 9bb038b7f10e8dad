#include "replication/server/record_writer.hpp"

#include <cassert>

#include "model/access.hpp"
#include "wire/item_writer.hpp"
#include "wire/value.hpp"

namespace tandem::replication {

using detail::Access;
using wire::ItemKind;

bool RecordWriter::write(OutputArchive& out, const RecordSource& source, const Params& params) {
  const std::size_t start = out.size();
  list_properties(source, params.since, false);
  if (header_.kind == ItemKind::spawn) leave_zeros_bare(*source.entity);
  header_.write(out);
  if (source.entity == nullptr) return true;
  if (!write_values(out, *source.entity, params, true) || out.size() - start > params.most_bytes) return false;
  itemize(*source.entity);
  return true;
}

void RecordWriter::draft(RecordDraft& draft, const RecordSource& source, Tick now, Tick since, bool is_tentative) {
  constexpr std::size_t longest_index = 5;
  list_properties(source, since, true);
  const bool has_news = !header_.valued.empty() || header_.owner || header_.complete;
  draft.parts.id = source.life.id;
  draft.binds = header_.net_index.has_value();
  draft.only_tuple = draft.binds && !has_news;
  if (header_.kind >= ItemKind::destroyed && !has_news && source.life.born == 0) {
    draft.form = header_.kind == ItemKind::left ? RecordDraft::Form::left : RecordDraft::Form::destroyed;
    return;
  }
  const Params params{now, since, wire::max_item_size - (draft.binds ? longest_index : 0)};
  const bool wants_packed = source.entity != nullptr && (is_tentative || header_.kind == ItemKind::spawn);
  draft.form = wants_packed && draft_packed(draft, *source.entity, params) ? RecordDraft::Form::packed
                                                                           : RecordDraft::Form::oversized;
  if (draft.form == RecordDraft::Form::packed || is_tentative) return;

  if (header_.kind == ItemKind::spawn) leave_zeros_bare(*source.entity);
  scratch_.clear();
  header_.write_start(out_);
  draft.index_at = scratch_.size();
  header_.write_sets(out_);
  if (source.entity != nullptr) {
    if (!write_values(out_, *source.entity, params, true) || scratch_.size() > params.most_bytes) return;
    itemize(*source.entity);
  }
  draft.bytes = scratch_;
  draft.form = RecordDraft::Form::plain;
}

bool RecordWriter::draft_packed(RecordDraft& draft, const Entity& entity, const Params& params) {
  if (header_.tuple.size() + header_.valued.size() + header_.bare.size() > wire::most_packed_properties) return false;
  scratch_.clear();
  header_.write_shape(out_);
  const std::size_t shape_size = scratch_.size();
  if (!write_values(out_, entity, params, false)) return false;

  wire::RecordParts& parts = draft.parts;
  parts.numbers.clear();
  draft.properties.clear();
  for (const auto* columns : {&in_tuple_, &valued_}) {
    for (const detail::Column* column : *columns) {
      if (!is_fixed(column->kind)) continue;
      wire::append_numbers(parts.numbers, catalog_[column->index], Access::values(entity) + column->offset);
      if (itemizer_.is_on()) draft.properties.resize(parts.numbers.size(), column->index);
    }
  }
  const std::size_t bits = wire::RunWriter::bits_of(parts.numbers, nullptr);
  if (scratch_.size() + bits / 8 + wire::RunWriter::most_overhead > wire::max_item_size) return false;
  parts.owner = header_.owner;
  parts.shape.assign(scratch_, 0, shape_size);
  draft.bytes.assign(scratch_, shape_size);
  draft.bits = 8 * shape_size + bits;
  itemize(entity);
  return true;
}

void RecordWriter::list_properties(const RecordSource& source, Tick since, bool may_bind) {
  header_.clear();
  header_.life = source.life;
  header_.kind = ItemKind::left;
  in_tuple_.clear();
  valued_.clear();
  if (source.entity == nullptr) return;

  assert(source.audience_mask != 0);
  const Entity& entity = *source.entity;
  const bool lacks_it = since == 0;
  const auto changed = [&](std::uint32_t what) { return lacks_it || source.change_ticks->of(what) > since; };
  header_.kind = source.slot == none ? ItemKind::destroyed : (lacks_it ? ItemKind::spawn : ItemKind::update);
  header_.type = Access::layout(entity).family.type->index;
  header_.complete = changed(ChangeTicks::shape);
  if (header_.kind == ItemKind::spawn ? bool(entity.owner()) : changed(ChangeTicks::owner))
    header_.owner = entity.owner();
  if (source.tuple_layout != nullptr && may_bind) header_.net_index = 0;

  for (const detail::Column& column : Access::layout(entity).columns) {
    if ((catalog_[column.index].audience & source.audience_mask) == 0) continue;
    const bool in_tuple = source.tuple_layout != nullptr && source.tuple_layout->has(column.index);
    if (in_tuple && header_.net_index) {
      header_.tuple.push_back(column.index);
      in_tuple_.push_back(&column);
    } else if (in_tuple || changed(column.index)) {
      header_.valued.push_back(column.index);
      valued_.push_back(&column);
    } else if (header_.complete) {
      header_.bare.push_back(column.index);
    }
  }
}

// Only for a plain spawn. A packed one keeps them, so that like entities have one shape.
void RecordWriter::leave_zeros_bare(const Entity& entity) {
  header_.valued.clear();
  std::size_t kept = 0;
  for (const detail::Column* column : valued_) {
    const bool is_zero = wire::is_zero(catalog_[column->index], Access::values(entity) + column->offset);
    (is_zero ? header_.bare : header_.valued).push_back(column->index);
    if (!is_zero) valued_[kept++] = column;
  }
  valued_.resize(kept);
}

bool RecordWriter::write_values(OutputArchive& out, const Entity& entity, const Params& params, bool with_numbers) {
  sizes_.clear();
  for (const auto* columns : {&in_tuple_, &valued_}) {
    for (const detail::Column* column : *columns) {
      if (!with_numbers && is_fixed(column->kind)) continue;
      const std::size_t before = out.size();
      if (!write_value(out, *column, entity, params)) return false;
      if (itemizer_.is_on()) sizes_.emplace_back(column->index, out.size() - before);
    }
  }
  return true;
}

void RecordWriter::itemize(const Entity& entity) {
  for (const auto& [property, bytes] : sizes_) itemizer_.add(entity, property, static_cast<double>(bytes));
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
