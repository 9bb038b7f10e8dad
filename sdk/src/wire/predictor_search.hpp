#pragma once

#include <optional>
#include <vector>

#include "wire/codebook.hpp"
#include "wire/regression.hpp"
#include "wire/tuple_batch.hpp"

namespace tandem::wire {

/// Counts fit the very numbers that they come from better than any others, by about this many bits for each symbol.
constexpr float flattery_per_symbol = 2;

/// Looks for better predictors for one class of baseline ages. It collects some tuples, and then goes through their
/// words in order, a small step at a time, so that no tick has much to do.
class PredictorSearch {
 public:
  explicit PredictorSearch(unsigned age_class) : age_class_(age_class) {}

  /// Keeps some of the tuples, if it is collecting.
  void offer(const TupleBatch& batch);
  /// Whether it has collected enough, and has steps to take.
  bool is_busy() const { return !words_.empty(); }

  struct Finding {
    std::uint32_t word;
    Predictor predictor;
  };
  /// A finding saves more than it costs to send, and must be in the book by the next step.
  std::optional<Finding> step(const Codebook& book);
  /// Calls `visit(batch, column)` for the tuples of the last step's word, as its best predictor sees them.
  template <class Visit>
  void for_each_batch(Visit visit) {
    for (TupleBatch& batch : batches_) {
      if (const std::size_t column = batch.column_of(word_); column < batch.columns().size()) visit(batch, column);
    }
  }

 private:
  enum class Stage : std::uint8_t { next_word, terms, major_feature, minor_feature };
  struct Candidate {
    Term term;
    Regression::Column values;
  };

  void begin();
  void end();
  void begin_word();
  void list_candidates();
  bool add_term();
  void choose(Feature Predictor::*feature);
  Regression::Column values_of(const Term& term);
  float bits_with(const Predictor& predictor, float outlook);
  float outlook() const;

  unsigned age_class_;
  std::uint64_t seen_ = 0;   // Tuples, ever.
  std::uint64_t start_ = 0;  // How many it will have seen when it collects again.
  std::size_t kept_ = 0;
  std::size_t kept_words_ = 0;
  std::vector<TupleBatch> batches_;
  std::vector<std::uint32_t> words_;  // Those that changed in some tuple, ascending.
  std::size_t next_ = 0;              // In `words_`.

  // Of the word under way.
  std::uint32_t word_ = 0;
  Stage stage_ = Stage::next_word;
  std::vector<bool> is_fitted_;          // For each tuple that has the word.
  std::vector<std::int8_t> neighbours_;  // Nearest first, and so the word itself.
  std::vector<Candidate> candidates_;
  Regression regression_;
  Predictor best_;
  float best_bits_ = 0;
};

}  // namespace tandem::wire
