#pragma once

#include <array>
#include <span>
#include <vector>

#include "wire/chunk_header.hpp"
#include "wire/predictor.hpp"

namespace tandem::wire {

/// Tuples that have the same columns and baseline, and the integer arithmetic on them that writer and reader must do
/// alike. It goes column by column, with a lane for each tuple, in loops that compilers vectorise.
class TupleBatch {
 public:
  static constexpr std::size_t block = 8;
  using Lanes = std::array<Word, page_size>;
  using Sums = std::array<std::uint64_t, page_size>;
  /// A column has one of each. The first are the signals.
  enum Row : unsigned { short_step, step, long_step, value, miss, change, expected, fraction, context, row_count };

  /// `tuples` are those of a page. In the current format, a quaternion's largest part changes places with its last.
  void load(std::span<const Tuple> tuples, BaselineGroup group, const Snapshots& snapshots, ChunkFormat format);
  /// Writes the tuples that the changes make into the newest snapshot.
  void store(std::span<const Tuple> tuples, IndexMask indexes, const Snapshots& snapshots) const;

  /// One like this with no tuples, and room for that many.
  TupleBatch with_room(std::size_t tuples) const;
  bool has_room_for(const TupleBatch& other) const;
  void append(const TupleBatch& other, std::size_t lane);

  /// Fills the column's `expected`, `fraction` and `context`. The misses of the columns before it must have been noted.
  void predict(std::size_t column, const Predictor& predictor);
  /// Fills `miss`, once `change` is known.
  void note_misses(std::size_t column);
  /// Both for every column, when all changes are known.
  void predict_all(const Codebook& book);
  /// Adds the term to each lane's fixed-point sum.
  void add_term(std::size_t column, const Term& term, Sums& sums) const;

  /// Changes are mirrored if the word was falling, so that both directions share a code. So is `expected`.
  static Word mirrored(Word word, Word word_step) { return mirror(word, sign_of(word_step)); }

  /// Calls `visit(lane)` for whole blocks, and so for some lanes past the last tuple.
  template <class Visit>
  void for_each_lane(Visit visit) const {
    for (std::size_t first = 0, end = size_; first < end; first += block) {
      TANDEM_VECTOR_LOOP
      for (std::size_t lane = 0; lane < block; ++lane) visit(first + lane);
    }
  }

  /// Calls `visit(context, symbol if the code holds still, symbol if it extrapolates)` for each tuple.
  template <class Visit>
  void for_each_outcome(std::size_t column, Visit visit) const {
    for (std::size_t lane = 0; lane < size_; ++lane) {
      const Word moved = mirrored(row(column, change)[lane], row(column, step)[lane]);
      visit(row(column, context)[lane], Token::of(moved, 0).symbol,
            Token::of(moved, row(column, expected)[lane]).symbol);
    }
  }

  const Model& model(std::size_t column, const Codebook& book) const {
    return book.model(columns_[column].word, class_of_age(baseline_.age));
  }
  std::size_t size() const { return size_; }
  Baseline baseline() const { return baseline_; }
  const std::vector<WordInfo>& columns() const { return columns_; }
  /// columns().size() if it has no such word.
  std::size_t column_of(std::uint32_t word) const;
  Word* row(std::size_t column, Row kind) { return &words_[(column * row_count + kind) * stride_]; }
  const Word* row(std::size_t column, Row kind) const { return &words_[(column * row_count + kind) * stride_]; }

 private:
  using Places = std::array<std::uint8_t, max_tuple_words>;

  template <class Visit>
  void for_each_tuple(std::span<const Tuple> tuples, IndexMask indexes, const Snapshots& snapshots, Visit visit) const;
  void take_differences(std::size_t column);
  const Word* neighbour(std::size_t column, int distance, Row kind) const;
  void find_unit_parts(std::size_t column, Lanes& parts) const;
  void classify(std::size_t column, Feature feature, Lanes& classes) const;

  std::vector<WordInfo> columns_;
  std::vector<std::uint8_t> quaternions_;  // The last column of each.
  Baseline baseline_{};
  std::array<std::uint32_t, Baseline::most_spans> per_tick_{};  // For each span, 1 / its ticks,
  std::array<std::uint32_t, Baseline::most_spans> per_age_{};   // and the baseline's age / its ticks.
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  std::vector<Word> words_;
};

}  // namespace tandem::wire
