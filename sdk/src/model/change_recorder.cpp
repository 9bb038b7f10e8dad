#include "model/change_recorder.hpp"

#include <algorithm>
#include <utility>

#include "base/hints.hpp"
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

template <class T>
void extend(std::vector<T>& buffer, std::size_t needed) {
  if (needed <= buffer.size()) return;
  grow(buffer, needed);
  buffer.resize(buffer.capacity());
}

/// Gives back the memory of a burst, such as the loading of a world.
template <class T>
void trim(std::vector<T>& buffer, std::size_t used) {
  constexpr std::size_t always_kept = (std::size_t{32} << 10) / sizeof(T);
  if (buffer.capacity() <= std::max(always_kept, used * 2)) return;
  buffer.resize(used);
  buffer.shrink_to_fit();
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
  for (Entity* entity : directory_.slots()) {
    if (entity != nullptr) created(*entity);
  }
}

void ChangeRecorder::created(Entity& entity) {
  if (!tracks(entity)) return;
  extend(index_of_slot_, Access::slot(entity) + std::size_t{1});
  Access::dirty(entity) = 0;
  change_of(entity).old_layout_ = nullptr;
}

TANDEM_SELDOM void ChangeRecorder::enter_slowly(Entity& entity) {
  const Layout& layout = Access::layout(entity);
  extend(open_.changes_, open_.size_ + 1);
  extend(open_.old_values_, open_.old_values_used_ + layout.fixed_bytes);
  std::copy_n(Access::values(entity), layout.fixed_bytes, open_.old_values_.data() + open_.old_values_used_);
  append(entity, layout, layout.fixed_bytes);
  quick_entries_ =
      std::min(open_.changes_.size() - open_.size_, (open_.old_values_.size() - open_.old_values_used_) / quick_bytes);
}

Change& ChangeRecorder::change_of(Entity& entity) {
  if (Access::dirty(entity) == 0) enter(entity);
  return open_.changes_[index_of_slot_[Access::slot(entity)]];
}

ChangeExtras& ChangeRecorder::extras_of(Change& change) {
  if (change.extras_ == nullptr) {
    if (open_.extras_used_ == open_.extras_.size()) open_.extras_.push_back(std::make_unique<ChangeExtras>());
    change.extras_ = open_.extras_[open_.extras_used_++].get();
  }
  return *change.extras_;
}

// This also keeps it for the finished ChangeSet, in which it is the entity's last layout.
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

  // The columns shift, so the marks move with them.
  const Layout& from = Access::layout(entity);
  change.layout_ = &from;
  change.dirty_ = std::exchange(Access::dirty(entity), entered);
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
    directory_.free_slot(Access::slot(entity));
    return;
  }
  Change& change = change_of(entity);
  keep_old_layout(change);
  close(change);
  auto remains = std::make_shared<Access::Remains>(entity, tick());
  change.destroyed_ = true;
  change.entity_ = remains.get();
  if (change.earlier_ < finished_.size() && finished_[change.earlier_].slot_ == change.slot_) {
    finished_.changes_[change.earlier_].entity_ = remains.get();
  }
  extras_of(change).remains = std::move(remains);
}

void ChangeRecorder::close(Change& change) {
  change.layout_ = &Access::layout(*change.entity_);
  change.dirty_ = std::exchange(Access::dirty(*change.entity_), 0) & ~entered;
  if (change.created()) {
    const std::size_t count = change.layout_->columns.size();
    change.dirty_ = count > first_wide_column ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
  } else if (change.extras_ != nullptr) {
    for (std::uint32_t column = first_wide_column; column < change.layout_->columns.size(); ++column) {
      if (change.touched(column)) change.dirty_ |= entered;
    }
  }
}

const ChangeSet& ChangeRecorder::finish() {
  for (Change& change : std::span(open_.changes_).first(open_.size_)) {
    if (!change.destroyed_) close(change);
  }
  recycle(finished_);
  std::swap(open_, finished_);
  quick_entries_ = 0;
  open_.tick_ = finished_.tick_ + 1;
  return finished_;
}

void ChangeRecorder::recycle(ChangeSet& changes) {
  for (std::size_t i = 0; i < changes.extras_used_; ++i) {
    ChangeExtras& extras = *changes.extras_[i];
    if (extras.remains) directory_.free_slot(Access::slot(*extras.remains));
    extras.remains.reset();
    extras.old_layout.reset();
    extras.wide.clear();
  }
  trim(changes.extras_, std::exchange(changes.extras_used_, 0));
  trim(changes.old_values_, std::exchange(changes.old_values_used_, 0));
  trim(changes.changes_, std::exchange(changes.size_, 0));
}

}  // namespace detail
}  // namespace tandem
