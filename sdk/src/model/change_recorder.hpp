#pragma once

#include <cstring>
#include <utility>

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

  /// Before the first write of a tick to a tracked entity. This is the hot path, so it makes no call but the rare one.
  void enter(Entity& entity) {
    const Layout& layout = Access::layout(entity);
    const std::size_t bytes = layout.fixed_bytes;
    if (quick_entries_ == 0 || bytes > quick_bytes) [[unlikely]]
      return enter_slowly(entity);
    --quick_entries_;
    std::byte* const to = open_.old_values_.data() + open_.old_values_used_;
    const std::byte* const from = Access::values(entity);
    append(entity, layout, bytes);
    // Two copies that may overlap cover them with no loop.
    if (bytes >= 16) {
      std::memcpy(to, from, 16);
      std::memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes != 0) {
      std::memcpy(to, from, 8);
    }
  }

  // Each of these does nothing for an entity that is not tracked. All but the first come before the change.
  void created(Entity& entity);
  void writing(Entity& entity, const Column& column);
  void reshaping(Entity& entity, const Layout& to);
  void changing_owner(Entity& entity);
  void destroying(Entity& entity);

 private:
  static constexpr std::size_t quick_bytes = 32;

  void append(Entity& entity, const Layout& layout, std::size_t bytes) {
    const std::uint32_t slot = Access::slot(entity);
    const std::size_t index = open_.size_++;
    const std::uint32_t earlier = std::exchange(index_of_slot_[slot], static_cast<std::uint32_t>(index));
    open_.changes_[index] = Change(entity, layout, open_.old_values_used_, slot, earlier);
    open_.old_values_used_ += bytes;
    Access::dirty(entity) = entered;
  }
  void enter_slowly(Entity& entity);
  Change& change_of(Entity& entity);
  ChangeExtras& extras_of(Change& change);
  void keep_old_layout(Change& change);
  void mark(Change& change, std::uint32_t column, std::uint32_t property);
  static void close(Change& change);
  void recycle(ChangeSet& changes);

  ChangeSet open_;
  std::size_t quick_entries_ = 0;             ///< How many more of up to `quick_bytes` are sure to fit.
  std::vector<std::uint32_t> index_of_slot_;  ///< Of the slot's latest change, in whichever set that was.
  Directory& directory_;
  bool tracking_ = false;
  ChangeSet finished_;
};

}  // namespace tandem::detail
