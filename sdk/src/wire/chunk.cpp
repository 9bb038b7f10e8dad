#include "wire/chunk.hpp"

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

}  // namespace

ChunkWriter::ChunkWriter() : buffer_(page_seats * (max_row_words * 6 + 4) + 64, '\0') {}

std::string_view ChunkWriter::write(std::uint32_t page, Seats seats, std::span<const Delta> deltas,
                                    const Codebook& book) {
  const bool mixed = std::ranges::any_of(deltas, [&](const Delta& d) { return d.baseline != deltas[0].baseline; });
  char* const end = buffer_.data() + buffer_.size() - BitWriter::spare_bytes;
  BitWriter out(end);
  unsigned state = 0;
  Predictor predictor(deltas.back().baseline);
  for (std::size_t i = deltas.size(); i-- > 0;) {
    const Delta delta = deltas[i];
    delta.for_each_change(predictor, [&](const Column& column, Motion motion, Word change) {
      const Code& code = *book.codes(column.word)[motion.context];
      code.write(out, state, token_for(change, motion.travel & code.motion_mask()));
    });
    if (!mixed) continue;
    const Baseline before = i == 0 ? Baseline{} : deltas[i - 1].baseline;
    if (before != delta.baseline) {
      put_baseline(out, delta.baseline);
      predictor = Predictor(before);
    }
    out.put(before != delta.baseline ? 1 : 0, 1);
  }
  if (!mixed) put_baseline(out, deltas[0].baseline);
  out.put(state << 1 | (mixed ? 1 : 0), Code::state_bits + 1);
  put_seats(out, seats);
  out.put_gamma(page + 1);
  out.put(1, 1);
  return out.finish(end);
}

ChunkReader::ChunkReader(std::string_view bytes, const Codebook& book) : in_(bytes), book_(book) {
  in_.skip(1);
  page_ = in_.get_gamma() - 1;
  seats_ = get_seats(in_);
  mixed_ = in_.get(1) != 0;
  state_ = static_cast<unsigned>(in_.get(Code::state_bits));
  if (!mixed_) read_baseline();
}

void ChunkReader::read_baseline() {
  const std::uint32_t age = in_.get_gamma();
  baseline_ = {};
  if (age != history_ticks) {
    const std::uint64_t gap = in_.get(1) != 0 ? in_.get(gap_bits) : Baseline::usual_gap(age);
    require(age + gap < history_ticks, "a baseline is older than the history");
    baseline_ = {static_cast<std::uint8_t>(age), static_cast<std::uint8_t>(gap)};
  }
  predictor_ = Predictor(baseline_);
}

std::size_t ChunkReader::finish() const {
  require(state_ == 0 && !in_.overran(), "a run of deltas does not end where it should");
  return in_.bytes_read();
}

}  // namespace tandem::wire
