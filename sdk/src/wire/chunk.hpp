#pragma once

// A chunk is the deltas of some indexes of one page, in one ANS stream. It fills whole bytes and depends on nothing
// around it, so one encoding can be copied into many clients' packets. docs/wire-format.md has the layout.

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "wire/chunk_header.hpp"
#include "wire/tuple_batch.hpp"

namespace tandem::wire {

/// The first bit of an item in a packet tells a chunk from the rest.
inline bool starts_chunk(char byte) { return (byte & 1) != 0; }

/// From this many tuples on, the time that a chunk takes is worth a few of its bits.
constexpr unsigned long_chunk = 48;

/// The tuples of a page, by index. Only those of a chunk's indexes are read.
using PageTuples = std::array<Tuple, page_size>;

/// A chunk's groups, split until the tuples of each part have the same columns.
class Batches {
 public:
  Batches(const ChunkHeader& header, const PageTuples& tuples);
  std::span<const BaselineGroup> all() const { return {batches_.data(), count_}; }

 private:
  std::array<BaselineGroup, page_size> batches_;
  std::size_t count_ = 0;
};

class ChunkWriter {
 public:
  ChunkWriter();

  /// The bytes last until the next call.
  std::string_view write(const ChunkHeader& header, const PageTuples& tuples, const Snapshots& snapshots,
                         const Codebook& book);

 private:
  std::string buffer_;
  TupleBatch batch_;
};

class ChunkReader {
 public:
  /// Reads what follows the header, and fills in the tuples in the newest snapshot.
  void read(BitReader& in, const ChunkHeader& header, const PageTuples& tuples, const Snapshots& snapshots,
            const Codebook& book);

 private:
  TupleBatch batch_;
};

}  // namespace tandem::wire
