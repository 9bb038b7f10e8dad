#include "wire/learner.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace tandem::wire {
namespace {

// Sampling is eager for a while after a code was found to be far off, and then only keeps watch.
constexpr float eager_tuples_per_tick = 256;
constexpr float watchful_tuples_per_tick = 16;
constexpr std::size_t tuples_of_a_long_tick = 512;
constexpr unsigned eager_ticks = 16;
constexpr unsigned longest_review_interval = 2048;  // samples
constexpr unsigned longest_book_interval = 64;      // ticks
// A code must also save this share of its bits, or noise alone would keep replacing it.
constexpr float least_gain = 0.015F;
// A code is expected to serve this many times as many numbers as it was learned from.
constexpr float code_outlook = 3;
constexpr float surprising_gain = 0.15F;

using Counts = std::array<float, Token::symbols>;

float total(const Counts& counts) { return std::accumulate(counts.begin(), counts.end(), 0.0F); }

float bits_for(const Counts& counts, const Code::Weights& weights) {
  float bits = 0;
  for (unsigned symbol = 0; symbol < Token::escape; ++symbol) {
    if (counts[symbol] > 0) bits += counts[symbol] * Code::cost_in_bits(weights, symbol);
  }
  return bits;
}

// A residual makes those of a like size likely too, with either sign. So each symbol that was seen lends a little to
// them, which matters while samples are few.
Counts smoothed(const Counts& counts) {
  constexpr float most_lent = 1.5F;
  // For sizes from two below the symbol's to two above, each of which has two signs.
  constexpr std::array<float, 5> by_size{0.08F, 0.12F, 0.1F, 0.12F, 0.08F};
  Counts result = counts;
  for (unsigned symbol = 1; symbol < Token::escape; ++symbol) {
    for (unsigned n = 0; counts[symbol] > 0 && n < 2 * by_size.size(); ++n) {
      const unsigned other = (symbol & ~1U) + n - 4;
      if (other == Token::unchanged || other >= Token::escape) continue;
      const float lent = by_size[n / 2] * std::min(counts[symbol] * 0.8F, most_lent);
      result[other] += lent;
      result[symbol] -= lent;
    }
  }
  return result;
}

Code::Weights fit(const Counts& seen) {
  const Counts counts = smoothed(seen);
  const float samples = total(counts);
  // Few samples say little about the tail, so the escape gets the share of about one more.
  const float scale = Code::states / (samples + 1);
  Code::Weights weights{};
  float escaped = 1;
  for (unsigned symbol = 0; symbol < Token::escape; ++symbol) {
    const float share = counts[symbol] * scale;
    if (share < 0.1F) {
      escaped += counts[symbol];
    } else {
      weights[symbol] = static_cast<std::uint16_t>(std::max(1L, std::lround(share)));
    }
  }
  weights[Token::escape] = static_cast<std::uint16_t>(std::max(1L, std::lround(escaped * scale)));
  // The commonest symbols absorb the rounding, as it hurts them least.
  unsigned sum = std::accumulate(weights.begin(), weights.end(), 0U);
  for (; sum > Code::states; --sum) --*std::ranges::max_element(weights);
  *std::ranges::max_element(weights) += static_cast<std::uint16_t>(Code::states - sum);
  return weights;
}

}  // namespace

void Sampler::offer(const ChunkHeader& header, const PageTuples& tuples, const Snapshots& snapshots) {
  offered_ += count_of(header.indexes());
  credit_ += share_;
  if (credit_ < 1) return;
  credit_ -= 1;
  PageTuples open{};
  for (IndexMask rest = header.indexes(); rest != 0; rest &= rest - 1) {
    const Tuple& tuple = tuples[std::countr_zero(rest)];
    open[std::countr_zero(rest)] = {tuple.columns, tuple.offset, audience::everyone};
  }
  const Batches batches(header, open);
  for (const BaselineGroup& group : batches.all()) {
    if (count_ == batches_.size()) batches_.emplace_back();
    batches_[count_++].load(open, group, snapshots, ChunkFormat::current);
  }
}

Learner::Learner() {
  for (unsigned age_class = 0; age_class < age_classes; ++age_class) searches_.emplace_back(age_class);
}

void Learner::add(const Sampler& sampler) {
  offered_ += sampler.offered_;
  for (const TupleBatch& sampled : std::span(sampler.batches_).first(sampler.count_)) {
    batch_ = sampled;
    batch_.predict_all(draft_);
    for (std::size_t column = 0; column < batch_.columns().size(); ++column) count(batch_, column);
    searches_[class_of_age(batch_.baseline().age)].offer(batch_);
  }
}

// Null once the book can take no more words.
Learner::Tallies* Learner::tallies_of(std::uint32_t word, unsigned age_class) {
  return tallies_.size() < Codebook::max_words || tallies_.contains(word) ? &tallies_[word][age_class] : nullptr;
}

void Learner::count(const TupleBatch& batch, std::size_t column) {
  const std::uint32_t word = batch.columns()[column].word;
  const unsigned age_class = class_of_age(batch.baseline().age);
  Tallies* const tallies = tallies_of(word, age_class);
  if (tallies == nullptr) return;
  batch.for_each_outcome(column, [&](unsigned context, unsigned holding, unsigned moving) {
    std::unique_ptr<Tally>& tally = (*tallies)[context];
    if (!tally) {
      if (tally_count_ == Codebook::max_codes) return;
      tally = std::make_unique<Tally>(Tally{word, age_class, context});
      ++tally_count_;
    }
    tally->holding[holding] += 1;
    tally->moving[moving] += 1;
    if (++tally->fresh == tally->due) due_.push_back(tally.get());
  });
}

// Takes one step of one search. A new predictor's codes are first learned from the tuples that it was found with.
void Learner::search_on() {
  for (std::size_t n = 0; n < searches_.size() && !searches_[searching_].is_busy(); ++n)
    searching_ = (searching_ + 1) % searches_.size();
  PredictorSearch& search = searches_[searching_];
  auto finding = search.is_busy() ? search.step(draft_) : std::nullopt;
  const auto age_class = static_cast<unsigned>(searching_);
  Tallies* const tallies = finding ? tallies_of(finding->word, age_class) : nullptr;
  if (tallies == nullptr) return;
  std::erase_if(due_,
                [&](const Tally* tally) { return tally->word == finding->word && tally->age_class == age_class; });
  tally_count_ -= std::ranges::count_if(*tallies, [](const auto& tally) { return tally != nullptr; });
  *tallies = {};
  draft_.replace(finding->word, age_class, std::move(finding->predictor));
  has_news_ = true;
  search.for_each_batch([&](const TupleBatch& batch, std::size_t column) { count(batch, column); });
}

void Learner::review(Tally& tally) {
  const Code& current = *draft_.model(tally.word, tally.age_class).codes[tally.context];
  const float now = bits_for(current.extrapolates() ? tally.moving : tally.holding, current.weights());
  const Code::Weights holding = fit(tally.holding);
  const Code::Weights moving = fit(tally.moving);
  const float holding_bits = bits_for(tally.holding, holding);
  const float moving_bits = bits_for(tally.moving, moving);
  const bool extrapolates = moving_bits < holding_bits;
  const Code::Weights& best = extrapolates ? moving : holding;
  const auto symbols =
      std::ranges::count_if(extrapolates ? tally.moving : tally.holding, [](float n) { return n > 0; });
  const float gain = now - std::min(moving_bits, holding_bits) - flattery_per_symbol * static_cast<float>(symbols);

  tally.fresh = 0;
  tally.due = std::min(2 * tally.due, longest_review_interval);
  if (total(tally.holding) > longest_review_interval) {
    for (Counts* counts : {&tally.holding, &tally.moving}) {
      for (float& count : *counts) count = count < 0.2F ? 0 : count / 2;
    }
  }
  const bool pays = gain > least_gain * now && code_outlook * gain > static_cast<float>(Codebook::cost_in_bits(best));
  if (!pays) return;
  if (gain > surprising_gain * now) ticks_since_surprise_ = 0;
  draft_.replace(tally.word, tally.age_class, tally.context, std::make_shared<const Code>(best, extrapolates));
  has_news_ = true;
}

void Learner::end_tick() {
  if (offered_ == 0) return;
  const float tuples = ++ticks_since_surprise_ <= eager_ticks ? eager_tuples_per_tick : watchful_tuples_per_tick;
  share_ = std::min(1.0F, tuples / static_cast<float>(offered_));
  search_on();
  if (offered_ >= tuples_of_a_long_tick) search_on();
  offered_ = 0;
  // Clients on different books cannot share bytes, so books grow rarer.
  if (++ticks_since_book_ < std::min(1 + books_ * books_ / 2, longest_book_interval)) return;

  for (Tally* tally : due_) review(*tally);
  due_.clear();
  if (!std::exchange(has_news_, false)) return;
  book_ = std::make_shared<const Codebook>(draft_);
  ticks_since_book_ = 0;
  books_ = std::min(books_ + 1, longest_book_interval);
}

}  // namespace tandem::wire
