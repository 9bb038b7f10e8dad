#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <tandem/entity.hpp>

namespace tandem {

namespace detail {

class ChangeRecorder;

/// The rarely needed parts of a Change.
struct ChangeExtras {
  std::shared_ptr<const Entity> remains;
  std::shared_ptr<const Layout> old_layout;
  std::vector<bool> wide;  ///< By property index, for the columns that the dirty mask has no bit for.
};

}  // namespace detail

/// What happened to one entity in one tick. A value that was written and then written back still counts.
class Change {
 public:
  Change() = default;

  /// The entity as it is now, or its remains once it is destroyed.
  const Entity& entity() const { return *entity_; }
  /// The entity's slot(). It is not reused while a ChangeSet tells of the entity's destruction.
  std::uint32_t slot() const { return slot_; }

  /// An entity can be both created and destroyed in one tick.
  bool created() const { return old_layout_ == nullptr; }
  bool destroyed() const { return destroyed_; }
  /// A property was added or removed after creation.
  bool reshaped() const { return reshaped_; }
  bool owner_changed() const { return owner_changed_; }
  /// The owner before this tick.
  ClientId old_owner() const { return old_owner_; }

  /// Whether the property was written, added or removed. All of a created entity's are.
  bool touched(PropertyId id) const;
  /// A column is a place among the entity's properties, in order of declaration, at the end of the tick.
  bool touched(std::uint32_t column) const;
  /// Bit n stands for column n, and bit 63 for any column from 63 up.
  std::uint64_t dirty() const { return dirty_; }

  /// Only if destroyed(): a plain Entity with the final ID, type, owner and values. It may outlive the manager.
  const std::shared_ptr<const Entity>& remains() const { return extras_->remains; }

 private:
  friend class detail::ChangeRecorder;
  friend struct detail::Access;

  Change(Entity& entity, const detail::Layout& old_layout, std::size_t old_values, std::uint32_t slot,
         std::uint32_t previous)
      : entity_(&entity),
        old_layout_(&old_layout),
        slot_(slot),
        old_owner_(entity.owner()),
        previous_(previous),
        old_values_(old_values / 8 & ((1U << 29) - 1)) {}

  Entity* entity_ = nullptr;
  const detail::Layout* layout_ = nullptr;
  const detail::Layout* old_layout_ = nullptr;
  detail::ChangeExtras* extras_ = nullptr;
  std::uint64_t dirty_ = 0;
  std::uint32_t slot_ = 0;
  ClientId old_owner_;
  std::uint32_t previous_ = 0;         ///< The index of the entity's change in the last ChangeSet, if it has one there.
  std::uint32_t old_values_ : 29 = 0;  ///< An offset into the ChangeSet's old values, in units of 8 bytes.
  bool destroyed_ : 1 = false;
  bool reshaped_ : 1 = false;
  bool owner_changed_ : 1 = false;
};

/// Every entity that was touched in one tick, in order of first touch; never a local one. Valid until the next tick
/// ends, whatever the game does meanwhile.
class ChangeSet {
 public:
  Tick tick() const { return tick_; }
  std::size_t size() const { return changes_.size(); }
  bool empty() const { return changes_.empty(); }
  const Change& operator[](std::size_t index) const { return changes_[index]; }
  auto begin() const { return changes_.begin(); }
  auto end() const { return changes_.end(); }

 private:
  friend class detail::ChangeRecorder;
  friend struct detail::Access;

  Tick tick_ = 0;
  std::vector<Change> changes_;
  std::vector<std::byte> old_values_;  ///< Each changed entity's fixed-size values, from before its first write.
  std::vector<std::unique_ptr<detail::ChangeExtras>> extras_;
};

}  // namespace tandem
