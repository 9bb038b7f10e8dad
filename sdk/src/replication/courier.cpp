#include "replication/courier.hpp"

#include "wire/record.hpp"

namespace tandem::replication {
namespace {

constexpr std::array sides{Side::own, Side::shared};

Seats lowest(Seats seats, std::size_t count) {
  Seats rest = seats;
  for (; count > 0 && rest != 0; --count) rest &= rest - 1;
  return seats & ~rest;
}

}  // namespace

std::size_t Courier::Estimate::end_tick() {
  if (count == 0) return 0;
  bytes_each += (static_cast<float>(std::exchange(bytes, 0)) / static_cast<float>(count) - bytes_each) / 2;
  return std::exchange(count, 0);
}

Courier::Debts Courier::count_debts() const {
  Debts debts;
  for (const Side side : sides) {
    for (const Ledger::Page& masks : viewer_.ledger(side).all_pages()) {
      debts.deltas += count_of(masks.due & masks.bound);
      if ((masks.due & ~masks.bound) == 0) continue;
      debts.absent += count_of(masks.due & masks.absent);
      debts.records += count_of(masks.due & ~masks.bound & ~masks.absent);
    }
  }
  return debts;
}

void Courier::send_singly(wire::Outbox& outbox, const Terms& terms) {
  const Debts debts = count_debts();
  const bool has_bulk = viewer_.has_waiting() || !transfers_.empty();
  const std::ptrdiff_t allowance = outbox.allowance();
  own_spawns_sent_ = 0;
  if (allowance <= 0) {
    const std::size_t owned = terms.had_room ? send_owned(outbox, terms) : 0;
    updates_deferred_ += debts.deltas + debts.records - owned;
    updates_sent_ += delta_.end_tick() + record_.end_tick();
    return;
  }
  overdraft_ = -std::max<std::ptrdiff_t>(allowance / 4, wire::max_item_size / 2);
  send_changes(outbox, terms, debts, debts.absent != 0 || has_bulk ? allowance - allowance / 4 : allowance);
  // A client takes it for loss when several moving entities fall silent at once, and would extrapolate them.
  if (std::exchange(were_moving_, debts.deltas > 1) && debts.deltas == 0) outbox.add({}, 0);
  updates_sent_ += delta_.end_tick() + record_.end_tick();
  if (debts.absent == 0 && !has_bulk && transfers_.empty()) return;

  spawns_left_ = terms.own_spawns;
  if (debts.absent != 0) send_absent(outbox, terms, has_bulk ? outbox.allowance() / 4 : 0);
  if (!transfers_.empty()) send_pieces(outbox, terms.now, viewer_.has_waiting() ? outbox.allowance() / 2 : 0);
  if (viewer_.has_waiting() && !viewer_.is_behind_on_removals()) send_waiting(outbox);
  own_spawns_sent_ = static_cast<std::uint32_t>(terms.own_spawns - spawns_left_);
  updates_sent_ += spawn_.end_tick();
}

void Courier::send_changes(wire::Outbox& outbox, const Terms& terms, const Debts& debts, std::ptrdiff_t room) {
  const float wanted = delta_.bytes_for(debts.deltas) + record_.bytes_for(debts.records);
  const std::size_t changes = debts.deltas + debts.records;
  const bool chooses =
      wanted + spawn_.bytes_for(debts.absent) > static_cast<float>(room) || terms.scheduler.has_intervals();
  if (chooses) {
    const float share = std::min(1.0F, static_cast<float>(room) / std::max(wanted, 1.0F));
    const auto fits = static_cast<std::size_t>(static_cast<float>(changes) * share);
    const std::size_t most = share < 1 ? std::max<std::size_t>(fits, terms.in_debt ? 0 : 1) : SIZE_MAX;
    updates_deferred_ += terms.scheduler.choose(viewer_, terms.client, most, terms.now);
  } else if (viewer_.ledger(Side::shared).pages() != 0) {
    send_from_sheet(outbox, terms);
    if (delta_.count == changes) return;
  }
  std::size_t cut_off = 0;
  for (const Side side : sides) {
    const Ledger& ledger = viewer_.ledger(side);
    for (std::size_t page = 0, pages = ledger.pages(); page < pages; ++page) {
      const Seats seats =
          chooses ? terms.scheduler.chosen(side, page) : viewer_.due(side, page) & ~ledger.page(page).absent;
      if (seats == 0) continue;
      if (outbox.allowance() > overdraft_) {
        send_page(outbox, terms, side, page, seats);
      } else {
        cut_off += count_of(seats);
      }
    }
  }
  if (cut_off != 0) updates_deferred_ += cut_off - std::min(cut_off, send_owned(outbox, terms));
}

// Neither reliable data nor a wrong guess at what fits may cost a client its own entity.
TANDEM_SELDOM std::size_t Courier::send_owned(wire::Outbox& outbox, const Terms& terms) {
  const std::size_t count = terms.scheduler.choose_owned(viewer_, terms.client, 1);
  for (const Side side : sides) {
    for (std::size_t page = 0, pages = viewer_.ledger(side).pages(); page < pages; ++page) {
      const Seats seats = terms.scheduler.chosen(side, page) & ~viewer_.ledger(side).page(page).absent;
      if (seats != 0) send_page(outbox, terms, side, page, seats);
    }
  }
  return count;
}

// The short way for most of the shared pages. Whatever it leaves due goes the long way.
void Courier::send_from_sheet(wire::Outbox& outbox, const Terms& terms) {
  Encoder::Sheet* sheet = encoder_.sheet(age_, terms.book);
  if (sheet == nullptr) return;
  Ledger& ledger = viewer_.ledger(Side::shared);
  const unsigned gap = wire::Baseline::usual_gap(age_);
  const Seats* const newer = ledger.known(age_);
  const Seats* const older = ledger.known(age_ + gap);
  const Seats* const changed = viewer_.changes(Side::shared)[terms.now];
  const std::span<Ledger::Page> masks = ledger.all_pages();
  const Encoder::Sheet::Chunk* const chunks = sheet->chunks.data();
  const auto ready_in = [&](std::size_t page) {
    const Seats seats = masks[page].due & masks[page].bound;
    return (seats & ~(newer[page] & older[page])) == 0 ? seats : 0;
  };
  const auto is_ready = [&](std::size_t page) {
    const Seats seats = ready_in(page);
    if (seats == chunks[page].seats || seats == 0 || chunks[page].seats != 0) [[likely]]
      return seats == chunks[page].seats && seats != 0;
    encoder_.add_to_sheet(*sheet, viewer_, page,
                          {seats, {static_cast<std::uint8_t>(age_), static_cast<std::uint8_t>(gap)}});
    return chunks[page].seats == seats;
  };
  const auto pages = static_cast<std::uint32_t>(masks.size());
  for (std::uint32_t page = 0; page < pages && outbox.allowance() > overdraft_;) {
    while (page < pages && !is_ready(page)) ++page;
    if (page == pages) return;
    const std::uint32_t first = page;
    const std::size_t start = chunks[first].start;
    const std::size_t limit =
        start + std::min(chunks[first].size <= outbox.room() ? outbox.room() : SIZE_MAX, wire::max_item_size);
    std::size_t end = start;
    std::size_t rows = 0;
    Seats unusual = 0;
    const auto follows = [&] { return chunks[page].start == end && end + chunks[page].size <= limit; };
    do {
      // The inner loop makes no call, and is all that any client but the first runs.
      do {
        const Encoder::Sheet::Chunk chunk = chunks[page];
        end += chunk.size;
        rows += chunk.rows;
        unusual |= chunk.seats ^ changed[page];
        masks[page].due &= ~chunk.seats;
      } while (++page < pages && chunks[page].seats != 0 && ready_in(page) == chunks[page].seats && follows());
    } while (page < pages && is_ready(page) && follows());
    outbox.add({sheet->bytes.data() + start, end - start}, page - first);
    delta_.add(rows, end - start);
    if (unusual == 0) in_flight_.add_run(first, page - first, terms.now);
    for (std::uint32_t each = first; unusual != 0 && each < page; ++each) {
      in_flight_.add({Side::shared, each, chunks[each].seats, chunks[each].seats});
    }
  }
}

TANDEM_SELDOM void Courier::send_page(wire::Outbox& outbox, const Terms& terms, Side side, std::size_t page,
                                      Seats seats) {
  const Ledger& ledger = viewer_.ledger(side);
  if (const Seats bound = seats & ledger.page(page).bound) {
    seats &= ~bound;
    send_deltas(outbox, terms, side, page, bound);
  }
  while (seats != 0) {
    const auto [cohort, since] = ledger.take_cohort(page, seats);
    send_records(outbox, side, page, cohort, since);
  }
}

void Courier::send_deltas(wire::Outbox& outbox, const Terms& terms, Side side, std::size_t page, Seats seats) {
  Ledger& ledger = viewer_.ledger(side);
  std::array<Cohort, page_seats> cohorts;  // NOLINT(*-member-init): filled up to `count`
  const std::size_t count = ledger.choose_baselines(page, seats, age_, cohorts.data());
  const std::string_view chunk = encoder_.deltas(viewer_, side, page, {cohorts.data(), count}, terms.book);
  if (chunk.size() > wire::max_item_size) {
    const std::size_t parts = chunk.size() / (wire::max_item_size / 3) + 1;
    const std::size_t each = std::max<std::size_t>(count_of(seats) / parts, 1);
    for (Seats part = 0; seats != 0; seats &= ~part) send_deltas(outbox, terms, side, page, part = lowest(seats, each));
    return;
  }
  outbox.add(chunk, 1);
  note_sent({side, static_cast<std::uint32_t>(page), seats, seats});
  delta_.add(count_of(seats), chunk.size());
}

void Courier::send_records(wire::Outbox& outbox, Side side, std::size_t page, Seats seats, Tick since) {
  const Encoder::Records records = encoder_.records(viewer_, side, page, seats, since);
  Seats rest = seats & ~records.oversized;
  std::uint32_t start = 0;
  auto next = records.ends.begin();
  while (next != records.ends.end() && outbox.allowance() > overdraft_) {
    const std::size_t room = *next - start <= outbox.room() ? outbox.room() : wire::max_item_size;
    const auto last = std::upper_bound(next, records.ends.end(), start + room);
    const Seats part = last == records.ends.end() ? rest : lowest(rest, last - next);
    outbox.add({records.bytes + start, last[-1] - start}, 1);
    note_sent({side, static_cast<std::uint32_t>(page), part, part & records.with_rows});
    rest &= ~part;
    start = last[-1];
    next = last;
  }
  (since == 0 ? spawn_ : record_).add(next - records.ends.begin(), start);
  if (since != 0) updates_deferred_ += count_of(rest);

  if (records.oversized == 0) return;
  for_each_seat(page, records.oversized, [&](std::uint32_t number) { transfers_.add({viewer_.pin({side, number})}); });
  redact();
}

// Goes round the pages, so that an entity whose spawn is still in flight does not keep the turn by changing.
TANDEM_SELDOM void Courier::send_absent(wire::Outbox& outbox, const Terms& terms, std::ptrdiff_t reserve) {
  const std::size_t own_pages = viewer_.ledger(Side::own).pages();
  const std::size_t seats_in_all = (own_pages + viewer_.ledger(Side::shared).pages()) * page_seats;
  const std::size_t end = absent_cursor_ + seats_in_all;
  std::size_t cursor = absent_cursor_;
  while (cursor < end && outbox.allowance() > reserve) {
    const std::size_t index = cursor % seats_in_all / page_seats;
    const Side side = index < own_pages ? Side::own : Side::shared;
    const std::size_t page = side == Side::own ? index : index - own_pages;
    Seats ahead = viewer_.due(side, page) & viewer_.ledger(side).page(page).absent & ~Seats{0} << cursor % page_seats;
    if (ahead != 0 && viewer_.is_behind_on_removals()) ahead &= ~viewer_.ledger(side).unheard_of(page);
    auto fits = static_cast<std::size_t>(static_cast<float>(outbox.allowance() - reserve) / spawn_.bytes_each) + 1;
    if (side == Side::own && ahead != 0) {
      if (spawns_left_ == 0) break;
      fits = std::min(fits, spawns_left_);
    }
    const Seats seats = lowest(ahead, fits);
    if (seats != 0) send_page(outbox, terms, side, page, seats);
    if (side == Side::own) spawns_left_ -= count_of(seats);
    cursor += (seats == ahead ? page_seats : wire::width_of(seats)) - cursor % page_seats;
  }
  absent_cursor_ = cursor < end ? cursor % seats_in_all : 0;
}

TANDEM_SELDOM void Courier::send_waiting(wire::Outbox& outbox) {
  while (viewer_.has_waiting() && outbox.allowance() > 0 && spawns_left_ > 0) {
    const auto fits = static_cast<std::size_t>(static_cast<float>(outbox.allowance()) / spawn_.bytes_each) + 1;
    const auto [page, seats] = viewer_.seat_waiting(std::min(fits, spawns_left_));
    spawns_left_ -= count_of(seats);
    send_records(outbox, Side::own, page, seats, 0);
  }
}

TANDEM_SELDOM void Courier::send_pieces(wire::Outbox& outbox, Tick now, std::ptrdiff_t reserve) {
  constexpr std::size_t least_piece = 160;
  updates_sent_ += transfers_.start(viewer_, encoder_, now);
  while (outbox.allowance() > reserve) {
    const std::size_t room =
        outbox.room() >= least_piece ? std::min(outbox.room(), wire::max_item_size) : wire::max_item_size;
    const auto piece =
        transfers_.next_piece(std::clamp<std::size_t>(outbox.allowance() - reserve, least_piece, room), now);
    if (!piece) return;
    outbox.add(piece->item, 1);
    in_flight_.add_piece(piece->transfer, piece->segment);
  }
}

void Courier::note_sent(const InFlight::Page& page) {
  viewer_.ledger(page.side).sent(page.number, page.seats);
  in_flight_.add(page);
}

TANDEM_WHOLE void Courier::delivered(const wire::Receipt& receipt) {
  acknowledged_ = std::max(acknowledged_, receipt.tick);
  if (receipt.first == receipt.end) return;
  age_ = static_cast<unsigned>(std::min<Tick>(now_ - receipt.tick + 1, history_ticks));
  in_flight_.read(
      receipt, viewer_.changes(Side::shared), [&](const InFlight::Page& page) { book(page, receipt.tick); },
      [&](std::uint32_t transfer, wire::Segment segment) { book_piece(transfer, segment); },
      [&](std::size_t first, std::size_t pages) {
        if (receipt.tick == now_)
          viewer_.ledger(Side::shared).delivered_now(first, pages, viewer_.changes(Side::shared));
        return receipt.tick == now_;
      });
}

void Courier::book(const InFlight::Page& page, Tick tick) {
  Ledger& ledger = viewer_.ledger(page.side);
  ledger.delivered(page.number, page.seats, page.rows, tick, viewer_.changes(page.side));
  if (ledger.remembers(tick)) return;
  for_each_seat(page.number, page.seats, [&](std::uint32_t number) {
    if (viewer_.changed_at({page.side, number}) <= tick) {
      ledger.still_current(page.number, bit_of(number));
    } else {
      ledger.lost(page.number, bit_of(number));
    }
  });
}

TANDEM_SELDOM void Courier::book_piece(std::uint32_t transfer, wire::Segment segment) {
  const auto finished = transfers_.delivered(transfer, segment);
  if (!finished) return;
  for (const auto& [life, seat, has_moved] : finished->members) {
    if (seat != none) viewer_.unpin(seat);
    if (!has_moved) book({Side::own, page_of(seat), bit_of(seat), 0}, finished->tick);
  }
}

TANDEM_SELDOM void Courier::lost(const wire::Receipt& receipt) {
  in_flight_.read(
      receipt, viewer_.changes(Side::shared),
      [&](const InFlight::Page& page) { viewer_.ledger(page.side).lost(page.number, page.seats); },
      [&](std::uint32_t transfer, wire::Segment segment) { transfers_.lost(transfer, segment); },
      [](std::size_t, std::size_t) { return false; });
}

void Courier::reconcile(Tick now) {
  now_ = now;
  // A client that is short of room asks for seats of its own choosing, which nobody shares.
  if (std::exchange(deferred_before_, updates_deferred_) == updates_deferred_) encoder_.relieve(viewer_);
  if (!transfers_.empty()) transfers_.follow(viewer_);
  redact();
  viewer_.trim();
}

void Courier::forget_everything() {
  in_flight_.void_all();
  transfers_.cancel_all();
}

}  // namespace tandem::replication
