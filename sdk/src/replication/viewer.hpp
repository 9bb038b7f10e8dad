#pragma once

#include "replication/own_seats.hpp"
#include "replication/sights.hpp"
#include "replication/view_update.hpp"

namespace tandem::replication {

/// The journal's pages, whose encodings all onlookers share, or a client's own.
enum class Side : std::uint8_t { own, shared };

/// What one client should have, against what it has. A join, a spawn, a despawn, a change of view or of audience and
/// a resume are all the same thing here: an entity takes a seat and keeps it until the client is up to date.
///
/// An entity that the client sees is in exactly one state. It has a shared seat, if it has a track and the client is
/// an onlooker who shares pages; or it has an own seat; or it is waiting for one; or it has no track and is up to date.
class Viewer {
 public:
  explicit Viewer(const Journal& journal) : journal_(&journal), shared_(journal.pool()), own_(journal.pool()) {}

  /// Follows the journal's newest tick.
  void update(const ViewUpdate& view);
  /// Drops pages that have emptied. Nothing in flight may name them.
  void trim();
  /// Prefetches what the next update will read.
  void warm(unsigned age) const;

  const Journal& journal() const { return *journal_; }
  Reach reach(std::uint32_t slot) const { return sights_[slot].reach; }
  std::size_t size() const {
    return (sights_.is_open() ? journal_->entity_count() : sights_.size()) - sights_.hidden();
  }
  /// The next visible slot, going round, or `none`.
  std::uint32_t next_visible();
  bool has_started() const { return has_started_; }
  bool has_first_view() const {
    return waiting_.empty() && !own_.ledger().lacks_first_view() && !shared_.lacks_first_view();
  }
  /// Whether it is sure to have every entity in view and no other, whatever their values.
  bool holds_exactly_its_view() const;
  bool settled() const { return waiting_.empty() && own_.ledger().settled() && shared_.settled(); }

  Ledger& ledger(Side side) { return side == Side::own ? own_.ledger() : shared_; }
  const Ledger& ledger(Side side) const { return side == Side::own ? own_.ledger() : shared_; }
  const SeatLog& changes(Side side) const { return side == Side::own ? own_.changes() : journal_->changes(); }
  const OwnSeats& own() const { return own_; }
  /// The seats that there is something to send about.
  Seats due(Side side, std::size_t page) const {
    return side == Side::own ? own_.ledger().page(page).due & ~own_.page(page).pinned : shared_.page(page).due;
  }

  struct Seat {
    Side side;
    std::uint32_t number;
  };
  /// Where the entity sits; `number` is `none` if nowhere.
  Seat seat_of(std::uint32_t slot) const;
  /// The same, but one that is waiting for a seat is given one.
  Seat hasten(std::uint32_t slot);
  /// The seats of the entities that were destroyed, and may not have been removed yet.
  std::vector<std::pair<Life, Seat>> departing() const;
  /// Only within a tick.
  Subject subject(Seat seat) const;
  Tick changed_at(Seat seat) const;
  /// The newest tick as of which the client is sure to have the entity; 0 if it may lack it.
  Tick known_at(Seat seat) const {
    Seats seats = bit_of(seat.number);
    return ledger(seat.side).take_cohort(page_of(seat.number), seats).second;
  }

  /// Lets a view that is not open use the shared pages, if it holds at least one track in `sparsest`, and for as long
  /// as it holds half that. Gives how many seats it looked at.
  std::size_t share(std::uint16_t sparsest);

  /// Each removal is kept until it is acknowledged, so such a client must not be told of more entities.
  bool is_behind_on_removals() const { return own_.departures() > 16'384; }

  bool has_waiting() const { return !waiting_.empty(); }
  bool is_waiting(std::uint32_t slot) const { return waiting_.contains(slot); }
  /// Seats up to `most` waiting entities in one own page, and gives the page and their seats.
  std::pair<std::size_t, Seats> seat_waiting(std::size_t most);

  /// Keeps an entity in an own seat while it is sent in pieces, and gives that seat.
  std::uint32_t pin(Seat seat);
  void unpin(std::uint32_t number) { own_.unpin(number); }

 private:
  bool is_consistent() const;
  bool shares(Reach reach) const { return is_sharing() && reach == reach::onlooker; }
  bool is_sharing() const { return sights_.is_open() || sparsest_ != 0; }
  template <class Visit>
  void for_listed(const ViewUpdate& view, const std::vector<std::uint32_t>& tracks, Seats TrackPage::*mask,
                  Visit visit);

  void seat_opened_tracks(const ViewUpdate& view);
  void replace(const ViewUpdate& view);
  void open_up();
  void close_up();
  void review_sharing(const ViewUpdate& view);
  void leave_shared_pages();
  bool is_dense(std::size_t seats, unsigned sparsest) const;
  void see(std::uint32_t slot, Reach reach);
  void bury_destroyed(const ViewUpdate& view);
  void leave_closing_tracks();
  void close_ranks();

  Standing withdraw(std::uint32_t slot);
  void place(std::uint32_t slot, Reach reach, Standing standing);
  std::uint32_t evict(std::uint32_t track, bool keep_track);

  const Journal* journal_;
  bool has_started_ = false;
  bool is_first_view_ = false;  // Of the update under way.
  std::uint16_t sparsest_ = 0;  // While a view that is not open shares pages.
  Ledger shared_;
  NumberSet waiting_;  // Slots of an open view that the client has not been told of.
  Sights sights_;
  OwnSeats own_;
  std::size_t cursor_ = 0;
};

}  // namespace tandem::replication
