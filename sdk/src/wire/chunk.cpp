#include "wire/chunk.hpp"

#include "wire/forecast.hpp"

namespace tandem::wire {
namespace {

constexpr unsigned gap_bits = 5;
constexpr unsigned seat_bits = 6;

void put_baseline(BitWriter& out, Baseline baseline) {
  if (baseline.age != 0) {
    const bool unusual = baseline.gap != Baseline::usual_gap(baseline.age);
    if (unusual) out.put(baseline.gap, gap_bits);
    out.put(unusual ? 1 : 0, 1);
  }
  out.put_gamma(baseline.age == 0 ? history_ticks : baseline.age);
}

// Seats go as alternating runs of absent and present ones, or as a plain bitmap when that is shorter.
void put_seats(BitWriter& out, Seats seats) {
  std::array<std::uint32_t, page_seats + 1> runs;  // NOLINT(*-member-init): filled up to `count`
  unsigned count = 0;
  unsigned width = 0;
  for (Seats rest = seats; rest != 0; count += 2) {
    const auto absent = static_cast<unsigned>(std::countr_zero(rest));
    const auto present = static_cast<unsigned>(std::countr_one(rest >> absent));
    rest = rest >> absent >> (present - 1) >> 1;
    runs[count] = count == 0 ? absent + 1 : absent;
    runs[count + 1] = present;
    width += gamma_width(runs[count]) + gamma_width(present) + 1;
  }
  const unsigned last = width_of(seats) - 1;
  const bool as_bitmap = seat_bits + last < width;
  if (as_bitmap) {
    const Seats below = seats & low_bits(last);
    out.put(below >> last / 2, last - last / 2);
    out.put(below & low_bits(last / 2), last / 2);
    out.put(last, seat_bits);
  } else {
    for (unsigned i = count; i > 0; i -= 2) {
      out.put(i == count ? 0 : 1, 1);
      out.put_gamma(runs[i - 1]);
      out.put_gamma(runs[i - 2]);
    }
  }
  out.put(as_bitmap ? 1 : 0, 1);
}

Seats get_seats(BitReader& in) {
  if (in.get(1) != 0) {
    const auto last = static_cast<unsigned>(in.get(seat_bits));
    const Seats low = in.get(last / 2);
    return low | in.get(last - last / 2) << last / 2 | Seats{1} << last;
  }
  Seats seats = 0;
  std::uint32_t next = -1U;
  for (bool more = true; more; more = in.get(1) != 0) {
    next += in.get_gamma();
    const std::uint32_t present = in.get_gamma();
    require(next + present <= page_seats, "a delta names a seat beyond its page");
    seats |= ~Seats{0} >> (page_seats - present) << next;
    next += present;
  }
  return seats;
}

Baseline get_baseline(BitReader& in) {
  const std::uint32_t age = in.get_gamma();
  if (age == history_ticks) return {};
  const std::uint64_t gap = in.get(1) != 0 ? in.get(gap_bits) : Baseline::usual_gap(age);
  require(age + gap < history_ticks, "a baseline is older than the history");
  return {static_cast<std::uint8_t>(age), static_cast<std::uint8_t>(gap)};
}

// Either one baseline for all, or for each later row a bit that says whether a new one follows.
void put_baselines(BitWriter& out, std::span<const Delta> deltas) {
  const bool mixed = std::ranges::any_of(deltas, [&](const Delta& d) { return d.baseline != deltas[0].baseline; });
  for (std::size_t i = deltas.size() - 1; mixed && i > 0; --i) {
    const bool differs = deltas[i].baseline != deltas[i - 1].baseline;
    if (differs) put_baseline(out, deltas[i].baseline);
    out.put(differs ? 1 : 0, 1);
  }
  if (deltas.size() > 1) out.put(mixed ? 1 : 0, 1);
  put_baseline(out, deltas[0].baseline);
}

// Between two ticks the tables leave the cache, and waiting for them one by one takes longer than the coding.
bool is_early(std::uint32_t page) { return page < 4; }

// Two ANS states take turns, so that one symbol need not wait for the last. A short chunk is not worth the extra byte.
bool has_two_states(std::span<const Delta> deltas) { return deltas.size() >= 16; }

// Calls `code(n, state)` for n from 0 up. If the states take turns, they have changed places after each call.
template <class Step>
void in_turns(std::size_t count, bool takes_turns, unsigned& state, unsigned& other, Step code) {
  std::size_t n = 0;
  for (; takes_turns && n + 1 < count; n += 2) {
    code(n, state);
    code(n + 1, other);
  }
  for (; n < count; ++n) {
    code(n, state);
    if (takes_turns) std::swap(state, other);
  }
}

// NOLINTBEGIN(*-member-init): the arrays are filled up to forecast.size
TANDEM_WIDE void put_rows(BitWriter& writer, std::span<const Delta> deltas, const Codebook& book, bool warms_up) {
  BitWriter out = writer;  // A copy, which can stay in registers.
  const bool takes_turns = has_two_states(deltas);
  const auto* const codes = book.codes();
  unsigned state = Code::states;
  unsigned other = Code::states;
  Forecast forecast(book);
  std::array<std::uint32_t, Forecast::capacity> symbols;
  std::array<std::uint32_t, Forecast::capacity> magnitudes;
  while (!deltas.empty()) {
    std::size_t count = 0;
    for (std::size_t words = 0; count < deltas.size() && Forecast::has_room(words); ++count) {
      words += deltas[deltas.size() - 1 - count].columns->size();
    }
    forecast.size = 0;
    for (std::span rest = deltas.last(count); !rest.empty();)
      rest = rest.subspan(forecast.add<Forecast::writing>(rest));
    deltas = deltas.first(deltas.size() - count);

    const std::size_t size = forecast.size;
    for (std::size_t i = 0; warms_up && i < size; ++i) codes[forecast.codes[i]]->prefetch_for_writing(i / 8);
    for (std::size_t i = 0; i < size; ++i) {
      const Token token = Token::of(forecast.changes[i], forecast.expected[i]);
      symbols[i] = token.symbol;
      magnitudes[i] = token.magnitude;
    }
    in_turns(size, takes_turns, state, other, [&](std::size_t n, unsigned& turn) {
      const std::size_t i = size - 1 - n;
      codes[forecast.codes[i]]->write(out, turn, {symbols[i], magnitudes[i]});
    });
  }
  out.put(state - Code::states, Code::state_bits);
  if (takes_turns) out.put(other - Code::states, Code::state_bits);  // It coded the first word.
  writer = out;
}

TANDEM_WIDE bool get_rows(BitReader& reader, std::span<const Delta> deltas, const Codebook& book, bool warms_up) {
  BitReader in = reader;
  const bool takes_turns = has_two_states(deltas);
  const auto* const codes = book.codes();
  auto state = static_cast<unsigned>(in.get(Code::state_bits));
  auto other = static_cast<unsigned>(takes_turns ? in.get(Code::state_bits) : 0);
  Forecast forecast(book);
  std::array<std::uint32_t, Forecast::capacity> symbols;
  std::array<std::uint32_t, Forecast::capacity> magnitudes;
  struct Run {
    const Delta* first;
    std::size_t end;  // In the forecast.
  };
  std::array<Run, page_seats> runs;
  while (!deltas.empty()) {
    std::size_t count = 0;
    for (forecast.size = 0; !deltas.empty() && Forecast::has_room(forecast.size); ++count) {
      runs[count].first = deltas.data();
      deltas = deltas.subspan(forecast.add<Forecast::reading>(deltas));
      runs[count].end = forecast.size;
    }
    const std::size_t size = forecast.size;
    for (std::size_t i = 0; warms_up && i < size; ++i) codes[forecast.codes[i]]->prefetch_for_reading(i / 8);
    in_turns(size, takes_turns, state, other, [&](std::size_t i, unsigned& turn) {
      const Token token = codes[forecast.codes[i]]->read(in, turn);
      symbols[i] = token.symbol;
      magnitudes[i] = token.magnitude;
    });
    for (std::size_t i = 0; i < size; ++i) {
      forecast.changes[i] = mirror(Token{symbols[i], magnitudes[i]}.change(forecast.expected[i]), forecast.signs[i]);
    }

    for (std::size_t start = 0; const Run& run : std::span(runs).first(count)) {
      const Word* const newer = run.first->newer;
      Word* const now = run.first->now;
      TANDEM_VECTOR_LOOP
      for (std::size_t i = 0; i < run.end - start; ++i) now[i] = newer[i] + forecast.changes[start + i];
      start = run.end;
    }
  }
  reader = in;
  return state == 0 && other == 0;
}
// NOLINTEND(*-member-init)

}  // namespace

ChunkWriter::ChunkWriter() : buffer_(page_seats * (max_row_words * 6 + 4) + 64, '\0') {}

std::string_view ChunkWriter::write(std::uint32_t page, Seats seats, std::span<const Delta> deltas,
                                    const Codebook& book) {
  char* const end = buffer_.data() + buffer_.size() - BitWriter::spare_bytes;
  BitWriter out(end);
  put_rows(out, deltas, book,
           is_early(page) && page % 2 == 0);  // Odd pages are a client's own, and come by the thousand.
  put_baselines(out, deltas);
  put_seats(out, seats);
  out.put_gamma(page + 1);
  out.put(1, 1);
  return out.finish(end);
}

// NOLINTNEXTLINE(*-member-init): it fills the baselines
ChunkReader::ChunkReader(std::string_view bytes) : in_(bytes) {
  in_.skip(1);
  page_ = in_.get_gamma() - 1;
  seats_ = get_seats(in_);
  baselines_.fill(get_baseline(in_));
  if (std::has_single_bit(seats_) || in_.get(1) == 0) return;
  for (int i = 1, count = std::popcount(seats_); i < count; ++i)
    baselines_[i] = in_.get(1) != 0 ? get_baseline(in_) : baselines_[i - 1];
}

std::size_t ChunkReader::read_rows(std::span<const Delta> deltas, const Codebook& book) {
  require(get_rows(in_, deltas, book, is_early(page_)) && !in_.overran(),
          "a run of deltas does not end where it should");
  return in_.bytes_read();
}

}  // namespace tandem::wire
