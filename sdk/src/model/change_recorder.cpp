#include "model/change_recorder.hpp"

#include <utility>

#include "base/recycle.hpp"

namespace tandem {

using detail::first_wide_column;

bool Change::touched(std::uint32_t column) const {
  if (column >= layout_->columns.size()) return false;
  if (created()) return true;
  if (column < first_wide_column) return (dirty_ >> column & 1) != 0;
  const std::uint32_t property = layout_->columns[column].index;
  return extras_ != nullptr && property < extras_->wide.size() && extras_->wide[property];
}

bool Change::touched(PropertyId id) const {
  if (const detail::Column* column = layout_->find(id)) return touched(layout_->number_of(*column));
  return !created() && old_layout_->find(id) != nullptr;
}

namespace detail {
namespace {

// As recycle(), but now and then each of the two lists that take turns also sheds the slack that doubling left.
template <class T>
void reuse(std::vector<T>& list, Tick tick) {
  constexpr std::size_t always_kept = (std::size_t{64} << 10) / sizeof(T);
  const std::size_t used = list.size();
  recycle(list);
  if (tick % 64 >= 2 || list.capacity() <= used + used / 8 + always_kept) return;
  list.shrink_to_fit();
  list.reserve(used + used / 16);
}

}  // namespace

Access::Remains::Remains(const Entity& entity, Tick now)
    : kept_layout_(entity.layout_->shared_from_this()), block_(entity.layout_->total_bytes) {
  id_ = entity.id_;
  layout_ = entity.layout_;
  values_ = block_.data();
  owner_ = entity.owner_;
  slot_ = entity.slot_;
  stage_ = Stage::destroyed;
  copy_values(*layout_, entity.values_, values_, now);
}

Access::Remains::~Remains() {
  destroy_values(*layout_, values_);
  layout_ = nullptr;  // Tells ~Entity that no manager holds anything of it.
}

void ChangeRecorder::start() {
  if (std::exchange(tracking_, true)) return;
  for (Entity* entity : index_.slots()) {
    if (entity != nullptr) created(*entity);
  }
}

void ChangeRecorder::created(Entity& entity) {
  if (!tracks(entity)) return;
  if (entity.slot() >= index_of_slot_.size()) grow(index_of_slot_, entity.slot() + std::size_t{1});
  Access::dirty(entity) = 0;
  change_of(entity).old_layout_ = nullptr;
}

void ChangeRecorder::begin_change(Entity& entity) {
  const Layout& layout = Access::layout(entity);
  const std::uint32_t previous = std::exchange(index_of_slot_[entity.slot()], static_cast<std::uint32_t>(open_.size()));
  open_.changes_.push_back({entity, layout, open_.old_values_.size(), entity.slot(), previous});
  const std::byte* values = Access::values(entity);
  open_.old_values_.insert(open_.old_values_.end(), values, values + layout.fixed_bytes);
  Access::dirty(entity) = recorded;
}

Change& ChangeRecorder::change_of(Entity& entity) {
  if (Access::dirty(entity) == 0) begin_change(entity);
  return open_.changes_[index_of_slot_[entity.slot()]];
}

ChangeExtras& ChangeRecorder::extras_of(Change& change) {
  if (change.extras_ == nullptr) change.extras_ = open_.extras_.emplace_back(std::make_unique<ChangeExtras>()).get();
  return *change.extras_;
}

// Keeps a layout that the entity is leaving from being freed. The finished ChangeSet may refer to it as well.
void ChangeRecorder::keep_old_layout(Change& change) {
  if (!change.created()) extras_of(change).old_layout = change.old_layout_->shared_from_this();
}

void ChangeRecorder::mark(Change& change, std::uint32_t column, std::uint32_t property) {
  if (column < first_wide_column) {
    Access::dirty(*change.entity_) |= std::uint64_t{1} << column;
    return;
  }
  std::vector<bool>& wide = extras_of(change).wide;
  if (property >= wide.size()) wide.resize(property + 1);
  wide[property] = true;
}

void ChangeRecorder::writing(Entity& entity, const Column& column) {
  if (!tracks(entity)) return;
  Change& change = change_of(entity);
  if (!change.created()) mark(change, Access::layout(entity).number_of(column), column.index);
}

void ChangeRecorder::reshaping(Entity& entity, const Layout& to) {
  if (!tracks(entity)) return;
  Change& change = change_of(entity);
  if (change.created()) return;
  change.reshaped_ = true;
  keep_old_layout(change);

  // The columns shift, so the dirty bits move with them.
  const Layout& from = Access::layout(entity);
  change.layout_ = &from;
  change.dirty_ = std::exchange(Access::dirty(entity), recorded);
  for (const Column& column : from.columns) {
    if (!change.touched(from.number_of(column))) continue;
    if (const Column* moved = to.find(column.info->id)) mark(change, to.number_of(*moved), column.index);
  }
}

void ChangeRecorder::changing_owner(Entity& entity) {
  if (tracks(entity)) change_of(entity).owner_changed_ = true;
}

void ChangeRecorder::destroying(Entity& entity) {
  if (!tracks(entity)) {
    index_.free_slot(entity.slot());
    return;
  }
  Change& change = change_of(entity);
  keep_old_layout(change);
  close(change);
  auto remains = std::make_shared<Access::Remains>(entity, tick());
  change.destroyed_ = true;
  change.entity_ = remains.get();
  // The finished ChangeSet may still be read, and must not point to a freed entity either.
  if (change.previous_ < finished_.size() && finished_[change.previous_].slot_ == change.slot_) {
    finished_.changes_[change.previous_].entity_ = remains.get();
  }
  extras_of(change).remains = std::move(remains);
}

void ChangeRecorder::close(Change& change) {
  change.layout_ = &Access::layout(*change.entity_);
  change.dirty_ = std::exchange(Access::dirty(*change.entity_), 0) & ~recorded;
  if (change.created()) {
    const std::size_t count = change.layout_->columns.size();
    change.dirty_ = count > first_wide_column ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
  } else if (change.extras_ != nullptr) {
    for (std::uint32_t column = first_wide_column; column < change.layout_->columns.size(); ++column) {
      if (change.touched(column)) change.dirty_ |= recorded;
    }
  }
}

const ChangeSet& ChangeRecorder::finish() {
  for (Change& change : open_.changes_) {
    if (!change.destroyed_) close(change);
  }
  for (const auto& extras : finished_.extras_) {
    if (extras->remains) index_.free_slot(extras->remains->slot());
  }
  reuse(finished_.changes_, tick());
  reuse(finished_.old_values_, tick());
  recycle(finished_.extras_);
  std::swap(open_, finished_);
  open_.tick_ = finished_.tick_ + 1;
  return finished_;
}

}  // namespace detail
}  // namespace tandem
