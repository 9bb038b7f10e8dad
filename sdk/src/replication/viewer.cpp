#include "replication/viewer.hpp"

#include <cassert>

namespace tandem::replication {

void Viewer::update(const ViewUpdate& view) {
  const Tick now = journal_->now();
  is_first_view_ = view.replaces && (!has_started_ || !has_first_view());
  if (!std::exchange(has_started_, true)) {
    own_.ledger().start_at(now - 1);
    shared_.start_at(now - 1);
  }
  own_.free_finished([&](const OwnSeats::Seat& seat) {
    if (seat.slot != none) sights_.set(seat.slot, {seat.reach});
  });
  if (is_sharing()) shared_.resize(journal_->pages());
  if (sights_.is_open()) {
    for (const std::uint32_t slot : journal_->flood()) waiting_.insert(slot);
  }
  if (!journal_->opened().empty()) seat_opened_tracks(view);
  for (std::size_t page = 0; journal_->unbinds() && page < shared_.pages(); ++page) {
    shared_.unbind(page, journal_->page(page).unbound);
  }
  shared_.advance(now, journal_->changes());
  own_.advance(*journal_);

  if (sparsest_ != 0) review_sharing(view);
  if (view.replaces) replace(view);
  for (const ViewUpdate::Sighting& sighting : view.sightings) see(sighting.slot, sighting.reach);
  // After the view has changed, so that an entity's final values go only to those who may still see them.
  if (!journal_->destroyed().empty()) bury_destroyed(view);
  if (!journal_->closing().empty()) leave_closing_tracks();
  if (own_.is_sparse()) close_ranks();
  assert(is_consistent());
}

bool Viewer::is_consistent() const {
  bool consistent = shared_.is_consistent() && own_.ledger().is_consistent();
  std::size_t taken = 0;
  for (std::size_t page = 0; page < own_.pages(); ++page) {
    for_each_seat(page, own_.ledger().page(page).members, [&](std::uint32_t number) {
      const auto [slot, track, reach] = own_[number];
      ++taken;
      consistent &= slot == none || (journal_->alive().contains(slot) && sights_[slot] == Sights::Sight{reach, number});
      consistent &= track == none || (journal_->track_of(slot) == track && !shared_.has(track));
    });
  }
  for (std::size_t page = 0; page < shared_.pages(); ++page)
    consistent &= (shared_.page(page).members & ~journal_->page(page).occupied) == 0;
  return consistent && taken == own_.taken();
}

// Visits the listed slots that have one of `tracks`, which are also in their pages' `mask`, by the shortest way round.
template <class Visit>
void Viewer::for_listed(const ViewUpdate& view, const std::vector<std::uint32_t>& tracks, Seats TrackPage::*mask,
                        Visit visit) {
  constexpr std::size_t steps_per_lookup = 16;
  const auto is_one = [&](std::uint32_t slot) {
    if (!journal_->has_news(slot)) return false;
    const std::uint32_t track = journal_->track_of(slot);
    return (journal_->page(page_of(track)).*mask & bit_of(track)) != 0;
  };
  if (!view.open && !view.replaces) {
    for (const std::uint32_t slot : view.news) {
      if (is_one(slot) && sights_.lists(slot)) visit(slot, journal_->track_of(slot));
    }
    return;
  }
  if (tracks.size() * steps_per_lookup <= sights_.size()) {
    for (const std::uint32_t track : tracks) {
      if (const std::uint32_t slot = journal_->track(track).slot; sights_.lists(slot)) visit(slot, track);
    }
    return;
  }
  std::vector<std::uint32_t>& slots = journal_->scratch();
  sights_.for_each([&](std::uint32_t slot) {
    if (is_one(slot)) slots.push_back(slot);
  });
  for (const std::uint32_t slot : slots) visit(slot, journal_->track_of(slot));
}

TANDEM_SELDOM void Viewer::seat_opened_tracks(const ViewUpdate& view) {
  if (sights_.is_open()) {
    for (std::size_t page = 0; page < journal_->pages(); ++page) {
      const TrackPage& masks = journal_->page(page);
      if (masks.opened == 0) continue;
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
  for_listed(view, journal_->opened(), &TrackPage::opened, [&](std::uint32_t slot, std::uint32_t track) {
    if (sights_.is_open()) shared_.release(page_of(track), bit_of(track));
    const Sights::Sight sight = sights_[slot];
    if (sight.reach == 0) return;
    if (sight.seat != none && own_.is_pinned(sight.seat)) {
      own_.set_track(sight.seat, track);
    } else {
      place(slot, sight.reach, withdraw(slot));
    }
  });
}

TANDEM_SELDOM void Viewer::replace(const ViewUpdate& view) {
  const bool opens = view.open && !sights_.is_open();
  if (opens) open_up();
  if (!view.open && sights_.is_open()) close_up();
  if (sights_.size() == 0) return;
  NumberSet sighted;
  for (const ViewUpdate::Sighting& sighting : view.sightings) sighted.insert(sighting.slot);
  std::vector<std::uint32_t>& slots = journal_->scratch();
  sights_.for_each([&](std::uint32_t slot) { slots.push_back(slot); });
  for (const std::uint32_t slot : slots) {
    if (opens && shares(reach(slot))) place(slot, reach::onlooker, withdraw(slot));
    if (!sighted.contains(slot)) see(slot, sights_.usual_reach());
  }
}

void Viewer::open_up() {
  sights_.set_open(true);
  shared_.resize(journal_->pages());
  waiting_ = journal_->alive();
  sights_.for_each([&](std::uint32_t slot) { waiting_.erase(slot); });
  for (std::size_t page = 0; page < journal_->pages(); ++page) {
    Seats tracked = 0;
    for_each_seat(page, journal_->page(page).occupied, [&](std::uint32_t track) {
      if (waiting_.erase(journal_->track(track).slot)) tracked |= bit_of(track);
    });
    shared_.put(page, tracked, {.initial = true});
  }
}

void Viewer::close_up() {
  sights_.set_open(false);
  journal_->alive().for_each_except(std::exchange(waiting_, {}), [&](std::uint32_t slot) {
    if (!sights_.lists(slot)) sights_.set(slot, {reach::onlooker});
  });
  // What was listed only as hidden must go, since such a view hears of no entity that it does not hold.
  std::vector<std::uint32_t>& slots = journal_->scratch();
  sights_.for_each([&](std::uint32_t slot) { slots.push_back(slot); });
  for (const std::uint32_t slot : slots) sights_.set(slot, sights_[slot]);
  leave_shared_pages();
}

void Viewer::leave_shared_pages() {
  for (std::size_t page = 0; page < shared_.pages(); ++page) {
    for_each_seat(page, shared_.page(page).members, [&](std::uint32_t track) { evict(track, true); });
  }
}

bool Viewer::is_dense(std::size_t seats, unsigned sparsest) const {
  return seats * sparsest >= std::max<std::size_t>(journal_->track_count(), std::size_t{page_seats} * 4);
}

TANDEM_SELDOM std::size_t Viewer::share(std::uint16_t sparsest) {
  if (is_sharing() || !is_dense(own_.taken(), sparsest) || !has_first_view()) return 0;
  const std::size_t looked_at = own_.taken();
  std::vector<std::uint32_t>& slots = journal_->scratch();
  for (std::size_t page = 0; page < own_.pages(); ++page) {
    for_each_seat(page, own_.page(page).tracked & ~own_.page(page).pinned, [&](std::uint32_t number) {
      if (own_[number].reach == reach::onlooker) slots.push_back(own_[number].slot);
    });
  }
  if (!is_dense(slots.size(), sparsest)) return looked_at;
  sparsest_ = sparsest;
  shared_.resize(journal_->pages());
  for (const std::uint32_t slot : slots) place(slot, reach::onlooker, withdraw(slot));
  return looked_at;
}

TANDEM_SELDOM void Viewer::review_sharing(const ViewUpdate& view) {
  if (!view.open && journal_->now() % history_ticks != 0) return;
  std::size_t seats = 0;
  for (const Ledger::Page& page : shared_.all_pages()) seats += count_of(page.members);
  if (!view.open && is_dense(2 * seats, sparsest_)) return;
  sparsest_ = 0;
  leave_shared_pages();
}

TANDEM_SELDOM void Viewer::see(std::uint32_t slot, Reach reach) {
  const Sights::Sight old = sights_[slot];
  if (reach == old.reach) return;
  const bool same_values = old.reach != 0 && reach != 0 && (journal_->audiences(slot) & (old.reach ^ reach)) == 0;
  if (same_values && old.seat != none && !shares(reach)) {
    own_[old.seat].reach = reach;
    return sights_.set(slot, {reach, old.seat});
  }
  Standing standing = withdraw(slot);
  if (!same_values) standing = {.offered = standing.offered, .initial = standing.initial || is_first_view_};
  place(slot, reach, standing);
}

TANDEM_SELDOM void Viewer::bury_destroyed(const ViewUpdate& view) {
  for (std::size_t page = 0; is_sharing() && page < journal_->pages(); ++page) {
    const Seats destroyed = journal_->page(page).destroyed;
    if (destroyed != 0) shared_.release(page, destroyed & shared_.unheard_of(page));
  }
  own_.bury_leaving(*journal_, [&](std::uint32_t slot) { sights_.erase(slot); });
  for_listed(view, journal_->destroyed(), &TrackPage::destroyed, [&](std::uint32_t slot, std::uint32_t track) {
    const Sights::Sight sight = sights_[slot];
    sights_.erase(slot);
    if (sight.seat == none) return;
    if (const Standing standing = own_.vacate(sight.seat); standing.offered) {
      const Track& buried = journal_->track(track);
      own_.occupy_departing({none, none, sight.reach}, standing, {buried.remains->life, buried.remains});
    }
  });
}

TANDEM_SELDOM void Viewer::leave_closing_tracks() {
  for (std::size_t page = 0; is_sharing() && page < journal_->pages(); ++page) {
    const Seats closing = journal_->page(page).closing & shared_.page(page).members;
    if (closing == 0) continue;
    shared_.release(page, closing & shared_.current(page));
    for_each_seat(page, closing & shared_.page(page).members, [&](std::uint32_t track) { evict(track, false); });
  }
  for (std::size_t page = 0; page < own_.pages(); ++page) {
    for_each_seat(page, own_.page(page).tracked, [&](std::uint32_t number) {
      const std::uint32_t track = own_[number].track;
      if ((journal_->page(page_of(track)).closing & bit_of(track)) != 0) own_.set_track(number, none);
    });
  }
}

// Scattered seats would cost bytes and memory for as long as their entities keep changing.
TANDEM_SELDOM void Viewer::close_ranks() {
  const std::size_t last = own_.pages() - 1;
  for_each_seat(last, own_.page(last).tracked & ~own_.page(last).pinned, [&](std::uint32_t number) {
    const OwnSeats::Seat seat = own_[number];
    place(seat.slot, seat.reach, withdraw(seat.slot));
  });
}

void Viewer::warm(unsigned age) const {
  shared_.warm(age);
  own_.warm(age, journal_->now());
}

void Viewer::trim() {
  if (!is_sharing()) shared_.resize(0);
  // An open view seldom needs own seats. Any other soon needs a page again.
  own_.trim(sights_.is_open() ? 0 : 1);
}

// Takes the entity from wherever it is. place() must follow.
Standing Viewer::withdraw(std::uint32_t slot) {
  const Seat seat = seat_of(slot);
  if (seat.number != none) return seat.side == Side::own ? own_.vacate(seat.number) : shared_.take(seat.number);
  if (waiting_.erase(slot)) return {.initial = true};
  return reach(slot) == 0 ? Standing{} : Standing::up_to_date();
}

void Viewer::place(std::uint32_t slot, Reach reach, Standing standing) {
  const std::uint32_t track = journal_->track_of(slot);
  std::uint32_t seat = none;
  if (reach == 0) {
    if (standing.offered) seat = own_.occupy({slot, none, 0}, {.offered = true});
  } else if (track != none && shares(reach)) {
    shared_.put(page_of(track), bit_of(track), standing);
  } else if (track != none || !standing.current) {
    seat = own_.occupy({slot, track, reach}, standing);
  }
  sights_.set(slot, {reach, seat});
}

// Moves a shared seat's entity to an own seat.
std::uint32_t Viewer::evict(std::uint32_t track, bool keep_track) {
  const Track& evicted = journal_->track(track);
  const Standing standing = shared_.take(track);
  // While a view leaves the shared pages, those destroyed in this very tick are yet to be buried.
  if (evicted.remains && (is_sharing() || evicted.slot == none)) {
    if (standing.current || !standing.offered) return none;
    return own_.occupy_departing({none, none, reach::onlooker}, standing, {evicted.remains->life, evicted.remains});
  }
  const std::uint32_t seat = own_.occupy({evicted.slot, keep_track ? track : none, reach::onlooker}, standing);
  sights_.set(evicted.slot, {reach::onlooker, seat});
  return seat;
}

std::pair<std::size_t, Seats> Viewer::seat_waiting(std::size_t most) {
  for (Seats seats = 0;;) {
    const std::uint32_t slot = waiting_.lowest();
    waiting_.erase(slot);
    const std::uint32_t seat = own_.occupy({slot, none, reach::onlooker}, {.initial = true});
    sights_.set(slot, {reach::onlooker, seat});
    seats |= bit_of(seat);
    const bool page_is_full = own_.ledger().page(page_of(seat)).members == ~Seats{0};
    if (--most == 0 || waiting_.empty() || page_is_full) return {page_of(seat), seats};
  }
}

std::uint32_t Viewer::pin(Seat seat) {
  const std::uint32_t number = seat.side == Side::own ? seat.number : evict(seat.number, true);
  own_.pin(number);
  return number;
}

Viewer::Seat Viewer::seat_of(std::uint32_t slot) const {
  if (const std::uint32_t own = sights_[slot].seat; own != none) return {Side::own, own};
  const std::uint32_t track = journal_->track_of(slot);
  return {Side::shared, shared_.has(track) ? track : none};
}

TANDEM_SELDOM Viewer::Seat Viewer::hasten(std::uint32_t slot) {
  if (is_waiting(slot)) place(slot, reach::onlooker, withdraw(slot));
  return seat_of(slot);
}

TANDEM_SELDOM std::vector<std::pair<Life, Viewer::Seat>> Viewer::departing() const {
  std::vector<std::pair<Life, Seat>> seats;
  own_.for_each_departure([&](std::uint32_t number, const OwnSeats::Departure& departure) {
    seats.emplace_back(departure.life, Seat{Side::own, number});
  });
  for (std::size_t page = 0; page < shared_.pages(); ++page) {
    for_each_seat(page, journal_->page(page).dead & shared_.page(page).members, [&](std::uint32_t track) {
      seats.emplace_back(journal_->track(track).remains->life, Seat{Side::shared, track});
    });
  }
  return seats;
}

Subject Viewer::subject(Seat seat) const {
  if (seat.side == Side::shared) return journal_->subject_of_track(seat.number, reach::onlooker);
  const OwnSeats::Seat& own = own_[seat.number];
  if (own.track != none) return journal_->subject_of_track(own.track, own.reach);
  if (own.slot != none)
    return own.reach != 0 ? journal_->subject_of_slot(own.slot, own.reach) : Subject{journal_->life(own.slot)};
  const OwnSeats::Departure& departure = own_.departure(seat.number);
  return departure.remains ? departure.remains->subject(own.reach) : Subject{departure.life};
}

Tick Viewer::changed_at(Seat seat) const {
  if (seat.side == Side::shared) return journal_->track(seat.number).changed_at;
  const OwnSeats::Seat& own = own_[seat.number];
  return own.slot == none || own.reach == 0 ? 0 : journal_->changed_at(own.slot);
}

bool Viewer::holds_exactly_its_view() const {
  const auto lacks_some = [](const Ledger::Page& page) { return page.absent != 0; };
  if (!waiting_.empty() || own_.departures() != 0 || std::ranges::any_of(own_.ledger().all_pages(), lacks_some))
    return false;
  for (std::size_t page = 0; page < shared_.pages(); ++page) {
    const Seats dying = journal_->page(page).dead & shared_.page(page).members & ~shared_.current(page);
    if (dying != 0 || lacks_some(shared_.page(page))) return false;
  }
  return true;
}

std::uint32_t Viewer::next_visible() {
  const std::uint32_t slot = sights_.is_open() ? journal_->alive().next(cursor_) : sights_.next(cursor_);
  return slot != none && reach(slot) != 0 && !journal_->is_destroyed(slot) ? slot : none;
}

}  // namespace tandem::replication
