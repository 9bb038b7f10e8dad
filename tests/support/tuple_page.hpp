#pragma once

#include <optional>

#include "wire/chunk.hpp"

namespace tandem::test {

/// One side's history of a page, in which all tuples have the same columns.
class TuplePage {
 public:
  explicit TuplePage(std::vector<wire::WordInfo> columns) : columns_(std::move(columns)) {
    ring_.fill(std::vector<wire::Word>(wire::page_size * columns_.size()));
  }

  std::span<wire::Word> tuple(unsigned index, unsigned ticks_back = 0) {
    return std::span(ring_[(now - ticks_back) % wire::history_ticks]).subspan(index * columns_.size(), columns_.size());
  }
  wire::Snapshots snapshots() const { return {&ring_, now}; }
  wire::PageTuples tuples(AudienceMask audience_mask = audience::non_owner) const {
    wire::PageTuples all{};
    for (std::size_t index = 0; index < all.size(); ++index)
      all[index] = {&columns_, static_cast<std::uint32_t>(index * columns_.size()), audience_mask};
    return all;
  }

  std::string write(const wire::ChunkHeader& header, const wire::Codebook& book) {
    return std::string(writer_.write(header, tuples(), snapshots(), book));
  }

  struct Reading {
    wire::ChunkHeader header;
    std::size_t size;
  };
  /// Empty if the chunk needs a reference that the page lacks.
  std::optional<Reading> read(std::string_view bytes, const wire::Codebook& book) {
    wire::BitReader in(bytes);
    wire::ChunkHeader header(in);
    if (!header.read_rest(in, book.format(), now, references)) return {};
    reader_.read(in, header, tuples(), snapshots(), book);
    return Reading{header, in.bytes_read()};
  }

  Tick now = 100;
  wire::References references;

 private:
  std::vector<wire::WordInfo> columns_;
  wire::Snapshots::Ring ring_;
  wire::ChunkWriter writer_;
  wire::ChunkReader reader_;
};

}  // namespace tandem::test
