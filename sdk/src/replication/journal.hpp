#pragma once

#include <unordered_map>

#include <tandem/entity_manager.hpp>

#include "base/slot_map.hpp"
#include "model/access.hpp"
#include "replication/history.hpp"
#include "replication/subject.hpp"
#include "wire/catalog.hpp"

namespace tandem::replication {

/// An entity that had news lately. Its number is its seat in the shared pages.
struct alignas(cache_line) Track {
  std::shared_ptr<const RowPlan> plan;  ///< Once its numbers have changed twice.
  Tick changed_at = 0;
  Reach changed_for = 0;  ///< The audiences of that change,
  Reach unbound_for = 0;  ///< and of the part of it that a row cannot carry.
  std::uint32_t row = 0;
  std::uint32_t slot = none;       ///< `none` from the tick after its destruction.
  const Entity* entity = nullptr;  ///< Safe to follow only within a tick.
  std::shared_ptr<const Remains> remains;
};

struct TrackPage {
  Seats occupied = 0;
  Seats touched = 0;         ///< Since the page was last swept for tracks with rows,
  Seats touched_lately = 0;  ///< and for those without.
  Seats dead = 0;
  Seats with_rows = 0;
  // The rest hold for this tick alone.
  Seats opened = 0;
  Seats spawned = 0;
  Seats unbound = 0;  ///< For onlookers.
  Seats destroyed = 0;
  Seats closing = 0;
};

/// The world's recent past, quantized once for all clients. Entities at rest cost it four bytes and no time.
class Journal {
 public:
  explicit Journal(const EntityManager& manager) : manager_(manager), slots_(detail::Access::slots(manager)) {}

  void commit(const ChangeSet& changes);

  Tick now() const { return history_.newest(); }
  const wire::Catalog& catalog() const { return catalog_; }
  History& history() { return history_; }

  std::size_t pages() const { return pages_.size(); }
  const TrackPage& page(std::size_t page) const { return pages_[page]; }
  /// The tracks that changed for onlookers.
  const SeatLog& changes() const { return changes_; }
  const Track& track(std::uint32_t track) const { return tracks_[track]; }
  /// Any number will do.
  void warm_track(std::uint32_t track) const {
    if (track < tracks_.size()) prefetch(&tracks_[track]);
  }
  /// Prefetch what leads to an entity that is alive; and, once that has come, the entity; and then its values.
  void warm_slot(std::uint32_t slot) const {
    prefetch(&slots_[slot]);
    prefetch(&track_of_slot_[slot]);
  }
  void warm_entity(std::uint32_t slot) const {
    if (slots_[slot] != nullptr) prefetch(slots_[slot], sizeof(Entity));
  }
  void warm_values(std::uint32_t slot) const {
    if (slots_[slot] == nullptr) return;
    const std::size_t bytes = detail::Access::layout(*slots_[slot]).total_bytes;
    prefetch(detail::Access::values(*slots_[slot]), std::min(bytes, 2 * cache_line));
    if (const Stamps* stamps = stamps_.find(slot)) stamps->warm();
  }
  std::size_t track_count() const { return track_count_; }
  std::uint32_t track_of(std::uint32_t slot) const {
    return slot < track_of_slot_.size() ? track_of_slot_[slot] : none;
  }

  // This tick's news, as tracks.
  const std::vector<std::uint32_t>& opened() const { return opened_; }
  const std::vector<std::uint32_t>& destroyed() const { return destroyed_; }
  const std::vector<std::uint32_t>& closing() const { return closing_; }
  /// Whether the slot's track was opened, or its entity destroyed, in this tick.
  bool has_news(std::uint32_t slot) const {
    return page_of(slot) < news_.size() && (news_[page_of(slot)] & bit_of(slot)) != 0;
  }
  bool unbinds() const { return unbinds_; }
  /// Whether any entity was created, destroyed or given to another owner.
  bool has_lifecycle_news() const { return has_lifecycle_news_; }
  /// The slots of this tick's spawns, if they were too many to be given tracks.
  const std::vector<std::uint32_t>& flood() const { return flood_; }

  /// Slots, with those destroyed in this tick.
  const NumberSet& alive() const { return alive_; }
  std::size_t entity_count() const { return alive_.size() - destroyed_.size(); }
  bool is_destroyed(std::uint32_t slot) const { return track_of(slot) != none && track(track_of(slot)).remains; }
  const Entity& entity(std::uint32_t slot) const {
    return slots_[slot] != nullptr ? *slots_[slot] : *track(track_of(slot)).entity;
  }
  /// `none` unless the entity is alive and not local.
  std::uint32_t slot_of(EntityId id) const {
    const Entity* found = is_local(id) ? nullptr : manager_.find(id);
    return found != nullptr ? detail::Access::slot(*found) : none;
  }
  /// See Life::born.
  Tick born(std::uint32_t slot) const {
    const Tick* tick = slot != none ? born_.find(slot) : nullptr;
    return tick != nullptr ? *tick : 0;
  }
  Life life(std::uint32_t slot) const { return {entity(slot).id(), born(slot)}; }
  /// Of the entity's properties.
  Reach audiences(std::uint32_t slot) const;
  Tick changed_at(std::uint32_t slot) const;
  Subject subject_of_track(std::uint32_t track, Reach reach) const;
  Subject subject_of_slot(std::uint32_t slot, Reach reach) const;

  /// For the tables that each client keeps about its pages.
  Pool& pool() const { return pool_; }
  /// An empty list, for one user at a time.
  std::vector<std::uint32_t>& scratch() const {
    scratch_.clear();
    return scratch_;
  }

 private:
  struct News {
    Reach audiences = 0;
    bool numbers_changed = false;
  };

  std::uint32_t number_of(const Track& track) const { return static_cast<std::uint32_t>(&track - tracks_.data()); }
  void retire_last_tick();
  void note_birth(const Change& change);
  void note_unused_ids();
  void admit_spawns();
  void commit_any(const ChangeSet& changes, const Change& change);
  News stamp(const ChangeSet& changes, const Change& change, const RowPlan* plan);
  Reach replan(Track& track);
  Reach refill_row(const Track& track, const Entity& entity, std::uint64_t dirty);
  void drop_row(Track& track, Tick stamp);
  std::shared_ptr<const RowPlan> plan_for(const detail::Layout& layout);
  void bury(std::uint32_t number, const Change& change);
  std::uint32_t open_track(std::uint32_t slot);
  void announce(std::uint32_t number, Reach changed_for, Reach unbound_for);
  void sweep();

  const Stamps& stamps_of(std::uint32_t slot) const;

  const EntityManager& manager_;
  const std::vector<Entity*>& slots_;
  mutable Pool pool_;
  wire::Catalog catalog_;
  History history_{4};
  std::vector<std::uint32_t> track_of_slot_;
  std::vector<Track> tracks_;
  std::vector<TrackPage> pages_;
  SeatLog changes_{pool_};
  std::size_t track_count_ = 0;
  std::size_t first_free_page_ = 0;
  std::vector<Seats> news_;  // By slot.
  NumberSet alive_;
  NumberSet lively_;  // Fixed-size properties that have changed on some entity. Only these go in rows.
  std::unordered_map<std::uint64_t, std::shared_ptr<const RowPlan>> plans_;  // By layout.
  SlotMap<Stamps> stamps_;
  Stamps no_stamps_;
  // IDs are not remembered one by one. Any up to the highest that was destroyed may be returning, unless the manager
  // has just handed it out for the first time.
  SlotMap<Tick> born_;
  EntityId highest_destroyed_;
  EntityId first_unused_, end_of_unused_;
  std::vector<std::uint32_t> opened_, destroyed_, closing_, flood_;
  bool unbinds_ = false;
  bool has_lifecycle_news_ = false;
  mutable std::vector<std::uint32_t> scratch_;
};

}  // namespace tandem::replication
