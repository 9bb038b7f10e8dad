#pragma once

#include <unordered_map>

#include <tandem/entity_manager.hpp>

#include "base/hints.hpp"
#include "base/parallel_for.hpp"
#include "base/slot_map.hpp"
#include "model/access.hpp"
#include "replication/server/number_set.hpp"
#include "replication/server/record_source.hpp"
#include "replication/tuple_history.hpp"
#include "wire/catalog.hpp"

namespace tandem::replication {

/// An entity that changed lately. Its number among these is its network index in the shared pages.
struct alignas(cache_line) ActiveEntity {
  std::shared_ptr<const TupleLayout> tuple_layout;  ///< Set once its numbers have changed twice.
  Tick changed_at = 0;
  AudienceMask changed_for = 0;    ///< The audiences of that change,
  AudienceMask unbound_for = 0;    ///< and of the part of it that a tuple cannot carry.
  std::uint32_t tuple = 0;         ///< Its offset in each snapshot.
  std::uint32_t slot = none;       ///< `none` from the tick after its destruction.
  const Entity* entity = nullptr;  ///< Safe to follow only within a tick.
  std::shared_ptr<const Remains> remains;
};

/// The state of 64 active entities, a bit each.
struct ActivePage {
  IndexMask occupied = 0;
  IndexMask touched = 0;         ///< Written since the last sweep for resting entities that have tuples,
  IndexMask touched_lately = 0;  ///< and since the more frequent one for those that have none.
  IndexMask dead = 0;
  IndexMask with_tuples = 0;
  // The rest hold for this tick alone.
  IndexMask activated = 0;
  IndexMask spawned = 0;
  IndexMask unbound = 0;  ///< Changed for non-owners in a way that a tuple cannot carry.
  IndexMask destroyed = 0;
  IndexMask deactivated = 0;
};

/// The world's recent past, quantized once for all clients. Only active entities, those that changed lately, take time
/// and memory here; one at rest costs four bytes.
class SnapshotHistory {
 public:
  /// For a manager that has already ended ticks, `first` is the first whose changes will be committed. All of its
  /// entities then count as spawned in that tick.
  explicit SnapshotHistory(const EntityManager& manager, Tick first = 1);

  void commit(const ChangeSet& changes, const ParallelFor& parallel_for = serial_for);

  bool has_begun() const { return has_begun_; }
  Tick now() const { return tuples_.newest(); }
  const wire::Catalog& catalog() const { return catalog_; }
  const TupleHistory& tuples() const { return tuples_; }
  /// Keeps the tuples of at least this many ticks from now on.
  void deepen(unsigned ticks) { tuples_.deepen(ticks); }

  std::size_t pages() const { return pages_.size(); }
  const ActivePage& page(std::size_t page) const { return pages_[page]; }
  /// At each recent tick, the active entities that changed for non-owners.
  const MaskLog& changes() const { return changes_; }
  const ActiveEntity& active(std::uint32_t active) const { return actives_[active]; }
  std::size_t active_count() const { return active_count_; }
  std::uint32_t active_of(std::uint32_t slot) const {
    return slot < active_of_slot_.size() ? active_of_slot_[slot] : none;
  }

  // The numbers of the entities that became active in this tick, were destroyed in it, or come to rest with it.
  const std::vector<std::uint32_t>& activated() const { return activated_; }
  const std::vector<std::uint32_t>& destroyed() const { return destroyed_; }
  const std::vector<std::uint32_t>& deactivated() const { return deactivated_; }
  /// In this tick.
  bool was_activated_or_destroyed(std::uint32_t slot) const {
    return page_of(slot) < activated_or_destroyed_.size() &&
           (activated_or_destroyed_[page_of(slot)] & bit_of(slot)) != 0;
  }
  /// Whether any page has `unbound` entities.
  bool unbinds() const { return unbinds_; }
  /// Whether any entity was created, destroyed or given to another owner.
  bool has_lifecycle_changes() const { return has_lifecycle_changes_; }
  /// The slots of this tick's spawns, if they were too many to be made active.
  const std::vector<std::uint32_t>& mass_spawns() const { return mass_spawns_; }

  /// The slots of all entities, with those destroyed in this tick.
  const NumberSet& alive() const { return alive_; }
  std::size_t entity_count() const { return alive_.size() - destroyed_.size(); }
  bool is_destroyed(std::uint32_t slot) const { return active_of(slot) != none && active(active_of(slot)).remains; }
  const Entity& entity(std::uint32_t slot) const {
    return slots_[slot] != nullptr ? *slots_[slot] : *active(active_of(slot)).entity;
  }
  /// `none` unless the entity is alive and not local.
  std::uint32_t slot_of(EntityId id) const {
    const Entity* found = is_local(id) ? nullptr : manager_.find(id);
    return found != nullptr ? found->slot() : none;
  }
  /// See Life::born.
  Tick born(std::uint32_t slot) const {
    const Tick* tick = slot != none ? born_.find(slot) : nullptr;
    return tick != nullptr ? *tick : 0;
  }
  Life life(std::uint32_t slot) const { return {entity(slot).id(), born(slot)}; }
  /// All those that some property of the entity has.
  AudienceMask audiences(std::uint32_t slot) const;
  Tick changed_at(std::uint32_t slot) const;
  /// When any list or map of any entity last changed.
  Tick collection_edited_at() const { return collection_edited_at_; }
  RecordSource source_of_active(std::uint32_t active, AudienceMask audience_mask) const;
  RecordSource source_of_slot(std::uint32_t slot, AudienceMask audience_mask) const;

 private:
  friend struct Prefetch;
  struct Changed {
    AudienceMask audiences = 0;
    bool numbers_changed = false;
  };

  /// What is left to do for one change once refill() has had it.
  struct Refill {
    std::uint32_t number : 30 = 0;
    std::uint32_t is_done : 1 = 0;
    std::uint32_t changed_for_non_owners : 1 = 0;
  };

  std::uint32_t number_of(const ActiveEntity& active) const {
    return static_cast<std::uint32_t>(&active - actives_.data());
  }
  void retire_last_tick();
  void commit_all(const ChangeSet& changes, const ParallelFor& parallel_for);
  Refill refill(const Change& change);
  void note_birth(const Change& change);
  void note_unused_ids();
  void admit_spawns();
  void commit_any(const ChangeSet& changes, const Change& change);
  Changed stamp(const ChangeSet& changes, const Change& change, const TupleLayout* tuple_layout);
  AudienceMask lay_out_tuple(ActiveEntity& active);
  AudienceMask refill_tuple(const ActiveEntity& active, const Entity& entity, std::uint64_t dirty);
  void drop_tuple(ActiveEntity& active, Tick stamp);
  std::shared_ptr<const TupleLayout> tuple_layout_for(const detail::Layout& layout);
  void note_destroyed(std::uint32_t number, const Change& change);
  std::uint32_t activate(std::uint32_t slot);
  void note_change(ActiveEntity& active, AudienceMask changed_for, AudienceMask unbound_for) const;
  void announce(std::uint32_t number, AudienceMask changed_for, AudienceMask unbound_for);
  void sweep();

  const ChangeTicks& change_ticks_of(std::uint32_t slot) const;

  const EntityManager& manager_;
  const std::vector<Entity*>& slots_;
  wire::Catalog catalog_;
  TupleHistory tuples_{4};
  std::vector<std::uint32_t> active_of_slot_;
  std::vector<ActiveEntity> actives_;
  std::vector<ActivePage> pages_;
  MaskLog changes_;
  std::size_t active_count_ = 0;
  std::size_t first_free_page_ = 0;
  std::vector<IndexMask> activated_or_destroyed_;  // By slot.
  NumberSet alive_;
  NumberSet changing_;  // Fixed-size properties that have changed on some entity. Only these go in tuples.
  std::unordered_map<std::uint64_t, std::shared_ptr<const TupleLayout>> tuple_layouts_;  // By layout.
  std::vector<ChangeTicks> active_change_ticks_;                                         // By number.
  SlotMap<ChangeTicks> resting_change_ticks_;                                            // Of those that have any.
  ChangeTicks no_changes_;
  Tick collection_edited_at_ = 0;
  std::vector<Refill> refills_;  // By change.
  // IDs are not remembered one by one. Any up to the highest that was destroyed may be returning, unless the manager
  // has just handed it out for the first time.
  SlotMap<Tick> born_;
  EntityId highest_destroyed_;
  EntityId first_unused_, end_of_unused_;
  std::vector<std::uint32_t> activated_, destroyed_, deactivated_, mass_spawns_;
  bool unbinds_ = false;
  bool has_lifecycle_changes_ = false;
  bool has_begun_ = false;
};

}  // namespace tandem::replication
