#pragma once

#include "base/slot_map.hpp"
#include "replication/journal.hpp"
#include "replication/ledger.hpp"

namespace tandem::replication {

/// The pages that are numbered for one client alone, so that a small view of a large world is dense.
class OwnSeats {
 public:
  struct Seat {
    std::uint32_t slot;   ///< `none` once the entity is destroyed.
    std::uint32_t track;  ///< `none` unless the entity is in view and has one.
    Reach reach;          ///< 0 if it left the view.
  };
  /// Of a destroyed entity.
  struct Departure {
    Life life;
    std::shared_ptr<const Remains> remains;  ///< Null if it had left the view by then.
  };
  struct Page {
    Seats tracked = 0;
    Seats leaving = 0;  ///< Out of view, but alive.
    Seats pinned = 0;   ///< Being sent in pieces.
  };

  explicit OwnSeats(Pool& pool) : pages_(pool), ledger_(pool), changes_(pool) {}

  std::size_t pages() const { return pages_.size(); }
  const Page& page(std::size_t page) const { return pages_[page]; }
  std::size_t taken() const { return taken_; }
  Seat& operator[](std::uint32_t number) { return seats_[number]; }
  const Seat& operator[](std::uint32_t number) const { return seats_[number]; }
  Ledger& ledger() { return ledger_; }
  const Ledger& ledger() const { return ledger_; }
  const SeatLog& changes() const { return changes_; }

  /// Takes the lowest free seat.
  std::uint32_t occupy(Seat seat, Standing standing);
  std::uint32_t occupy_departing(Seat seat, Standing standing, Departure departure);
  Standing vacate(std::uint32_t number);
  const Departure& departure(std::uint32_t number) const { return *departures_.find(number); }
  /// Of entities that left the view or were destroyed.
  std::size_t departures() const { return departures_.size() + leaving_; }
  /// Takes note of the leaving entities that were destroyed in this tick, after calling `visit(slot)` for each.
  template <class Visit>
  void bury_leaving(const Journal& journal, Visit visit) {
    for (std::size_t page = 0; leaving_ != 0 && page < pages(); ++page) {
      for_each_seat(page, pages_[page].leaving, [&](std::uint32_t number) {
        const std::uint32_t slot = seats_[number].slot;
        if (!journal.has_news(slot) || !journal.is_destroyed(slot)) return;
        visit(slot);
        seats_[number].slot = none;
        departures_[number] = {journal.life(slot)};
        pages_[page].leaving &= ~bit_of(number);
        --leaving_;
      });
    }
  }
  template <class Visit>
  void for_each_departure(Visit visit) const {
    departures_.for_each(visit);
  }

  void set_track(std::uint32_t number, std::uint32_t track);
  void pin(std::uint32_t number);
  void unpin(std::uint32_t number) { pages_[page_of(number)].pinned &= ~bit_of(number); }
  bool is_pinned(std::uint32_t number) const { return (pages_[page_of(number)].pinned & bit_of(number)) != 0; }

  /// Frees the seats that have no track and nothing more to say, after calling `visit(seat)` for each.
  template <class Visit>
  void free_finished(Visit visit) {
    for (std::size_t page = 0; page < pages(); ++page) {
      const Seats finished = ledger_.current(page) & ~pages_[page].tracked;
      if (finished == 0) continue;
      for_each_seat(page, finished, [&](std::uint32_t number) { visit(seats_[number]); });
      ledger_.release(page, finished);
      free(page, finished);
    }
  }

  /// Starts the journal's newest tick.
  void advance(const Journal& journal);
  /// Whether a larger view has left the seats of the last page scattered.
  bool is_sparse() const { return pages() > 1 && (pages() - 1) * page_seats >= 2 * std::size_t{taken_}; }
  /// Drops the empty pages at the end, beyond the first `kept`.
  void trim(std::size_t kept) {
    if (pages() > kept && ledger_.page(pages() - 1).members == 0) drop_empty_pages(kept);
  }
  /// Prefetches its own tables; and, once those have come, the tracks of its first page.
  void warm(unsigned age, Tick now) const;
  /// Prefetches what the records of these seats will read.
  void warm_entities(const Journal& journal, std::size_t page, Seats seats) const;
  void warm_tracks(const Journal& journal) const {
    if (!pages_.empty())
      for_each_seat(0, pages_[0].tracked, [&](std::uint32_t seat) { journal.warm_track(seats_[seat].track); });
  }

 private:
  void free(std::size_t page, Seats seats);
  void resize(std::size_t pages);
  void drop_empty_pages(std::size_t kept);

  PooledVector<Page> pages_;
  Ledger ledger_;
  SeatLog changes_;
  std::vector<Seat> seats_;
  std::uint32_t taken_ = 0;
  std::uint32_t leaving_ = 0;
  std::uint32_t first_free_page_ = 0;
  SlotMap<Departure> departures_;  // By seat.
};

}  // namespace tandem::replication
