#pragma once

#include <memory>
#include <vector>

#include "wire/code.hpp"

namespace tandem::wire {

/// A code is chosen by the word of the schema, the age of the baseline and the size of the last known step.
constexpr unsigned age_classes = 6;
constexpr unsigned step_classes = 19;
constexpr unsigned contexts_per_word = age_classes * step_classes;

/// The codes of one epoch. A copy shares the codes that it does not replace.
class Codebook {
 public:
  /// The most words, and the most codes, that are learned. They bound what a server can make a client hold.
  static constexpr std::size_t max_words = 1024;
  static constexpr std::size_t max_codes = 8192;

  Codebook();

  /// The number of the word's first code. Add a context to it. Words with nothing learned share theirs.
  std::uint32_t first_code(std::uint32_t word) const { return word < first_codes_.size() ? first_codes_[word] : 0; }
  const std::shared_ptr<const Code>* codes() const { return codes_.data(); }
  /// For the `step_classes` codes from `first` on, a bit each: whether it expects the word to keep moving.
  std::uint32_t extrapolations(std::uint32_t first) const { return extrapolations_[first / step_classes]; }

  void replace(std::uint32_t word, unsigned context, std::shared_ptr<const Code> code);

  /// Writes the codes that differ from `older`; load_changes() on a copy of that book then gives this one.
  void save_changes(OutputArchive& out, const Codebook& older) const;
  void load_changes(InputArchive& in, std::uint32_t words_in_schema);

  /// About how many bits save_changes() spends on a code.
  static unsigned cost_in_bits(const Code::Weights& weights);

 private:
  void add_word();

  std::vector<std::uint32_t> first_codes_;
  std::vector<std::shared_ptr<const Code>> codes_;
  std::vector<std::uint32_t> extrapolations_;
  std::size_t learned_ = 0;
};

}  // namespace tandem::wire
