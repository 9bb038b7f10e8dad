#pragma once

#include <cstdint>
#include <vector>

#include "model/access.hpp"
#include "model/entity_index.hpp"

namespace tandem::detail {

/// Builds each tick's ChangeSet while the one before it is being read.
class ChangeRecorder {
 public:
  /// Set in an entity's dirty mask while it needs no new Change: it has one in this tick, or is not tracked.
  static constexpr std::uint64_t recorded = std::uint64_t{1} << first_wide_column;

  explicit ChangeRecorder(EntityIndex& index) : index_(index) { open_.tick_ = 1; }

  void start();
  void stop() { tracking_ = false; }
  bool tracks(const Entity& entity) const {
    return tracking_ && !is_local(entity.id()) && Access::stage(entity) != Access::Stage::constructing;
  }
  /// Of the ChangeSet being built.
  Tick tick() const { return open_.tick_; }
  const ChangeSet& uncommitted() const { return open_; }
  const ChangeSet& finish();
  const ChangeSet& finished() const { return finished_; }

  /// Before a tick's first write to a tracked entity: adds its Change, and saves its old values.
  void begin_change(Entity& entity);

  // Each of these does nothing for an entity that is not tracked. All but the first come before the change.
  void created(Entity& entity);
  void writing(Entity& entity, const Column& column);
  void reshaping(Entity& entity, const Layout& to);
  void changing_owner(Entity& entity);
  void destroying(Entity& entity);

 private:
  Change& change_of(Entity& entity);
  ChangeExtras& extras_of(Change& change);
  void keep_old_layout(Change& change);
  void mark(Change& change, std::uint32_t column, std::uint32_t property);
  static void close(Change& change);

  ChangeSet open_;
  std::vector<std::uint32_t> index_of_slot_;  ///< Of the slot's latest change, in whichever set that was.
  EntityIndex& index_;
  bool tracking_ = false;
  ChangeSet finished_;
};

}  // namespace tandem::detail
