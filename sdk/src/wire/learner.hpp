#pragma once

#include <map>
#include <memory>
#include <vector>

#include "wire/chunk.hpp"
#include "wire/predictor_search.hpp"

namespace tandem::wire {

/// What one worker has seen of the deltas that it encoded in a tick.
class Sampler {
 public:
  /// `share` is of the chunks, as the learner asks.
  void begin_tick(float share) {
    share_ = share;
    offered_ = count_ = 0;
  }
  /// Columns with a restricted audience are never looked at, because every client gets the models.
  void offer(const ChunkHeader& header, const PageTuples& tuples, const Snapshots& snapshots);

 private:
  friend class Learner;

  std::vector<TupleBatch> batches_;  // Those past `count_` keep their memory for later ticks.
  std::size_t count_ = 0;
  std::size_t offered_ = 0;  // Tuples.
  float share_ = 1;
  float credit_ = 0;
};

/// Learns predictors and codes from a sample of the deltas that the server sends.
class Learner {
 public:
  Learner();

  /// The newest book. Books never change once they are handed out.
  const std::shared_ptr<const Codebook>& book() const { return book_; }
  /// The share of the next tick's chunks to sample.
  float share() const { return share_; }

  void add(const Sampler& sampler);
  /// Ends a tick, and now and then makes a new book, if its better models will save more than they cost to send.
  void end_tick();

 private:
  using Counts = std::array<float, Token::symbols>;
  /// What one context has seen, as the symbols of a code that holds still and of one that extrapolates.
  struct Tally {
    std::uint32_t word;
    unsigned age_class;
    unsigned context;
    unsigned fresh = 0;  ///< Samples since the last review.
    unsigned due = 8;
    Counts holding{};
    Counts moving{};
  };
  using Tallies = std::array<std::unique_ptr<Tally>, Predictor::contexts>;

  Tallies* tallies_of(std::uint32_t word, unsigned age_class);
  void count(const TupleBatch& batch, std::size_t column);
  void search_on();
  void review(Tally& tally);

  Codebook draft_;  // The next book.
  bool has_news_ = false;
  std::shared_ptr<const Codebook> book_ = std::make_shared<Codebook>(draft_);
  std::vector<PredictorSearch> searches_;  // By age class.
  std::size_t searching_ = 0;
  std::map<std::uint32_t, std::array<Tallies, age_classes>> tallies_;  // By word.
  std::size_t tally_count_ = 0;
  std::vector<Tally*> due_;
  TupleBatch batch_;
  std::size_t offered_ = 0;  // Tuples, this tick.
  float share_ = 1;
  std::uint64_t ticks_since_surprise_ = 0;
  std::uint64_t ticks_since_book_ = 0;
  unsigned books_ = 0;
};

}  // namespace tandem::wire
