#pragma once

#include <memory>
#include <span>
#include <vector>

#include "wire/codebook.hpp"
#include "wire/tuple.hpp"

namespace tandem::wire {

/// What one worker has seen of the deltas that it encoded in a tick.
class Sampler {
 public:
  /// `share` is of the chunks, as the learner asks.
  void begin_tick(std::shared_ptr<const Codebook> book, float share) {
    book_ = std::move(book);
    share_ = share;
    offered_ = 0;
    samples_.clear();
  }
  /// Columns with a restricted audience are never looked at, because every client gets the codes.
  void offer(std::span<const Delta> deltas);

 private:
  friend class Learner;
  /// A word's symbol under both predictions.
  struct Sample {
    std::uint32_t word;
    std::uint8_t context, holding, moving;
  };

  std::shared_ptr<const Codebook> book_;
  std::vector<Sample> samples_;
  std::size_t offered_ = 0;  // Tuples.
  float share_ = 1;
  float credit_ = 0;
};

/// Learns codes from a sample of the deltas that the server sends.
class Learner {
 public:
  /// The newest book. Books never change once they are handed out.
  const std::shared_ptr<const Codebook>& book() const { return book_; }
  /// The share of the next tick's chunks to sample.
  float share() const { return share_; }

  void add(const Sampler& sampler);
  /// Ends a tick, and now and then makes a new book, if its better codes will save more than they cost to send.
  void end_tick();

 private:
  using Counts = std::array<float, Token::symbols>;
  /// What one context has seen, under both predictions.
  struct Tally {
    std::uint32_t word;
    unsigned context;
    unsigned fresh = 0;  ///< Samples since the last review.
    unsigned due = 8;
    Counts holding{};
    Counts moving{};
  };

  Tally* tally(std::uint32_t word, unsigned context);
  std::shared_ptr<const Code> review(Tally& tally);

  std::shared_ptr<const Codebook> book_ = std::make_shared<Codebook>();
  std::vector<std::vector<std::unique_ptr<Tally>>> tallies_;  // By word, then context.
  std::size_t word_count_ = 0;
  std::size_t tally_count_ = 0;
  std::vector<Tally*> due_;
  std::size_t offered_ = 0;  // Tuples, this tick.
  float share_ = 1;
  std::uint64_t ticks_since_surprise_ = 0;
  std::uint64_t ticks_since_book_ = 0;
  unsigned books_ = 0;
};

}  // namespace tandem::wire
