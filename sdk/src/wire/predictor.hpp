#pragma once

#include <array>
#include <span>

#include "base/hints.hpp"
#include "wire/codebook.hpp"
#include "wire/tuple.hpp"

namespace tandem::wire {

/// What the baselines of a batch of tuples predict, word by word: the integer arithmetic that writer and reader must do
/// alike. It works on eight words at a time, in loops that compilers vectorise.
class Predictor {
 public:
  static constexpr std::size_t capacity = 640;
  enum Use { reading, writing };

  explicit Predictor(const Codebook& book) : book_(book) {}  // NOLINT(*-member-init): the arrays are filled by add()

  /// Whether any tuple can be added to this many words.
  static constexpr bool has_room(std::size_t words) { return words + max_tuple_words + tuple_slack <= capacity; }

  /// Adds the first tuple, and those after it that are like it and lie right behind it, while there is room. Gives how
  /// many tuples that was.
  template <Use use>
  std::size_t add(std::span<const Delta> deltas) {
    const Delta& first = deltas.front();
    if (first.columns != columns_ || first.audience_mask != audience_mask_ || first.baseline != baseline_) adopt(first);
    if (use == writing && count_ != columns_->size()) {
      add_visible(first);
      return 1;
    }
    std::size_t tuples = 1;
    std::size_t words = count_;
    for (const bool can_run = first.baseline.age != 0; can_run && tuples < deltas.size(); ++tuples, words += count_) {
      const Delta& next = deltas[tuples];
      const bool follows = next.now == first.now + words && next.columns == first.columns &&
                           next.audience_mask == first.audience_mask && next.baseline == first.baseline;
      if (!follows || !has_room(size + words)) break;
    }
    add_words<use>(first.now, first.newer, first.older, words);
    return tuples;
  }

  /// Predicts one tuple to write, and calls `visit(column, its place in the arrays)`.
  template <class Visit>
  void for_each_word(const Delta& delta, Visit visit) {
    size = 0;
    add<writing>({&delta, 1});
    for (std::size_t i = 0; i < size; ++i) visit((*columns_)[places_[i]], i);
  }

  std::size_t size = 0;
  std::array<std::uint32_t, capacity> codes;  ///< Their numbers in the book.
  /// All ones if the word was falling. Changes are mirrored by it, so that both directions share a code.
  std::array<Word, capacity> signs;
  std::array<Word, capacity> travels;   ///< How far it goes from the newer tuple if it keeps its speed.
  std::array<Word, capacity> expected;  ///< That, or 0 if its code expects it to hold still.
  std::array<Word, capacity> changes;   ///< How far it did go. Only when writing.

 private:
  using Lanes = std::array<Word, max_tuple_words + tuple_slack>;
  static constexpr unsigned fraction_bits = 12;

  void adopt(const Delta& delta) {
    const unsigned age = delta.baseline.age;
    const unsigned gap = delta.baseline.gap;
    baseline_ = delta.baseline;
    ratio_ = gap == 0 ? 0 : (age << fraction_bits) / gap;
    const unsigned ages = age == 0 ? 0 : std::min(width_of(age - 1) + 1, age_classes - 1);
    const unsigned first_step = gap == 0 ? step_classes - 1 : 0;
    columns_ = delta.columns;
    audience_mask_ = delta.audience_mask;
    count_ = 0;
    for (const WordInfo& column : *columns_) {
      if ((column.audience & audience_mask_) == 0) continue;
      const std::uint32_t first = book_.first_code(column.word) + ages * step_classes;
      places_[count_] = static_cast<std::uint8_t>(&column - columns_->data());
      periods_[count_] = column.period;
      extrapolations_[count_] = book_.extrapolations(first) >> first_step;
      first_codes_[count_++] = first + first_step;
    }
    // Past the end of the tuple, the lanes go on with the next tuple's.
    for (std::size_t i = count_; count_ != 0 && i < count_ + tuple_slack; ++i) {
      for (Lanes* lanes : {&periods_, &extrapolations_, &first_codes_}) (*lanes)[i] = (*lanes)[i - count_];
    }
    stride_ = count_ == 0 ? 0 : static_cast<unsigned>(tuple_slack) % static_cast<unsigned>(count_);
  }

  void add_visible(const Delta& delta) {
    std::array<Lanes, 3> visible{};
    for (std::size_t i = 0; i < count_; ++i) {
      visible[0][i] = delta.now[places_[i]];
      visible[1][i] = delta.newer[places_[i]];
      visible[2][i] = delta.older[places_[i]];
    }
    add_words<writing>(visible[0].data(), visible[1].data(), visible[2].data(), count_);
  }

  template <Use use>
  void add_words(const Word* now, const Word* newer, const Word* older, std::size_t count) {
    const std::size_t first = size;
    const std::size_t width = count_;
    const std::size_t stride = stride_;
    const Word ratio = ratio_;
    for (std::size_t at = 0, column = 0; at < count; at += tuple_slack, column += stride) {
      column -= column >= width ? width : 0;
      TANDEM_VECTOR_LOOP
      for (std::size_t lane = 0; lane < tuple_slack; ++lane) {
        const std::size_t i = at + lane;
        const Word period = periods_[column + lane];
        const Word straight = newer[i] - older[i];
        const Word is_far = mask_if(static_cast<std::int32_t>(mirror(straight, sign_of(straight))) >
                                    static_cast<std::int32_t>(period >> 1));
        const Word step = straight - (mirror(period, sign_of(straight)) & is_far);
        const Word sign = sign_of(step);
        const Word speed = mirror(step, sign);
        const Word fine = speed & ((1 << fraction_bits) - 1);
        const Word travel =
            (speed >> fraction_bits) * ratio + ((fine * ratio + (1 << (fraction_bits - 1))) >> fraction_bits);
        // The exponent of 2n + 1 is the width of n, and without its fraction it is the bit of that class of step.
        const Word real = float_bits(((speed | mask_if(speed >> 16 != 0)) & 0x1ffff) * 2 + 1);
        const auto step_bit = static_cast<std::int32_t>(std::bit_cast<float>(real & 0x7f800000));
        codes[first + i] = first_codes_[column + lane] + (real >> 23) - 127;
        expected[first + i] = travel & mask_if((extrapolations_[column + lane] & static_cast<Word>(step_bit)) != 0);
        if (use == writing) travels[first + i] = travel;
        if (use == writing) changes[first + i] = mirror(now[i] - newer[i], sign);
        if (use == reading) signs[first + i] = sign;
      }
    }
    size = first + count;
  }

  const Codebook& book_;

  // Of the last tuple, which the next is usually like.
  const std::vector<WordInfo>* columns_ = nullptr;
  AudienceMask audience_mask_ = 0;
  Baseline baseline_{};
  Word ratio_ = 0;          // age / gap
  std::size_t count_ = 0;   // Of the columns within reach.
  std::size_t stride_ = 0;  // How many columns further on the next eight words start.
  std::array<std::uint8_t, max_tuple_words> places_;
  Lanes periods_, extrapolations_, first_codes_;
};

}  // namespace tandem::wire
