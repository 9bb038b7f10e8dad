#include "wire/learner.hpp"

#include <cmath>
#include <numeric>

#include "wire/predictor.hpp"

namespace tandem::wire {
namespace {

// Sampling is eager for a while after a code was found to be far off, and then only keeps watch.
constexpr float eager_tuples_per_tick = 256;
constexpr float watchful_tuples_per_tick = 16;
constexpr unsigned eager_ticks = 16;
constexpr unsigned longest_review_interval = 2048;  // samples
constexpr unsigned longest_book_interval = 64;      // ticks
// A code must also save this share of its bits, or noise alone would keep replacing it.
constexpr float least_gain = 0.015F;
// A code is expected to serve this many times as many numbers as it was learned from.
constexpr float outlook = 3;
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

Code::Weights fit(const Counts& counts) {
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

void Sampler::offer(std::span<const Delta> deltas) {
  offered_ += deltas.size();
  credit_ += share_;
  if (credit_ < 1) return;
  credit_ -= 1;
  Predictor predictor(*book_);
  for (const Delta& delta : deltas) {
    predictor.for_each_word(delta, [&](const WordInfo& column, std::size_t i) {
      if (column.audience != audience::everyone) return;
      samples_.push_back({column.word, static_cast<std::uint8_t>(predictor.codes[i] - book_->first_code(column.word)),
                          static_cast<std::uint8_t>(Token::of(predictor.changes[i], 0).symbol),
                          static_cast<std::uint8_t>(Token::of(predictor.changes[i], predictor.travels[i]).symbol)});
    });
  }
}

void Learner::add(const Sampler& sampler) {
  offered_ += sampler.offered_;
  for (const auto [word, context, holding, moving] : sampler.samples_) {
    Tally* seen = tally(word, context);
    if (seen == nullptr) continue;
    seen->holding[holding] += 1;
    seen->moving[moving] += 1;
    if (++seen->fresh == seen->due) due_.push_back(seen);
  }
}

Learner::Tally* Learner::tally(std::uint32_t word, unsigned context) {
  if (word >= tallies_.size()) tallies_.resize(word + 1);
  if (tallies_[word].empty()) {
    if (word_count_ == Codebook::max_words) return nullptr;
    tallies_[word].resize(contexts_per_word);
    ++word_count_;
  }
  std::unique_ptr<Tally>& found = tallies_[word][context];
  if (!found && tally_count_ < Codebook::max_codes) {
    found = std::make_unique<Tally>(Tally{word, context});
    ++tally_count_;
  }
  return found.get();
}

std::shared_ptr<const Code> Learner::review(Tally& tally) {
  const Code& current = *book_->codes()[book_->first_code(tally.word) + tally.context];
  const float now = bits_for(current.extrapolates() ? tally.moving : tally.holding, current.weights());
  const Code::Weights holding = fit(tally.holding);
  const Code::Weights moving = fit(tally.moving);
  const float holding_bits = bits_for(tally.holding, holding);
  const float moving_bits = bits_for(tally.moving, moving);
  const bool extrapolates = moving_bits < holding_bits;
  const Code::Weights& best = extrapolates ? moving : holding;
  const float gain = now - std::min(moving_bits, holding_bits);

  tally.fresh = 0;
  tally.due = std::min(2 * tally.due, longest_review_interval);
  if (total(tally.holding) > longest_review_interval) {
    for (Counts* counts : {&tally.holding, &tally.moving}) {
      for (float& count : *counts) count = count < 0.2F ? 0 : count / 2;
    }
  }
  const bool pays = gain > least_gain * now && outlook * gain > static_cast<float>(Codebook::cost_in_bits(best));
  if (pays && gain > surprising_gain * now) ticks_since_surprise_ = 0;
  return pays ? std::make_shared<const Code>(best, extrapolates) : nullptr;
}

void Learner::end_tick() {
  if (offered_ == 0) return;
  const float tuples = ++ticks_since_surprise_ <= eager_ticks ? eager_tuples_per_tick : watchful_tuples_per_tick;
  share_ = std::min(1.0F, tuples / static_cast<float>(offered_));
  offered_ = 0;
  // Clients on different books cannot share bytes, so books grow rarer.
  if (++ticks_since_book_ < std::min(1 + books_ * books_ / 2, longest_book_interval)) return;

  std::shared_ptr<Codebook> next;
  for (Tally* tally : due_) {
    std::shared_ptr<const Code> code = review(*tally);
    if (!code) continue;
    if (!next) next = std::make_shared<Codebook>(*book_);
    next->replace(tally->word, tally->context, std::move(code));
  }
  due_.clear();
  if (!next) return;
  book_ = std::move(next);
  ticks_since_book_ = 0;
  books_ = std::min(books_ + 1, longest_book_interval);
}

}  // namespace tandem::wire
