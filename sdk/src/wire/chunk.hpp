#pragma once

// A chunk is the deltas of some indexes of one page, in one ANS stream. It fills whole bytes and depends on nothing
// around it, so one encoding can be copied into many clients' packets. docs/wire-format.md has the layout.

#include <span>
#include <string>
#include <string_view>

#include "wire/codebook.hpp"
#include "wire/tuple.hpp"

namespace tandem::wire {

/// One bit for each index of a page.
using IndexMask = std::uint64_t;
constexpr unsigned page_size = 64;

/// The first bit of an item in a packet tells a chunk from the rest.
inline bool starts_chunk(char byte) { return (byte & 1) != 0; }

class ChunkWriter {
 public:
  ChunkWriter();

  /// `deltas` has one entry for each of `indexes`, lowest first. The bytes last until the next call.
  std::string_view write(std::uint32_t page, IndexMask indexes, std::span<const Delta> deltas, const Codebook& book);

 private:
  std::string buffer_;
};

class ChunkReader {
 public:
  /// Reads the header.
  explicit ChunkReader(std::string_view bytes);

  std::uint32_t page() const { return page_; }
  IndexMask indexes() const { return indexes_; }
  /// Of the nth of indexes().
  Baseline baseline(std::size_t n) const { return baselines_[n]; }

  /// Fills in the `now` of one delta for each of indexes(), and gives the size of the chunk.
  std::size_t read_tuples(std::span<const Delta> deltas, const Codebook& book);

 private:
  BitReader in_;
  std::uint32_t page_;
  IndexMask indexes_;
  std::array<Baseline, page_size> baselines_;
};

}  // namespace tandem::wire
