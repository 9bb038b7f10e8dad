#include "wire/chunk.hpp"

#include <algorithm>
#include <utility>

namespace tandem::wire {
namespace {

// The server may tell apart tuples that look the same to the reader, so only the words that it gets count.
bool have_same_words(const Tuple& one, const Tuple& other) {
  if (one.columns == other.columns && one.audience_mask == other.audience_mask) return true;
  const auto next_visible = [](const Tuple& tuple, auto from) {
    return std::find_if(from, tuple.columns->end(),
                        [&](const WordInfo& column) { return (column.audience & tuple.audience_mask) != 0; });
  };
  for (auto mine = one.columns->begin(), theirs = other.columns->begin();; ++mine, ++theirs) {
    mine = next_visible(one, mine);
    theirs = next_visible(other, theirs);
    if (mine == one.columns->end() || theirs == other.columns->end())
      return mine == one.columns->end() && theirs == other.columns->end();
    if (mine->word != theirs->word) return false;
  }
}

// What each lane's code expects, which is no change unless it extrapolates.
void find_expectations(const TupleBatch& batch, std::size_t column, const Model& model, TupleBatch::Lanes& lanes) {
  const Word* const contexts = batch.row(column, TupleBatch::context);
  const Word* const expected = batch.row(column, TupleBatch::expected);
  batch.for_each_lane(
      [&](std::size_t lane) { lanes[lane] = expected[lane] & mask_if(model.extrapolates[contexts[lane]]); });
}

// Two ANS states take turns, so that one symbol need not wait for the last. A short chunk is not worth the extra byte.
bool has_two_states(const ChunkHeader& header, ChunkFormat format) {
  return count_of(header.indexes()) >= (format == ChunkFormat::first ? 16 : long_chunk);
}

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

// NOLINTBEGIN(*-member-init): the arrays are filled for each lane
TANDEM_WIDE void put_tuples(BitWriter& writer, TupleBatch& batch, const ChunkHeader& header, const PageTuples& tuples,
                            const Snapshots& snapshots, const Codebook& book) {
  BitWriter out = writer;  // A copy, which can stay in registers.
  const bool takes_turns = has_two_states(header, book.format());
  unsigned state = Code::states;
  unsigned other = Code::states;
  const Batches batches(header, tuples);
  for (std::size_t n = batches.all().size(); n-- > 0;) {
    batch.load(tuples, batches.all()[n], snapshots, book.format());
    batch.predict_all(book);
    for (std::size_t column = batch.columns().size(); column-- > 0;) {
      const Model& model = batch.model(column, book);
      const Word* const steps = batch.row(column, TupleBatch::step);
      const Word* const changes = batch.row(column, TupleBatch::change);
      const Word* const contexts = batch.row(column, TupleBatch::context);
      TupleBatch::Lanes expected;
      TupleBatch::Lanes symbols;
      TupleBatch::Lanes magnitudes;
      find_expectations(batch, column, model, expected);
      batch.for_each_lane([&](std::size_t lane) {
        const Token token = Token::of(TupleBatch::mirrored(changes[lane], steps[lane]), expected[lane]);
        symbols[lane] = token.symbol;
        magnitudes[lane] = token.magnitude;
      });
      in_turns(batch.size(), takes_turns, state, other, [&, last = batch.size() - 1](std::size_t turn, unsigned& its) {
        const std::size_t lane = last - turn;
        model.codes[contexts[lane]]->write(out, its, {symbols[lane], magnitudes[lane]});
      });
    }
  }
  out.put(state - Code::states, Code::state_bits);
  if (takes_turns) out.put(other - Code::states, Code::state_bits);  // It coded the first word.
  writer = out;
}

TANDEM_WIDE bool get_tuples(BitReader& reader, TupleBatch& batch, const ChunkHeader& header, const PageTuples& tuples,
                            const Snapshots& snapshots, const Codebook& book) {
  BitReader in = reader;
  const bool takes_turns = has_two_states(header, book.format());
  auto state = static_cast<unsigned>(in.get(Code::state_bits));
  auto other = static_cast<unsigned>(takes_turns ? in.get(Code::state_bits) : 0);
  const Batches batches(header, tuples);
  for (const BaselineGroup& group : batches.all()) {
    batch.load(tuples, group, snapshots, book.format());
    for (std::size_t column = 0; column < batch.columns().size(); ++column) {
      const Model& model = batch.model(column, book);
      batch.predict(column, *model.predictor);
      const Word* const steps = batch.row(column, TupleBatch::step);
      const Word* const contexts = batch.row(column, TupleBatch::context);
      Word* const changes = batch.row(column, TupleBatch::change);
      TupleBatch::Lanes expected;
      find_expectations(batch, column, model, expected);
      in_turns(batch.size(), takes_turns, state, other, [&](std::size_t lane, unsigned& its) {
        const Token token = model.codes[contexts[lane]]->read(in, its);
        changes[lane] = TupleBatch::mirrored(token.change(expected[lane]), steps[lane]);
      });
      batch.note_misses(column);
    }
    batch.store(tuples, group.indexes, snapshots);
  }
  reader = in;
  return state == 0 && other == 0;
}
// NOLINTEND(*-member-init)

}  // namespace

// NOLINTNEXTLINE(*-member-init): filled up to `count_`
Batches::Batches(const ChunkHeader& header, const PageTuples& tuples) {
  for (auto [indexes, baseline] : header.groups()) {
    while (indexes != 0) {
      const Tuple& first = tuples[std::countr_zero(indexes)];
      IndexMask alike = 0;
      for (IndexMask rest = indexes; rest != 0; rest &= rest - 1)
        alike |= have_same_words(first, tuples[std::countr_zero(rest)]) ? rest & ~(rest - 1) : 0;
      batches_[count_++] = {alike, baseline};
      indexes &= ~alike;
    }
  }
}

ChunkWriter::ChunkWriter() : buffer_(page_size * (max_tuple_words * 6 + 24), '\0') {}

std::string_view ChunkWriter::write(const ChunkHeader& header, const PageTuples& tuples, const Snapshots& snapshots,
                                    const Codebook& book) {
  char* const end = buffer_.data() + buffer_.size() - BitWriter::spare_bytes;
  BitWriter out(end);
  put_tuples(out, batch_, header, tuples, snapshots, book);
  header.write(out, snapshots.now);
  return out.finish(end);
}

void ChunkReader::read(BitReader& in, const ChunkHeader& header, const PageTuples& tuples, const Snapshots& snapshots,
                       const Codebook& book) {
  require(get_tuples(in, batch_, header, tuples, snapshots, book) && !in.overran(),
          "a run of deltas does not end where it should");
}

}  // namespace tandem::wire
