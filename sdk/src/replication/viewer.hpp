#pragma once

#include <unordered_map>

#include "base/slot_map.hpp"
#include "replication/journal.hpp"
#include "replication/ledger.hpp"
#include "replication/view_update.hpp"

namespace tandem::replication {

/// The journal's pages, whose encodings all onlookers share, or a client's own.
enum class Side : std::uint8_t { own, shared };

/// What one client should have, against what it has. A join, a spawn, a despawn, a change of view or of audience and
/// a resume are all the same thing here: an entity takes a seat and keeps it until the client is up to date.
///
/// An entity that the client sees is in exactly one state. It has a shared seat, if it has a track and the client is
/// an onlooker of an open view; or it has an own seat; or it is waiting for one; or it has no track and is up to date.
class Viewer {
 public:
  explicit Viewer(const Journal& journal) : journal_(&journal) {}

  /// Follows the journal's newest tick.
  void update(const ViewUpdate& view);
  /// Drops own pages that have emptied. Nothing in flight may name them.
  void trim();

  /// Prefetches what the next update will read.
  void warm(unsigned age) const;

  Reach reach(std::uint32_t slot) const;
  std::size_t size() const;
  /// The next visible slot, going round, or `none`.
  std::uint32_t next_visible();
  bool has_first_view() const { return waiting_.empty() && !own_.lacks_first_view() && !shared_.lacks_first_view(); }
  /// Whether it is sure to have every entity in view and no other, whatever their values.
  bool holds_exactly_its_view() const;
  bool settled() const { return waiting_.empty() && own_.settled() && shared_.settled(); }

  Ledger& ledger(Side side) { return side == Side::own ? own_ : shared_; }
  const Ledger& ledger(Side side) const { return side == Side::own ? own_ : shared_; }
  const SeatLog& changes(Side side) const { return side == Side::own ? own_changes_ : journal_->changes(); }

  struct Seat {
    Side side;
    std::uint32_t number;
  };
  /// Where the entity sits; `number` is `none` if nowhere.
  Seat seat_of(std::uint32_t slot) const;
  /// Only within a tick.
  Subject subject(Seat seat) const;
  Tick changed_at(Seat seat) const;
  struct OwnSeat {
    std::uint32_t slot;   ///< `none` once the entity is destroyed.
    std::uint32_t track;  ///< `none` unless the entity is in view and has one.
    Reach reach;
  };
  const OwnSeat& own_seat(std::uint32_t number) const { return seats_[number]; }

  /// Each removal is kept until it is acknowledged, so such a client must not be told of more entities.
  bool is_behind_on_removals() const { return departures_.size() > 16'384; }

  bool has_waiting() const { return !waiting_.empty(); }
  bool is_waiting(std::uint32_t slot) const { return waiting_.contains(slot); }
  /// Seats up to `most` waiting entities in one own page, and gives the page and their seats.
  std::pair<std::size_t, Seats> seat_waiting(std::size_t most);

  /// Keeps an entity in an own seat while it is sent in pieces, and gives that seat.
  std::uint32_t pin(Seat seat);
  void unpin(std::uint32_t number) { pages_[page_of(number)].pinned &= ~bit_of(number); }
  bool is_pinned(std::uint32_t number) const { return (pages_[page_of(number)].pinned & bit_of(number)) != 0; }

  /// The seats that there is something to send about.
  Seats due(Side side, std::size_t page) const {
    return side == Side::own ? own_.page(page).due & ~pages_[page].pinned : shared_.page(page).due;
  }

 private:
  struct Sight {
    Reach reach = 0;
    std::uint32_t seat = none;  // An own one. With no reach, the client is being told that the entity left.
  };
  struct OwnPage {
    Seats tracked = 0;
    Seats pinned = 0;
  };
  struct Departure {
    EntityId id;
    std::shared_ptr<const Remains> remains;  // Null if the entity only left the view.
  };

  Reach usual_reach() const { return open_ ? reach::onlooker : 0; }
  bool shares(Reach reach) const;
  template <class Select, class Visit>
  void for_sighted(const std::vector<std::uint32_t>& tracks, Select select, Visit visit);

  void free_finished_seats();
  void seat_opened_tracks();
  void advance();
  void replace(const ViewUpdate& view);
  void open_up();
  void close_up();
  void see(std::uint32_t slot, Reach reach);
  void bury_destroyed();
  void leave_closing_tracks();
  void close_ranks();

  Standing withdraw(std::uint32_t slot);
  void place(std::uint32_t slot, Reach reach, Standing standing);
  std::uint32_t evict(std::uint32_t track, bool keep_track);
  std::uint32_t occupy(OwnSeat seat, Standing standing);
  void vacate(std::size_t page, Seats seats);

  const Journal* journal_;
  bool open_ = false;
  bool first_view_ = true;
  Ledger shared_;
  Ledger own_;
  std::vector<OwnPage> pages_;
  SlotMap<Sight> sights_;  // Of the entities that have an own seat or an unusual reach.
  NumberSet waiting_;      // Slots of an open view that the client has not been told of.
  SeatLog own_changes_;
  std::vector<OwnSeat> seats_;
  std::size_t cursor_ = 0;
  std::uint32_t seats_taken_ = 0;
  std::uint32_t first_free_page_ = 0;
  std::unordered_map<std::uint32_t, Departure> departures_;  // By own seat.
};

}  // namespace tandem::replication
