#include "wire/chunk.hpp"

#include "wire/predictor.hpp"

namespace tandem::wire {
namespace {

constexpr unsigned gap_bits = 5;
constexpr unsigned net_index_bits = 6;

void put_baseline(BitWriter& out, Baseline baseline) {
  if (baseline.age != 0) {
    const bool unusual = baseline.gap != Baseline::usual_gap(baseline.age);
    if (unusual) out.put(baseline.gap, gap_bits);
    out.put(unusual ? 1 : 0, 1);
  }
  out.put_gamma(baseline.age == 0 ? history_ticks : baseline.age);
}

// Indexes go as alternating runs of absent and present ones, or as a plain bitmap when that is shorter.
void put_indexes(BitWriter& out, IndexMask indexes) {
  std::array<std::uint32_t, page_size + 1> runs;  // NOLINT(*-member-init): filled up to `count`
  unsigned count = 0;
  unsigned width = 0;
  for (IndexMask rest = indexes; rest != 0; count += 2) {
    const auto absent = static_cast<unsigned>(std::countr_zero(rest));
    const auto present = static_cast<unsigned>(std::countr_one(rest >> absent));
    rest = rest >> absent >> (present - 1) >> 1;
    runs[count] = count == 0 ? absent + 1 : absent;
    runs[count + 1] = present;
    width += gamma_width(runs[count]) + gamma_width(present) + 1;
  }
  const unsigned last = width_of(indexes) - 1;
  const bool as_bitmap = net_index_bits + last < width;
  if (as_bitmap) {
    const IndexMask below = indexes & low_bits(last);
    out.put(below >> last / 2, last - last / 2);
    out.put(below & low_bits(last / 2), last / 2);
    out.put(last, net_index_bits);
  } else {
    for (unsigned i = count; i > 0; i -= 2) {
      out.put(i == count ? 0 : 1, 1);
      out.put_gamma(runs[i - 1]);
      out.put_gamma(runs[i - 2]);
    }
  }
  out.put(as_bitmap ? 1 : 0, 1);
}

IndexMask get_indexes(BitReader& in) {
  if (in.get(1) != 0) {
    const auto last = static_cast<unsigned>(in.get(net_index_bits));
    const IndexMask low = in.get(last / 2);
    return low | in.get(last - last / 2) << last / 2 | IndexMask{1} << last;
  }
  IndexMask indexes = 0;
  std::uint32_t next = -1U;
  for (bool more = true; more; more = in.get(1) != 0) {
    next += in.get_gamma();
    const std::uint32_t present = in.get_gamma();
    require(next + present <= page_size, "a delta names an index beyond its page");
    indexes |= ~IndexMask{0} >> (page_size - present) << next;
    next += present;
  }
  return indexes;
}

Baseline get_baseline(BitReader& in) {
  const std::uint32_t age = in.get_gamma();
  if (age == history_ticks) return {};
  const std::uint64_t gap = in.get(1) != 0 ? in.get(gap_bits) : Baseline::usual_gap(age);
  require(age + gap < history_ticks, "a baseline is older than the history");
  return {static_cast<std::uint8_t>(age), static_cast<std::uint8_t>(gap)};
}

// Either one baseline for all, or for each later tuple a bit that says whether a new one follows.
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

// NOLINTBEGIN(*-member-init): the arrays are filled up to predictor.size
TANDEM_WIDE void put_tuples(BitWriter& writer, std::span<const Delta> deltas, const Codebook& book) {
  BitWriter out = writer;  // A copy, which can stay in registers.
  const bool takes_turns = has_two_states(deltas);
  const auto* const codes = book.codes();
  unsigned state = Code::states;
  unsigned other = Code::states;
  Predictor predictor(book);
  std::array<std::uint32_t, Predictor::capacity> symbols;
  std::array<std::uint32_t, Predictor::capacity> magnitudes;
  while (!deltas.empty()) {
    std::size_t count = 0;
    for (std::size_t words = 0; count < deltas.size() && Predictor::has_room(words); ++count) {
      words += deltas[deltas.size() - 1 - count].columns->size();
    }
    predictor.size = 0;
    for (std::span rest = deltas.last(count); !rest.empty();)
      rest = rest.subspan(predictor.add<Predictor::writing>(rest));
    deltas = deltas.first(deltas.size() - count);

    const std::size_t size = predictor.size;
    for (std::size_t i = 0; i < size; ++i) {
      const Token token = Token::of(predictor.changes[i], predictor.expected[i]);
      symbols[i] = token.symbol;
      magnitudes[i] = token.magnitude;
    }
    in_turns(size, takes_turns, state, other, [&](std::size_t n, unsigned& turn) {
      const std::size_t i = size - 1 - n;
      codes[predictor.codes[i]]->write(out, turn, {symbols[i], magnitudes[i]});
    });
  }
  out.put(state - Code::states, Code::state_bits);
  if (takes_turns) out.put(other - Code::states, Code::state_bits);  // It coded the first word.
  writer = out;
}

TANDEM_WIDE bool get_tuples(BitReader& reader, std::span<const Delta> deltas, const Codebook& book) {
  BitReader in = reader;
  const bool takes_turns = has_two_states(deltas);
  const auto* const codes = book.codes();
  auto state = static_cast<unsigned>(in.get(Code::state_bits));
  auto other = static_cast<unsigned>(takes_turns ? in.get(Code::state_bits) : 0);
  Predictor predictor(book);
  std::array<std::uint32_t, Predictor::capacity> symbols;
  std::array<std::uint32_t, Predictor::capacity> magnitudes;
  struct Run {
    const Delta* first;
    std::size_t end;  // In the predictor.
  };
  std::array<Run, page_size> runs;
  while (!deltas.empty()) {
    std::size_t count = 0;
    for (predictor.size = 0; !deltas.empty() && Predictor::has_room(predictor.size); ++count) {
      runs[count].first = deltas.data();
      deltas = deltas.subspan(predictor.add<Predictor::reading>(deltas));
      runs[count].end = predictor.size;
    }
    const std::size_t size = predictor.size;
    in_turns(size, takes_turns, state, other, [&](std::size_t i, unsigned& turn) {
      const Token token = codes[predictor.codes[i]]->read(in, turn);
      symbols[i] = token.symbol;
      magnitudes[i] = token.magnitude;
    });
    for (std::size_t i = 0; i < size; ++i) {
      predictor.changes[i] = mirror(Token{symbols[i], magnitudes[i]}.change(predictor.expected[i]), predictor.signs[i]);
    }

    for (std::size_t start = 0; const Run& run : std::span(runs).first(count)) {
      const Word* const newer = run.first->newer;
      Word* const now = const_cast<Word*>(run.first->now);  // A reader is given tuples to fill.
      TANDEM_VECTOR_LOOP
      for (std::size_t i = 0; i < run.end - start; ++i) now[i] = newer[i] + predictor.changes[start + i];
      start = run.end;
    }
  }
  reader = in;
  return state == 0 && other == 0;
}
// NOLINTEND(*-member-init)

}  // namespace

ChunkWriter::ChunkWriter() : buffer_(page_size * (max_tuple_words * 6 + 4) + 64, '\0') {}

std::string_view ChunkWriter::write(std::uint32_t page, IndexMask indexes, std::span<const Delta> deltas,
                                    const Codebook& book) {
  char* const end = buffer_.data() + buffer_.size() - BitWriter::spare_bytes;
  BitWriter out(end);
  put_tuples(out, deltas, book);
  put_baselines(out, deltas);
  put_indexes(out, indexes);
  out.put_gamma(page + 1);
  out.put(1, 1);
  return out.finish(end);
}

// NOLINTNEXTLINE(*-member-init): it fills the baselines
ChunkReader::ChunkReader(std::string_view bytes) : in_(bytes) {
  in_.skip(1);
  page_ = in_.get_gamma() - 1;
  indexes_ = get_indexes(in_);
  baselines_.fill(get_baseline(in_));
  if (std::has_single_bit(indexes_) || in_.get(1) == 0) return;
  for (int i = 1, count = std::popcount(indexes_); i < count; ++i)
    baselines_[i] = in_.get(1) != 0 ? get_baseline(in_) : baselines_[i - 1];
}

std::size_t ChunkReader::read_tuples(std::span<const Delta> deltas, const Codebook& book) {
  require(get_tuples(in_, deltas, book) && !in_.overran(), "a run of deltas does not end where it should");
  return in_.bytes_read();
}

}  // namespace tandem::wire
