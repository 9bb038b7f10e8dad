#include "replication/ledger.hpp"

#include <algorithm>
#include <cassert>

#include "base/hints.hpp"

namespace tandem::replication {

using wire::Baseline;
using wire::history_ticks;

TANDEM_SELDOM void Ledger::reallocate(std::size_t pages) {
  pages_.resize(pages);
  details_.resize(pages);
  known_.resize(pages);
  if (pages_.capacity() <= 3 * pages) return;
  pages_.shrink_to_fit();
  details_.shrink_to_fit();
}

TANDEM_SELDOM void Ledger::set_since(std::size_t page, Seats seats, Tick tick) {
  auto& since = details_[page].since;
  if (!since) since = std::make_unique<std::array<Tick, page_seats>>();
  for_each_seat(0, seats, [&](std::uint32_t seat) { (*since)[seat] = std::max((*since)[seat], tick); });
}

void Ledger::put(std::size_t page, Seats seats, Standing standing) {
  if (seats == 0) return;
  assert((pages_[page].members & seats) == 0);
  pages_[page].members |= seats;
  if (standing.current) return still_current(page, seats);
  pages_[page].due |= seats;
  if (standing.absent) {
    pages_[page].absent |= seats;
    if (standing.offered) details_[page].offered |= seats;
    if (standing.initial) details_[page].initial |= seats;
  } else {
    set_since(page, seats, standing.since);
  }
}

Standing Ledger::take(std::uint32_t seat) {
  const std::size_t page = page_of(seat);
  const Seats bit = bit_of(seat);
  Seats rest = bit;
  const Standing standing{.since = take_cohort(page, rest).second,
                          .current = (current(page) & bit) != 0,
                          .absent = (pages_[page].absent & bit) != 0,
                          .offered = (unheard_of(page) & bit) == 0,
                          .initial = (details_[page].initial & bit) != 0};
  release(page, bit);
  return standing;
}

TANDEM_SELDOM void Ledger::release(std::size_t page, Seats seats) {
  if (seats == 0) return;
  Page& masks = pages_[page];
  Details& details = details_[page];
  for (Seats* mask : {&masks.members, &masks.due, &masks.bound, &masks.absent, &details.offered, &details.initial}) {
    *mask &= ~seats;
  }
  known_.erase(page, seats);
  if (details.since) for_each_seat(0, seats, [&](std::uint32_t seat) { (*details.since)[seat] = 0; });
  if (details.urgency) for_each_seat(0, seats, [&](std::uint32_t seat) { details.urgency->accumulated[seat] = 0; });
  details.released |= seats;
  redacting_ = true;
}

void Ledger::unbind(std::size_t page, Seats seats) {
  if (seats == 0) return;
  pages_[page].bound &= ~seats;
  details_[page].unbound |= seats;
  redacting_ = true;
}

TANDEM_SELDOM void Ledger::sweep() {
  for (std::size_t page = 0; page < pages(); ++page) {
    Page& masks = pages_[page];
    unbind(page, masks.bound & ~std::exchange(masks.heard, 0));
    if (masks.members != current(page)) continue;
    details_[page].since.reset();
    details_[page].urgency.reset();
  }
}

void Ledger::advance(Tick now, const SeatLog& changes) {
  assert(now == now_ + 1);
  if (now % idle_binding_ticks == 0) sweep();
  now_ = now;
  Seats* const known = known_[now];  // Still holds the tick that now leaves the log.
  const Seats* const before = known_[now - 1];
  const Seats* const changed = changes[now];
  const std::span<Page> all = pages_;
  Seats fading = 0;
  for (std::size_t page = 0; page < all.size(); ++page) fading |= known[page] & ~before[page];
  for (std::size_t page = 0; fading != 0 && page < all.size(); ++page) {
    if (const Seats seats = known[page] & ~before[page]) remember_since(page, seats);
  }
  for (std::size_t page = 0; page < all.size(); ++page) {
    const Seats seats = changed[page];
    known[page] = before[page] & ~seats;
    all[page].due |= seats & all[page].members;
  }
}

// The seats were known at the tick that is leaving the log. That must be noted, unless they are known at a later one.
TANDEM_SELDOM void Ledger::remember_since(std::size_t page, Seats seats) {
  for (unsigned back = 2; seats != 0 && back < history_ticks; ++back) seats &= ~known_[now_ - back][page];
  if (seats != 0) set_since(page, seats, now_ - history_ticks);
}

std::size_t Ledger::choose_baselines(std::size_t page, Seats seats, unsigned age, Cohort* cohorts) const {
  std::size_t count = 0;
  const auto at_age = [&](unsigned back) {
    Seats rest = seats & known_[now_ - back][page];
    seats &= ~rest;
    const auto pair_with = [&](unsigned gap, Seats known) {
      if ((rest & known) != 0) cohorts[count++] = {rest & known, {std::uint8_t(back), std::uint8_t(gap)}};
      rest &= ~known;
    };
    const unsigned widest = history_ticks - 1 - back;
    const unsigned usual = std::min(Baseline::usual_gap(back), widest);
    for (unsigned gap = usual; gap > 0 && rest != 0; --gap) pair_with(gap, known_[now_ - back - gap][page]);
    for (unsigned gap = usual + 1; gap <= widest && rest != 0; ++gap) pair_with(gap, known_[now_ - back - gap][page]);
    pair_with(0, rest);
  };
  for (unsigned back = age; back < history_ticks && seats != 0; ++back) at_age(back);
  for (unsigned back = std::min(age, history_ticks) - 1; back > 0 && seats != 0; --back) at_age(back);
  if (seats != 0) cohorts[count++] = {seats, {}};
  return count;
}

std::pair<Seats, Tick> Ledger::take_cohort(std::size_t page, Seats& seats) const {
  const auto take = [&](Seats taken, Tick since) {
    seats &= ~taken;
    return std::pair(taken, since);
  };
  if (const Seats absent = seats & pages_[page].absent) return take(absent, 0);
  for (unsigned back = 0; back < history_ticks; ++back) {
    if (const Seats known = seats & known_[now_ - back][page]) return take(known, now_ - back);
  }
  const auto& since = *details_[page].since;
  const Tick first = since[std::countr_zero(seats)];
  Seats alike = 0;
  for_each_seat(0, seats, [&](std::uint32_t seat) { alike |= since[seat] == first ? bit_of(seat) : 0; });
  return take(alike, first);
}

void Ledger::delivered(std::size_t page, Seats seats, Seats rows, Tick tick, const SeatLog& changes) {
  Page& masks = pages_[page];
  assert(tick <= now_ && (seats & ~masks.members) == 0 && (rows & ~seats) == 0);
  if (tick + idle_binding_ticks > now_) masks.heard |= rows;
  if (tick == now_ && (seats & ~(rows & masks.bound)) == 0) {
    known_[tick][page] |= seats;
    masks.due &= ~seats;
    return;
  }
  // A bound seat may be known only at ticks for which the client has its row.
  seats &= ~masks.bound | rows;
  if (const Seats newly_bound = rows & ~masks.bound) {
    known_.erase(page, newly_bound);
    masks.bound |= newly_bound;
  }
  if ((masks.absent & seats) != 0) {
    masks.absent &= ~seats;
    details_[page].initial &= ~seats;
  }
  if (!remembers(tick)) return set_since(page, seats, tick);
  known_[tick][page] |= seats;
  while (++tick <= now_) {
    seats &= ~changes[tick][page];
    known_[tick][page] |= seats;
  }
  masks.due &= ~seats;
}

void Ledger::delivered_now(std::size_t first, std::size_t count, const SeatLog& changes) {
  Seats* known = known_[now_] + first;
  const Seats* changed = changes[now_] + first;
  for (Page& masks : all_pages().subspan(first, count)) {
    const Seats seats = *changed++;
    *known++ |= seats;
    masks.heard |= seats;
    masks.due &= ~seats;
  }
}

void Ledger::redact(std::size_t page, Seats& seats, Seats& rows) const {
  const Seats released = page < pages() ? details_[page].released : ~Seats{0};
  seats &= ~released;
  rows &= seats;
  if (rows != 0) rows &= ~details_[page].unbound;
}

void Ledger::forget_redactions() {
  if (!redacting_) return;
  for (Details& details : details_) details.released = details.unbound = 0;
  redacting_ = false;
}

void Ledger::warm(unsigned age) const {
  const std::size_t count = std::min<std::size_t>(pages(), 32);
  if (count == 0) return;
  prefetch(pages_.data(), count * sizeof(Page));
  const std::size_t bytes = count * sizeof(Seats);
  prefetch(known_[now_ + 1], bytes);
  prefetch(known_[now_], bytes);
  if (age > 1) prefetch(known_[now_ + 1 - age], bytes);
  prefetch(known_[now_ + 1 - age - Baseline::usual_gap(age)], bytes);
}

bool Ledger::is_consistent() const {
  for (std::size_t page = 0; page < pages(); ++page) {
    const Page& masks = pages_[page];
    const Seats mentioned = masks.due | masks.bound | masks.absent | current(page) | details_[page].initial;
    if ((mentioned & ~masks.members) != 0 || (masks.absent & (masks.bound | current(page))) != 0) return false;
  }
  return true;
}

bool Ledger::settled() const {
  for (std::size_t page = 0; page < pages(); ++page) {
    if (pages_[page].members != current(page)) return false;
  }
  return true;
}

bool Ledger::lacks_first_view() const {
  return std::ranges::any_of(details_, [](const Details& details) { return details.initial != 0; });
}

Ledger::Urgency& Ledger::urgency(std::size_t page) {
  std::unique_ptr<Urgency>& urgency = details_[page].urgency;
  if (!urgency) urgency = std::make_unique<Urgency>();
  return *urgency;
}

}  // namespace tandem::replication
