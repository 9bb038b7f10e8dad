#pragma once

#include <array>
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
  using Codes = std::array<std::shared_ptr<const Code>, contexts_per_word>;
  /// The most codes that are learned. It bounds what a server can make a client hold.
  static constexpr std::size_t max_learned = 8192;

  Codebook();

  const Codes& codes(std::uint32_t word) const { return word < words_.size() ? *words_[word] : *unlearned_; }
  void replace(std::uint32_t word, unsigned context, std::shared_ptr<const Code> code);

  /// Writes the codes that differ from `older`; load_changes() on a copy of that book then gives this one.
  void save_changes(OutputArchive& out, const Codebook& older) const;
  void load_changes(InputArchive& in, std::uint32_t words_in_schema);

  /// About how many bits save_changes() spends on a code.
  static unsigned cost_in_bits(const Code::Weights& weights);

 private:
  std::shared_ptr<Codes> unlearned_;
  std::vector<std::shared_ptr<Codes>> words_;
  std::size_t learned_ = 0;
};

}  // namespace tandem::wire
