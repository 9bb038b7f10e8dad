#include "replication/encoder.hpp"

#include <cassert>

#include "wire/outbox.hpp"

namespace tandem::replication {
namespace {

// Past this many, a page's requests are too varied for a search to pay.
constexpr std::size_t most_memos = 32;

// Clients see one run of page numbers, in which own and shared pages alternate.
std::uint32_t wire_page(Side side, std::size_t page) {
  return static_cast<std::uint32_t>(2 * page + (side == Side::shared ? 0 : 1));
}

}  // namespace

Encoder::PageMemos* Encoder::memos_for(Side side, std::size_t page) {
  if (side == Side::own || itemizer_.is_on()) return nullptr;
  if (page >= memos_.size()) memos_.resize(page + 1);
  return &memos_[page];
}

// The history is only as deep as clients have needed so far.
wire::Baseline Encoder::within_history(wire::Baseline baseline) {
  History& history = journal_.history();
  const Tick kept = history.newest() - history.oldest();
  if (baseline.age + baseline.gap <= kept) return baseline;
  history.deepen(baseline.age + baseline.gap + 1U);
  return baseline.age <= kept ? wire::Baseline{baseline.age, 0} : wire::Baseline{};
}

Encoder::Sheet* Encoder::sheet(unsigned age, const wire::Codebook& book) {
  if (age + wire::Baseline::usual_gap(age) >= history_ticks || itemizer_.is_on()) return nullptr;
  Sheet& sheet = sheets_[age];
  if (std::exchange(sheet.tick, journal_.now()) != journal_.now()) {
    sheet.book = &book;
    sheet.chunks.assign(journal_.pages(), {});
    sheet.bytes.clear();
  }
  return sheet.book == &book ? &sheet : nullptr;
}

void Encoder::add_to_sheet(Sheet& sheet, const Viewer& viewer, std::size_t page, Cohort cohort) {
  const std::string_view chunk = deltas(viewer, Side::shared, page, {&cohort, 1}, *sheet.book);
  if (chunk.size() > wire::max_item_size) return;
  sheet.chunks[page] = {cohort.seats, static_cast<std::uint32_t>(sheet.bytes.size()),
                        static_cast<std::uint16_t>(chunk.size()), static_cast<std::uint16_t>(count_of(cohort.seats))};
  sheet.bytes.append(chunk);
}

std::string_view Encoder::deltas(const Viewer& viewer, Side side, std::size_t page, std::span<const Cohort> cohorts,
                                 const wire::Codebook& book) {
  PageMemos* memos = memos_for(side, page);
  if (memos == nullptr) return encode_deltas(viewer, side, page, cohorts, book);
  for (const DeltaMemo& memo : memos->deltas) {
    if (memo.first == cohorts[0] && memo.book == &book && memo.cohorts == cohorts.size() &&
        std::equal(cohorts.begin() + 1, cohorts.end(), cohorts_.begin() + memo.later_cohorts)) {
      return {bytes_.data() + memo.start, memo.size};
    }
  }
  const std::string_view chunk = encode_deltas(viewer, side, page, cohorts, book);
  if (memos->deltas.size() < most_memos) {
    memos->deltas.push_back({cohorts[0], &book, static_cast<std::uint32_t>(cohorts.size()),
                             static_cast<std::uint32_t>(cohorts_.size()), static_cast<std::uint32_t>(kept_bytes_),
                             static_cast<std::uint32_t>(chunk.size())});
    cohorts_.insert(cohorts_.end(), cohorts.begin() + 1, cohorts.end());
    bytes_.resize(kept_bytes_);
    kept_bytes_ = bytes_.append(chunk).size();
  }
  return chunk;
}

std::string_view Encoder::encode_deltas(const Viewer& viewer, Side side, std::size_t page,
                                        std::span<const Cohort> cohorts, const wire::Codebook& book) {
  Seats seats = 0;
  for (const Cohort& cohort : cohorts) seats |= cohort.seats;
  History& history = journal_.history();
  const Tick now = history.newest();
  std::array<wire::Delta, page_seats> rows;  // NOLINT(*-member-init): filled up to `count`
  std::size_t count = 0;
  for (const Cohort& cohort : cohorts) {
    const wire::Baseline baseline = within_history(cohort.baseline);
    const History::Frames frames = history.frames(now, baseline);
    for_each_seat(page, cohort.seats, [&](std::uint32_t seat) {
      const OwnSeats::Seat place =
          side == Side::shared ? OwnSeats::Seat{none, seat, reach::onlooker} : viewer.own()[seat];
      const Track& track = journal_.track(place.track);
      assert(track.plan && !track.remains && place.reach != 0);
      const std::size_t index = cohorts.size() == 1 ? count : count_of(seats & (bit_of(seat) - 1));
      rows[index] = frames.delta(track.plan->columns, track.row, place.reach);
      side == Side::own ? rows[index].warm() : prefetch(rows[index].older);
      ++count;
    });
  }
  const std::span<const wire::Delta> deltas(rows.data(), count);
  const std::string_view chunk = chunks_.write(wire_page(side, page), seats, deltas, book);
  learner_.offer(deltas);
  if (side == Side::own) own_rows_ += count;
  if (itemizer_.is_on() && chunk.size() <= wire::max_item_size) {
    const wire::Delta* delta = deltas.data();
    for_each_seat(page, seats, [&](std::uint32_t seat) {
      itemizer_.add(*viewer.subject({side, seat}).entity, *delta++, book);
    });
  }

  return chunk;
}

Encoder::Records Encoder::records(const Viewer& viewer, Side side, std::size_t page, Seats seats, Tick since) {
  const auto view = [&](const RecordMemo& memo) {
    return Records{
        bytes_.data() + memo.start, {ends_.data() + memo.first_end, memo.count}, memo.with_rows, memo.oversized};
  };
  PageMemos* memos = memos_for(side, page);
  if (memos != nullptr) {
    for (const RecordMemo& memo : memos->records) {
      if (memo.seats == seats && memo.since == since) return view(memo);
    }
  }

  bytes_.resize(kept_bytes_);
  ends_.resize(kept_ends_);
  RecordMemo memo{seats, since, 0, 0, static_cast<std::uint32_t>(kept_bytes_), static_cast<std::uint32_t>(kept_ends_),
                  0};
  if (side == Side::own) viewer.own().warm_entities(journal_, page, seats);
  for_each_seat(page, seats, [&](std::uint32_t seat) {
    const Subject subject = viewer.subject({side, seat});
    const std::size_t start = bytes_.size();
    const std::uint32_t wire_seat = wire_page(side, page) * page_seats + seat % page_seats;
    if (records_.write(archive_, subject, {journal_.now(), since, wire_seat, wire::max_item_size})) {
      ends_.push_back(static_cast<std::uint32_t>(bytes_.size() - memo.start));
      memo.with_rows |= subject.plan != nullptr ? bit_of(seat) : 0;
      ++memo.count;
    } else {
      bytes_.resize(start);
      memo.oversized |= bit_of(seat);
    }
  });
  if (memos != nullptr && memos->records.size() < most_memos) {
    memos->records.push_back(memo);
    kept_bytes_ = bytes_.size();
    kept_ends_ = ends_.size();
  }
  return view(memo);
}

std::shared_ptr<const std::string> Encoder::oversized_record(const Subject& subject, Tick since,
                                                             std::size_t most_bytes) {
  // A whole entity names no tick, so its bytes serve later clients too, for as long as it stays the same.
  Oversized& known = oversized_[{subject.life, since, subject.reach}];
  const Tick valid_from = since == 0 && subject.slot != none ? journal_.changed_at(subject.slot) : journal_.now();
  auto record = known.made_at >= valid_from && !itemizer_.is_on() ? known.record.lock() : nullptr;
  if (record) return record->size() <= most_bytes ? record : nullptr;
  std::string bytes;
  OutputArchive archive(bytes);
  if (!records_.write(archive, subject, {journal_.now(), since, none, most_bytes})) return nullptr;
  known = {record = std::make_shared<const std::string>(std::move(bytes)), journal_.now()};
  return record;
}

// In a crowd, clients encode the same rows over and over. A view that fills half of the shared pages loses little by
// using those. A sparser one pays in bytes, so it does only when the tick is in danger.
void Encoder::plan_relief() {
  constexpr std::size_t rows_in_danger = 250'000;
  constexpr std::ptrdiff_t seats_per_tick = 16'384;
  const std::size_t rows = std::exchange(own_rows_, 0);
  relief_left_ = rows > 4 * journal_.track_count() ? seats_per_tick : 0;
  sparsest_shared_ = rows > rows_in_danger ? 16 : 2;
}

void Encoder::end_tick() {
  plan_relief();
  memos_.resize(std::min(memos_.size(), journal_.pages()));
  for (PageMemos& memos : memos_) {
    memos.deltas.clear();
    memos.records.clear();
  }
  cohorts_.clear();
  kept_bytes_ = kept_ends_ = 0;
  std::erase_if(oversized_, [](const auto& entry) { return entry.second.record.expired(); });

  learner_.end_tick();
}

}  // namespace tandem::replication
