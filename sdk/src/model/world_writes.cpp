#include <array>

#include "model/edits.hpp"
#include "model/world.hpp"

namespace tandem::detail {
namespace {

Status convert_in_place(Property& value, const ValueType& type) {
  Result<Property> converted = convert(value, type);
  if (!converted) return converted.error();
  value = *std::move(converted);
  return {};
}

/// Gives the edit the collection's own types, and checks that it can be made.
Status prepare(Edit& edit, const ValueType& property, const Collection& items) {
  if (edit.op > Edit::Op::erase) return Error{ErrorCode::invalid_argument, "there is no such edit"};
  if (property.kind == Kind::list) {
    edit.key = {};
  } else if (Status key = convert_in_place(edit.key, {.kind = property.key, .bits = property.key_bits}); !key) {
    return key;
  }
  if (edit.op == Edit::Op::erase) {
    edit.value = {};
  } else if (Status value = convert_in_place(
                 edit.value, {.kind = property.element, .bits = property.bits, .check = property.check});
             !value) {
    return value;
  }
  if (!in_bounds(items, edit)) {
    return Error{ErrorCode::out_of_range,
                 "index " + std::to_string(edit.index) + " is outside a list of " + std::to_string(items.size())};
  }
  if (byte_size_after(items, edit) > max_value_bytes) {
    return Error{ErrorCode::limit_exceeded, "the collection would grow past max_value_bytes (16 MiB); split it"};
  }
  return {};
}

}  // namespace

void World::change_layout(Entity& entity, Layout& to) {
  Layout& from = *entity.layout_;
  recorder.reshaping(entity, to);
  std::byte* block = value_blocks_.allocate(to.total_bytes);
  std::fill_n(block, to.fixed_bytes, std::byte{0});
  auto old = from.columns.begin();
  for (const Column& column : to.columns) {
    for (; old != from.columns.end() && old->index < column.index; ++old) destroy_value(*old, entity.values_);
    if (old != from.columns.end() && old->index == column.index) {
      move_value(*old++, entity.values_, column, block);
    } else {
      construct_value(column, block);
    }
  }
  for (; old != from.columns.end(); ++old) destroy_value(*old, entity.values_);
  value_blocks_.release(entity.values_, from.total_bytes);
  --from.entity_count;
  ++to.entity_count;
  entity.layout_ = &to;
  entity.values_ = block;
}

void World::assign(Entity& entity, const PropertyInfo& property, const Property& value) {
  const Column* column = entity.layout_->find(property.id);
  if (value.empty() ? column == nullptr : column != nullptr && value.equals(entity.values_ + column->offset)) return;
  if (column == nullptr || value.empty()) return reshape(entity, std::array{PropertyValue{property.id, value}});
  const Batch batch(*this);
  attachments.assigning(entity, property.id, value);
  notifier.assigning(entity, property, value);
  recorder.writing(entity, *column);
  if (!is_collection(column->kind) || !recorder.tracks(entity))
    return write_value(*column, entity.values_, value, recorder.tick());
  reinterpret_cast<StoredCollection*>(entity.values_ + column->offset)
      ->replace(value.stored<Collection>(), recorder.tick());
}

void World::reshape(Entity& entity, std::span<const PropertyValue> values) {
  if (values.empty()) return;
  const Batch batch(*this);
  for (const auto& [id, value] : values) {
    attachments.assigning(entity, id, value);
    notifier.assigning(entity, schema.property(id.index), value);
  }
  change_layout(entity, layouts.toggled(*entity.layout_, values));
  for (const auto& [id, value] : values) {
    if (value.empty()) continue;
    recorder.writing(entity, *entity.layout_->find(id));
    write_value(*entity.layout_->find(id), entity.values_, value, recorder.tick());
  }
}

Status World::apply(Entity& entity, const PropertyInfo& property, Edit edit) {
  if (!is_collection(property.kind)) return Error{ErrorCode::wrong_type, "only lists and maps can be edited"};
  const auto& items = *static_cast<const Collection*>(entity.find_or_default(property.id, property.kind));
  const ValueType type = entity.is_replica() ? at_full_width(property) : ValueType(property);
  if (Status ready = prepare(edit, type, items); !ready) return ready;
  const Property* displaced = displaced_by(items, edit);
  const Property old = displaced != nullptr ? *displaced : Property();
  if (old == edit.value) return {};
  if (edit.op != Edit::Op::erase) edit.op = old.empty() ? Edit::Op::insert : Edit::Op::assign;

  const Batch batch(*this);
  if (!entity.has(property.id)) assign(entity, property, property.options.default_value);
  const Column& column = *entity.layout_->find(property.id);
  notifier.editing(entity, property, edit, old);
  recorder.writing(entity, column);
  auto& stored = *reinterpret_cast<StoredCollection*>(entity.values_ + column.offset);
  stored.items.apply(edit);
  if (recorder.tracks(entity)) {
    stored.record(std::move(edit), recorder.tick());
  } else {
    stored.forget_edits(recorder.tick());
  }
  return {};
}

void World::set_owner(Entity& entity, ClientId owner) {
  if (entity.owner_ == owner) return;
  const Batch batch(*this);
  notifier.changing_owner(entity);
  recorder.changing_owner(entity);
  entity.owner_ = owner;
}

}  // namespace tandem::detail
