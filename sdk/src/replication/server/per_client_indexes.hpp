#pragma once

#include "base/slot_map.hpp"
#include "replication/server/baseline_table.hpp"
#include "replication/server/snapshot_history.hpp"

namespace tandem::replication {

/// The network indexes that are handed out for one client alone, so that a small view of a large world is dense.
class PerClientIndexes {
 public:
  struct Entry {
    std::uint32_t slot;          ///< `none` once the entity is destroyed.
    std::uint32_t active;        ///< The entity's number among the active ones. `none` unless it is active and in view.
    AudienceMask audience_mask;  ///< 0 if it left the view.
  };
  /// A destroyed entity whose removal the client has yet to acknowledge.
  struct Removed {
    Life life;
    std::shared_ptr<const Remains> remains;  ///< Null if it had left the view by then.
  };
  struct Page {
    IndexMask active_ones = 0;  ///< Their entities are active.
    IndexMask leaving = 0;      ///< Out of view, but alive.
    IndexMask destroyed = 0;    ///< While in view.
    IndexMask pinned = 0;       ///< Being sent in fragments.
  };

  std::size_t pages() const { return pages_.size(); }
  const Page& page(std::size_t page) const { return pages_[page]; }
  std::size_t taken() const { return taken_; }
  Entry& operator[](std::uint32_t number) { return entries_[number]; }
  const Entry& operator[](std::uint32_t number) const { return entries_[number]; }
  BaselineTable& baselines() { return baselines_; }
  const BaselineTable& baselines() const { return baselines_; }
  const MaskLog& changes() const { return changes_; }

  /// Takes the lowest free index.
  std::uint32_t occupy(Entry entry, AckState ack);
  std::uint32_t occupy_destroyed(AudienceMask audience_mask, AckState ack,
                                 const std::shared_ptr<const Remains>& remains);
  /// The index's entity was destroyed in this tick. It keeps the index if it can, so that its removal may build on what
  /// is in flight.
  void destroy(std::uint32_t number, const std::shared_ptr<const Remains>& remains);
  AckState vacate(std::uint32_t number);
  const Removed& removed(std::uint32_t number) const { return *removed_.find(number); }
  /// Of entities that left the view or were destroyed.
  std::size_t pending_removals() const { return removed_.size() + leaving_; }
  /// Takes note of the leaving entities that were destroyed in this tick, after calling `visit(slot)` for each.
  template <class Visit>
  void remove_destroyed_leavers(const SnapshotHistory& history, Visit visit) {
    for (std::size_t page = 0; leaving_ != 0 && page < pages(); ++page) {
      for_each_index(page, pages_[page].leaving, [&](std::uint32_t number) {
        const std::uint32_t slot = entries_[number].slot;
        if (!history.was_activated_or_destroyed(slot) || !history.is_destroyed(slot)) return;
        visit(slot);
        entries_[number].slot = none;
        removed_[number] = {history.life(slot)};
        pages_[page].leaving &= ~bit_of(number);
        --leaving_;
      });
    }
  }
  template <class Visit>
  void for_each_removed(Visit visit) const {
    removed_.for_each(visit);
  }

  void set_active(std::uint32_t number, std::uint32_t active);
  void pin(std::uint32_t number);
  void unpin(std::uint32_t number) { pages_[page_of(number)].pinned &= ~bit_of(number); }
  bool is_pinned(std::uint32_t number) const { return (pages_[page_of(number)].pinned & bit_of(number)) != 0; }

  /// Frees the indexes whose entities are at rest or gone, and fully acknowledged, after calling `visit(index)` for
  /// each.
  template <class Visit>
  void free_finished(Visit visit) {
    for (std::size_t page = 0; page < pages(); ++page) {
      const IndexMask finished = baselines_.current(page) & ~pages_[page].active_ones;
      if (finished == 0) continue;
      for_each_index(page, finished, [&](std::uint32_t number) { visit(entries_[number]); });
      baselines_.release(page, finished);
      free(page, finished);
    }
  }

  /// Starts the snapshot history's newest tick.
  void advance(const SnapshotHistory& history);
  /// Whether a larger view has shrunk, and left few indexes in use on the last page.
  bool is_sparse() const { return pages() > 1 && (pages() - 1) * page_size >= 2 * std::size_t{taken_}; }
  /// Drops the empty pages at the end, beyond the first `kept`.
  void trim(std::size_t kept) {
    if (pages() > kept && baselines_.page(pages() - 1).members == 0) drop_empty_pages(kept);
  }

 private:
  friend struct Prefetch;
  void set_remains(std::uint32_t number, const std::shared_ptr<const Remains>& remains);
  void free(std::size_t page, IndexMask indexes);
  void resize(std::size_t pages);
  void drop_empty_pages(std::size_t kept);

  std::vector<Page> pages_;
  BaselineTable baselines_;
  MaskLog changes_;
  std::vector<Entry> entries_;
  std::uint32_t taken_ = 0;
  std::uint32_t leaving_ = 0;
  std::uint32_t first_free_page_ = 0;
  SlotMap<Removed> removed_;  // By index.
};

}  // namespace tandem::replication
