#pragma once

// A chunk is the deltas of some seats of one page, in one ANS stream. It fills whole bytes and depends on nothing
// around it, so one encoding can be copied into many clients' packets. docs/wire-format.md has the layout.

#include <span>
#include <string>
#include <string_view>

#include "wire/row.hpp"

namespace tandem::wire {

/// One bit for each seat of a page.
using Seats = std::uint64_t;
constexpr unsigned page_seats = 64;

/// The first bit of an item in a packet tells a chunk from the rest.
inline bool starts_chunk(char byte) { return (byte & 1) != 0; }

class ChunkWriter {
 public:
  ChunkWriter();

  /// `deltas` has one entry for each of `seats`, lowest first. The bytes last until the next call.
  std::string_view write(std::uint32_t page, Seats seats, std::span<const Delta> deltas, const Codebook& book);

 private:
  std::string buffer_;
};

/// Call next_baseline() and then read_row() for each of seats(), lowest first, and finish() at the end.
class ChunkReader {
 public:
  ChunkReader(std::string_view bytes, const Codebook& book);

  std::uint32_t page() const { return page_; }
  Seats seats() const { return seats_; }

  Baseline next_baseline() {
    if (mixed_ && in_.get(1) != 0) read_baseline();
    return baseline_;
  }

  void read_row(std::span<const Column> columns, const Word* newer, const Word* older, Word* now) {
    // Copies, which the compiler can keep in registers while it stores words.
    BitReader in = in_;
    unsigned state = state_;
    const Predictor predictor = predictor_;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Motion motion = predictor.motion(columns[i], newer[i], older[i]);
      const Code& code = *book_.codes(columns[i].word)[motion.context];
      Word changed = 0;
      const Word residual = code.read(in, state, changed);
      now[i] = newer[i] + (motion.mirror(residual + (motion.travel & code.motion_mask())) & changed);
    }
    in_ = in;
    state_ = state;
  }

  /// Gives the size of the chunk.
  std::size_t finish() const;

 private:
  void read_baseline();

  BitReader in_;
  const Codebook& book_;
  std::uint32_t page_;
  Seats seats_;
  bool mixed_;
  unsigned state_;
  Baseline baseline_;
  Predictor predictor_{{}};
};

}  // namespace tandem::wire
