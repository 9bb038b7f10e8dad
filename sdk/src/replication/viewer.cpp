#include "replication/viewer.hpp"

namespace tandem::replication {

void Viewer::update(const ViewUpdate& view) {
  if (first_view_) {
    own_.start_at(journal_->now() - 1);
    shared_.start_at(journal_->now() - 1);
  }
  free_finished_seats();
  if (open_) shared_.resize(journal_->pages());
  if (!journal_->opened().empty()) seat_opened_tracks();
  for (std::size_t i = 0; open_ && i < journal_->flood().size(); ++i) waiting_.insert(journal_->flood()[i]);
  advance();
  if (view.replaces) replace(view);
  for (const ViewUpdate::Sighting& sighting : view.sightings) see(sighting.slot, sighting.reach);
  // After the view has changed, so that an entity's final values go only to those who may still see them.
  if (!journal_->destroyed().empty()) bury_destroyed();
  if (!journal_->closing().empty()) leave_closing_tracks();
  if (pages_.size() > 1) close_ranks();
  first_view_ = false;
}

// Visits the slots in `sights_` that have one of `tracks`, which `select` recognises, by the shorter way round.
template <class Select, class Visit>
void Viewer::for_sighted(const std::vector<std::uint32_t>& tracks, Select select, Visit visit) {
  if (sights_.size() == 0) return;
  if (tracks.size() <= sights_.size()) {
    for (const std::uint32_t track : tracks) {
      const std::uint32_t slot = journal_->track(track).slot;
      if (slot != none && sights_.find(slot) != nullptr) visit(slot, track);
    }
    return;
  }
  std::vector<std::uint32_t>& slots = journal_->scratch();
  sights_.for_each([&](std::uint32_t slot, const Sight&) {
    const std::uint32_t track = journal_->track_of(slot);
    if (track != none && (journal_->page(page_of(track)).*select & bit_of(track)) != 0) slots.push_back(slot);
  });
  for (const std::uint32_t slot : slots) visit(slot, journal_->track_of(slot));
}

void Viewer::free_finished_seats() {
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    const Seats finished = own_.current(page) & ~pages_[page].tracked;
    if (finished == 0) continue;
    for_each_seat(page, finished, [&](std::uint32_t number) {
      const std::uint32_t slot = seats_[number].slot;
      if (slot == none) return;
      Sight& sight = *sights_.find(slot);
      sight.seat = none;
      if (sight.reach == usual_reach()) sights_.erase(slot);
    });
    own_.release(page, finished);
    vacate(page, finished);
  }
}

TANDEM_SELDOM void Viewer::seat_opened_tracks() {
  if (open_) {
    for (std::size_t page = 0; page < journal_->pages(); ++page) {
      const TrackPage& masks = journal_->page(page);
      shared_.put(page, masks.opened & ~masks.spawned, Standing::up_to_date());
      shared_.put(page, masks.spawned, {});
    }
    for (std::size_t i = 0; i < journal_->opened().size() && !waiting_.empty(); ++i) {
      const std::uint32_t track = journal_->opened()[i];
      if (!waiting_.erase(journal_->track(track).slot)) continue;
      shared_.release(page_of(track), bit_of(track));
      shared_.put(page_of(track), bit_of(track), {.initial = true});
    }
  }
  for_sighted(journal_->opened(), &TrackPage::opened, [&](std::uint32_t slot, std::uint32_t track) {
    if (open_) shared_.release(page_of(track), bit_of(track));
    const Sight sight = *sights_.find(slot);
    if (sight.reach == 0) return;
    if (sight.seat != none && is_pinned(sight.seat)) {
      seats_[sight.seat].track = track;
      pages_[page_of(sight.seat)].tracked |= bit_of(sight.seat);
    } else {
      place(slot, sight.reach, withdraw(slot));
    }
  });
}

void Viewer::advance() {
  const Tick now = journal_->now();
  if (journal_->unbinds()) {
    for (std::size_t page = 0; page < shared_.pages(); ++page) {
      shared_.unbind(page, journal_->page(page).unbound);
    }
  }
  shared_.advance(now, journal_->changes());
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    Seats changed = 0;
    Seats unbound = 0;
    for_each_seat(page, pages_[page].tracked, [&](std::uint32_t number) {
      const OwnSeat& seat = seats_[number];
      const Track& track = journal_->track(seat.track);
      const Reach reach = track.changed_at == now ? seat.reach : 0;
      changed |= (track.changed_for & reach) != 0 ? bit_of(number) : 0;
      unbound |= (track.unbound_for & reach) != 0 ? bit_of(number) : 0;
    });
    own_changes_[now][page] = changed;
    own_.unbind(page, unbound);
  }
  own_.advance(now, own_changes_);
}

TANDEM_SELDOM void Viewer::replace(const ViewUpdate& view) {
  const bool opens = view.open && !open_;
  if (opens) open_up();
  if (!view.open && open_) close_up();
  SlotMap<bool> listed;
  if (sights_.size() != 0) {
    for (const ViewUpdate::Sighting& sighting : view.sightings) listed[sighting.slot] = true;
  }
  std::vector<std::uint32_t>& slots = journal_->scratch();
  sights_.for_each([&](std::uint32_t slot, const Sight&) { slots.push_back(slot); });
  for (const std::uint32_t slot : slots) {
    if (opens && shares(reach(slot))) place(slot, reach::onlooker, withdraw(slot));
    if (listed.find(slot) == nullptr) see(slot, usual_reach());
  }
}

void Viewer::open_up() {
  open_ = true;
  shared_.resize(journal_->pages());
  waiting_ = journal_->alive();
  sights_.for_each([&](std::uint32_t slot, const Sight&) { waiting_.erase(slot); });
  for (std::size_t page = 0; page < journal_->pages(); ++page) {
    Seats tracked = 0;
    for_each_seat(page, journal_->page(page).occupied, [&](std::uint32_t track) {
      if (waiting_.erase(journal_->track(track).slot)) tracked |= bit_of(track);
    });
    shared_.put(page, tracked, {.initial = true});
  }
}

void Viewer::close_up() {
  journal_->alive().for_each([&](std::uint32_t slot) {
    if (!waiting_.contains(slot) && sights_.find(slot) == nullptr) sights_[slot].reach = reach::onlooker;
  });
  waiting_ = {};
  open_ = false;
  for (std::size_t page = 0; page < shared_.pages(); ++page) {
    for_each_seat(page, shared_.page(page).members, [&](std::uint32_t track) { evict(track, true); });
  }
}

TANDEM_SELDOM void Viewer::see(std::uint32_t slot, Reach reach) {
  const Reach old = this->reach(slot);
  if (reach == old) return;
  const bool same_values = old != 0 && reach != 0 && (journal_->audiences(slot) & (old ^ reach)) == 0;
  if (Sight* sight = sights_.find(slot); same_values && sight != nullptr && sight->seat != none && !shares(reach)) {
    sight->reach = seats_[sight->seat].reach = reach;
    return;
  }
  Standing standing = withdraw(slot);
  if (!same_values) standing = {.offered = standing.offered, .initial = standing.initial || first_view_};
  place(slot, reach, standing);
}

TANDEM_SELDOM void Viewer::bury_destroyed() {
  for (std::size_t page = 0; open_ && page < journal_->pages(); ++page) {
    const Seats destroyed = journal_->page(page).destroyed;
    if (destroyed != 0) shared_.release(page, destroyed & shared_.unheard_of(page));
  }
  for_sighted(journal_->destroyed(), &TrackPage::destroyed, [&](std::uint32_t slot, std::uint32_t track) {
    const Sight sight = *sights_.find(slot);
    if (sight.seat != none && sight.reach == 0) {
      seats_[sight.seat].slot = none;
    } else if (sight.seat != none) {
      const Standing standing = withdraw(slot);
      const Track& buried = journal_->track(track);
      if (standing.offered)
        departures_[occupy({none, none, sight.reach}, standing)] = {buried.entity->id(), buried.remains};
    }
    sights_.erase(slot);
  });
}

TANDEM_SELDOM void Viewer::leave_closing_tracks() {
  for (std::size_t page = 0; open_ && page < journal_->pages(); ++page) {
    const Seats closing = journal_->page(page).closing & shared_.page(page).members;
    if (closing == 0) continue;
    shared_.release(page, closing & shared_.current(page));
    for_each_seat(page, closing & shared_.page(page).members, [&](std::uint32_t track) { evict(track, false); });
  }
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    for_each_seat(page, pages_[page].tracked, [&](std::uint32_t number) {
      std::uint32_t& track = seats_[number].track;
      if ((journal_->page(page_of(track)).closing & bit_of(track)) == 0) return;
      track = none;
      pages_[page].tracked &= ~bit_of(number);
      own_.unbind(page, bit_of(number));
    });
  }
}

// Seats left scattered by a larger view would cost bytes and memory for as long as their entities keep changing.
TANDEM_SELDOM void Viewer::close_ranks() {
  const std::size_t last = pages_.size() - 1;
  if (last * page_seats < 2 * std::size_t{seats_taken_}) return;
  for_each_seat(last, pages_[last].tracked & ~pages_[last].pinned, [&](std::uint32_t number) {
    const OwnSeat seat = seats_[number];
    place(seat.slot, seat.reach, withdraw(seat.slot));
  });
}

void Viewer::warm(unsigned age) const {
  shared_.warm(age);
  if (pages_.empty()) return;
  own_.warm(age);
  prefetch(pages_.data());
  prefetch(own_changes_[journal_->now()], 2 * sizeof(Seats));
  prefetch(seats_.data(), std::min<std::size_t>(seats_taken_ + 4, page_seats) * sizeof(OwnSeat));
}

void Viewer::trim() {
  if (!open_) shared_.resize(0);
  // An open view seldom needs own seats. Any other soon needs a page again.
  const std::size_t kept = open_ ? 0 : 1;
  std::size_t pages = pages_.size();
  while (pages > kept && own_.page(pages - 1).members == 0) --pages;
  if (pages == pages_.size()) return;
  pages_.resize(pages);
  first_free_page_ = std::min(first_free_page_, static_cast<std::uint32_t>(pages));
  own_.resize(pages);
  own_changes_.resize(pages);
  seats_.resize(pages * page_seats);
  if (seats_.capacity() > 2 * seats_.size()) seats_.shrink_to_fit();
}

Standing Viewer::withdraw(std::uint32_t slot) {
  const Seat seat = seat_of(slot);
  if (seat.number == none) {
    if (waiting_.erase(slot)) return {.initial = true};
    return reach(slot) == 0 ? Standing{} : Standing::up_to_date();
  }
  const Standing standing = ledger(seat.side).take(seat.number);
  if (seat.side == Side::own) {
    vacate(page_of(seat.number), bit_of(seat.number));
    sights_.find(slot)->seat = none;
  }
  return standing;
}

void Viewer::place(std::uint32_t slot, Reach reach, Standing standing) {
  const std::uint32_t track = journal_->track_of(slot);
  std::uint32_t seat = none;
  if (reach == 0) {
    if (standing.offered) {
      seat = occupy({slot, none, 0}, {.offered = true});
      departures_[seat] = {journal_->entity(slot).id(), nullptr};
    }
  } else if (track != none && shares(reach)) {
    shared_.put(page_of(track), bit_of(track), standing);
  } else if (track != none || !standing.current) {
    seat = occupy({slot, track, reach}, standing);
  }
  if (seat == none && reach == usual_reach()) {
    sights_.erase(slot);
  } else {
    sights_[slot] = {reach, seat};
  }
}

// Moves a shared seat's entity to an own seat.
std::uint32_t Viewer::evict(std::uint32_t track, bool keep_track) {
  const Track& evicted = journal_->track(track);
  const Standing standing = shared_.take(track);
  // While a view closes up, those destroyed in this very tick are yet to be buried.
  if (evicted.remains && (open_ || evicted.slot == none)) {
    if (standing.current || !standing.offered) return none;
    const std::uint32_t seat = occupy({none, none, reach::onlooker}, standing);
    departures_[seat] = {evicted.entity->id(), evicted.remains};
    return seat;
  }
  const std::uint32_t seat = occupy({evicted.slot, keep_track ? track : none, reach::onlooker}, standing);
  sights_[evicted.slot] = {reach::onlooker, seat};
  return seat;
}

std::uint32_t Viewer::occupy(OwnSeat seat, Standing standing) {
  while (first_free_page_ < pages_.size() && own_.page(first_free_page_).members == ~Seats{0}) ++first_free_page_;
  const std::uint32_t page = first_free_page_;
  if (page == pages_.size()) {
    pages_.emplace_back();
    own_.resize(pages_.size());
    own_changes_.resize(pages_.size());
    seats_.resize(pages_.size() * page_seats);
  }
  const std::uint32_t number = page * page_seats + std::countr_one(own_.page(page).members);
  seats_[number] = seat;
  ++seats_taken_;
  own_.put(page, bit_of(number), standing);
  if (seat.track != none) pages_[page].tracked |= bit_of(number);
  return number;
}

TANDEM_SELDOM void Viewer::vacate(std::size_t page, Seats seats) {
  pages_[page].tracked &= ~seats;
  pages_[page].pinned &= ~seats;
  seats_taken_ -= count_of(seats);
  first_free_page_ = std::min(first_free_page_, static_cast<std::uint32_t>(page));
  if (!departures_.empty()) for_each_seat(page, seats, [&](std::uint32_t number) { departures_.erase(number); });
}

std::pair<std::size_t, Seats> Viewer::seat_waiting(std::size_t most) {
  Seats seats = 0;
  for (;;) {
    const std::uint32_t slot = waiting_.lowest();
    waiting_.erase(slot);
    const std::uint32_t seat = occupy({slot, none, reach::onlooker}, {.initial = true});
    sights_[slot] = {reach::onlooker, seat};
    seats |= bit_of(seat);
    if (--most == 0 || waiting_.empty() || own_.page(page_of(seat)).members == ~Seats{0}) return {page_of(seat), seats};
  }
}

std::uint32_t Viewer::pin(Seat seat) {
  const std::uint32_t number = seat.side == Side::own ? seat.number : evict(seat.number, true);
  pages_[page_of(number)].pinned |= bit_of(number);
  return number;
}

bool Viewer::shares(Reach reach) const { return open_ && reach == reach::onlooker; }

Reach Viewer::reach(std::uint32_t slot) const {
  const Sight* sight = sights_.find(slot);
  return sight != nullptr ? sight->reach : usual_reach();
}

Viewer::Seat Viewer::seat_of(std::uint32_t slot) const {
  if (const Sight* sight = sights_.find(slot); sight != nullptr && sight->seat != none) return {Side::own, sight->seat};
  const std::uint32_t track = journal_->track_of(slot);
  return {Side::shared, shared_.has(track) ? track : none};
}

Subject Viewer::subject(Seat seat) const {
  if (seat.side == Side::shared) return journal_->subject_of_track(seat.number, reach::onlooker);
  const OwnSeat& own = seats_[seat.number];
  if (own.track != none) return journal_->subject_of_track(own.track, own.reach);
  if (own.slot != none && own.reach != 0) return journal_->subject_of_slot(own.slot, own.reach);
  const Departure& departure = departures_.at(seat.number);
  return departure.remains ? departure.remains->subject(own.reach) : Subject{departure.id};
}

Tick Viewer::changed_at(Seat seat) const {
  if (seat.side == Side::shared) return journal_->track(seat.number).changed_at;
  const OwnSeat& own = seats_[seat.number];
  return own.slot == none || own.reach == 0 ? 0 : journal_->changed_at(own.slot);
}

bool Viewer::holds_exactly_its_view() const {
  if (!waiting_.empty() || !departures_.empty()) return false;
  for (std::size_t page = 0; page < own_.pages(); ++page) {
    if (own_.page(page).absent != 0) return false;
  }
  for (std::size_t page = 0; page < shared_.pages(); ++page) {
    const Seats dying = journal_->page(page).dead & shared_.page(page).members & ~shared_.current(page);
    if ((shared_.page(page).absent | dying) != 0) return false;
  }
  return true;
}

std::size_t Viewer::size() const {
  std::size_t hidden = 0;
  sights_.for_each([&](std::uint32_t, const Sight& sight) { hidden += sight.reach == 0 ? 1 : 0; });
  return (open_ ? journal_->entity_count() : sights_.size()) - hidden;
}

std::uint32_t Viewer::next_visible() {
  std::uint32_t slot = none;
  if (open_) {
    slot = journal_->alive().next(cursor_);
  } else if (sights_.size() != 0) {
    slot = sights_.next(cursor_);
  }
  return slot != none && reach(slot) != 0 && !journal_->is_destroyed(slot) ? slot : none;
}

}  // namespace tandem::replication
