#pragma once

#include <cstring>

#include "model/access.hpp"
#include "model/directory.hpp"

namespace tandem::detail {

/// Builds each tick's ChangeSet while the one before it is being read.
class ChangeRecorder {
 public:
  /// In an entity's own dirty mask: it needs no new entry, because it has one or is not tracked.
  static constexpr std::uint64_t entered = std::uint64_t{1} << first_wide_column;

  explicit ChangeRecorder(Directory& directory) : directory_(directory) { open_.tick_ = 1; }

  void start();
  void stop() { tracking_ = false; }
  bool tracks(const Entity& entity) const {
    return tracking_ && !is_local(entity.id()) && Access::stage(entity) != Access::Stage::constructing;
  }
  /// Of the ChangeSet being built.
  Tick tick() const { return open_.tick_; }
  bool has_uncommitted() const { return !open_.empty(); }
  const ChangeSet& finish();
  const ChangeSet& finished() const { return finished_; }

  /// Before the first write of a tick to a tracked entity. This is on the hot path.
  void enter(Entity& entity) {
    const Layout& layout = Access::layout(entity);
    Change& change = append(entity);
    change.old_layout_ = &layout;
    change.old_values_ = open_.old_values_used_;
    open_.old_values_used_ += layout.fixed_bytes;
    if (open_.old_values_used_ > open_.old_values_.size()) [[unlikely]] {
      open_.old_values_.resize(open_.old_values_used_ * 2);
    }
    std::copy_n(Access::values(entity), layout.fixed_bytes, open_.old_values_.data() + change.old_values_);
  }

  // Each of these does nothing for an entity that is not tracked. All but the first come before the change.
  void created(Entity& entity);
  void writing(Entity& entity, const Column& column);
  void reshaping(Entity& entity, const Layout& to);
  void changing_owner(Entity& entity);
  void destroying(Entity& entity);

 private:
  Change& append(Entity& entity) {
    const std::uint32_t slot = Access::slot(entity);
    if (slot >= open_.index_of_slot_.size()) [[unlikely]] {
      open_.index_of_slot_.resize(directory_.slots().size());
    }
    open_.index_of_slot_[slot] = static_cast<std::uint32_t>(open_.changes_.size());
    Access::dirty(entity) = entered;
    Change& change = open_.changes_.emplace_back();
    change.entity_ = &entity;
    change.slot_ = slot;
    change.old_owner_ = entity.owner();
    return change;
  }

  Change& change_of(Entity& entity);
  ChangeExtras& extras_of(Change& change);
  void keep_old_layout(Change& change);
  void mark(Change& change, std::uint32_t column, std::uint32_t property);
  static void close(Change& change);
  void recycle(ChangeSet& changes);

  ChangeSet open_;
  Directory& directory_;
  bool tracking_ = false;
  ChangeSet finished_;
};

}  // namespace tandem::detail
