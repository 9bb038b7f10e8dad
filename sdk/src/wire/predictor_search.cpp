#include "wire/predictor_search.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::wire {
namespace {

// These bound the memory that a search holds, and the time of one step.
constexpr std::size_t most_tuples = 1024;
constexpr std::size_t most_kept_words = 64 << 10;
constexpr std::size_t most_fitted_tuples = 384;
constexpr std::size_t most_neighbours = 17;
constexpr std::size_t most_near_neighbours = 7;  // For products and features.

constexpr std::size_t tuples_per_batch = 32;
constexpr std::size_t most_of_an_offer = 32;  // So that the tuples span several ticks.
constexpr std::size_t least_fitted_tuples = 32;
constexpr std::uint64_t longest_pause = 32 * most_tuples;

// What sending a model costs, in bits. A code is usually sent more than once, as it gets better.
constexpr float bits_per_term = 48;
constexpr float bits_per_code = 50;
constexpr float bits_per_symbol = 40;
constexpr float least_model_gain = 0.015F;

/// How often each symbol came in each context.
class Histogram {
 public:
  void add(unsigned context, unsigned symbol) {
    if (counts_[context][symbol]++ == 0) cells_.emplace_back(context, symbol);
    ++totals_[context];
  }

  /// For each context, the bits of its symbols and of the code that they need, which serves `outlook` times as many.
  std::array<float, Predictor::contexts> bits(float outlook) const {
    std::array<float, Predictor::contexts> bits{};
    for (const auto& [context, symbol] : cells_) {
      const float count = counts_[context][symbol];
      if (bits[context] == 0) bits[context] = bits_per_code / outlook;
      bits[context] += count * (std::log2(static_cast<float>(totals_[context]) / count) +
                                static_cast<float>(Token::raw_bits(symbol))) +
                       flattery_per_symbol + bits_per_symbol / outlook;
    }
    return bits;
  }

 private:
  std::array<std::array<std::uint16_t, Token::symbols>, Predictor::contexts> counts_{};
  std::array<std::uint16_t, Predictor::contexts> totals_{};
  std::vector<std::pair<std::uint8_t, std::uint8_t>> cells_;
};

}  // namespace

void PredictorSearch::offer(const TupleBatch& batch) {
  const Baseline baseline = batch.baseline();
  if (baseline.span(Baseline::most_spans - 1) < Baseline::usual_spans.back() || batch.columns().empty()) return;
  seen_ += batch.size();
  if (is_busy() || seen_ < start_) return;
  const std::size_t wanted = start_ == 0 ? most_tuples / 2 : most_tuples;
  const std::size_t stride = (batch.size() + most_of_an_offer - 1) / most_of_an_offer;
  for (std::size_t lane = kept_ % stride; lane < batch.size(); lane += stride) {
    auto home = std::ranges::find_if(batches_, [&](const TupleBatch& kept) { return kept.has_room_for(batch); });
    if (home == batches_.end()) {
      home = batches_.insert(home, batch.with_room(tuples_per_batch));
      kept_words_ += tuples_per_batch * batch.columns().size();
    }
    home->append(batch, lane);
    if (++kept_ == wanted || kept_words_ >= most_kept_words) return begin();
  }
}

void PredictorSearch::begin() {
  for (const TupleBatch& batch : batches_) {
    for (std::size_t column = 0; column < batch.columns().size(); ++column) {
      const std::span changes(batch.row(column, TupleBatch::change), batch.size());
      const std::uint32_t word = batch.columns()[column].word;
      const auto place = std::ranges::lower_bound(words_, word);
      if ((place == words_.end() || *place != word) &&
          std::ranges::any_of(changes, [](Word change) { return change != 0; }))
        words_.insert(place, word);
    }
  }
  if (words_.empty()) end();
}

// Searches grow rarer, but never stop, since a game's motion may change.
void PredictorSearch::end() {
  const std::uint64_t seen = seen_;
  const std::uint64_t pause = start_ == 0 ? 0 : std::min(2 * seen, longest_pause);
  *this = PredictorSearch(age_class_);
  seen_ = seen;
  start_ = seen + pause;
}

std::optional<PredictorSearch::Finding> PredictorSearch::step(const Codebook& book) {
  switch (stage_) {
    case Stage::next_word:
      next_ == words_.size() ? end() : begin_word();
      return {};
    case Stage::terms:
      if (!add_term()) stage_ = Stage::major_feature;
      return {};
    case Stage::major_feature:
      best_bits_ = bits_with(best_, outlook());
      choose(&Predictor::major_feature);
      stage_ = Stage::minor_feature;
      return {};
    case Stage::minor_feature:
      choose(&Predictor::minor_feature);
      stage_ = Stage::next_word;
  }
  // Most of what the present predictor's codes cost has been paid.
  const Predictor& present = *book.model(word_, age_class_).predictor;
  const float cost = bits_per_term * static_cast<float>(best_.terms.size()) / outlook();
  const bool pays = best_bits_ + cost < (1 - least_model_gain) * bits_with(present, 4 * outlook());
  for_each_batch([&](TupleBatch& batch, std::size_t column) {
    batch.predict(column, pays ? best_ : present);
    batch.note_misses(column);
  });
  return pays ? std::optional(Finding{word_, best_}) : std::nullopt;
}

// What is learned is expected to serve a few times as many tuples as there have been so far.
float PredictorSearch::outlook() const { return 3 * static_cast<float>(seen_) / static_cast<float>(kept_); }

void PredictorSearch::begin_word() {
  word_ = words_[next_++];
  best_ = {};
  neighbours_.clear();
  for (const std::uint32_t word : words_) {
    if (word + INT8_MAX >= word_ && word <= word_ + INT8_MAX)
      neighbours_.push_back(static_cast<std::int8_t>(word - word_));
  }
  std::ranges::sort(neighbours_, {}, [](int distance) { return std::pair(std::abs(distance), distance); });
  neighbours_.resize(std::min(neighbours_.size(), most_neighbours));

  // A word that has not changed has a symbol of its own, so it counts only if it was creeping anyway.
  Regression::Column changes;
  is_fitted_.clear();
  for_each_batch([&](TupleBatch& batch, std::size_t column) {
    batch.predict(column, best_);
    for (std::size_t lane = 0; lane < batch.size(); ++lane) {
      const Word change = batch.row(column, TupleBatch::change)[lane];
      const bool creeps =
          batch.row(column, TupleBatch::long_step)[lane] != 0 && batch.row(column, TupleBatch::expected)[lane] < 2;
      is_fitted_.push_back(change != 0 || creeps);
      if (is_fitted_.back()) changes.push_back(static_cast<std::int32_t>(change));
    }
  });
  stage_ = changes.size() < least_fitted_tuples ? Stage::major_feature : Stage::terms;
  if (stage_ != Stage::terms) return;

  // Thins them out evenly.
  const std::size_t count = std::min(changes.size(), most_fitted_tuples);
  for (std::size_t n = 0; auto&& is_fitted : is_fitted_) {
    if (!is_fitted) continue;
    is_fitted = (n + 1) * count / changes.size() != n * count / changes.size();
    if (is_fitted) changes[n * count / changes.size()] = changes[n];
    ++n;
  }
  changes.resize(count);
  regression_ = Regression(std::move(changes));
  regression_.add(values_of(best_.terms[0]), 1);
  list_candidates();
}

void PredictorSearch::list_candidates() {
  candidates_.clear();
  const auto add = [&](Term term) { candidates_.push_back({term, {}}); };
  for (const Signal signal : {Signal::short_step, Signal::long_step, Signal::unit_part}) add({signal});
  for (const std::int8_t word : neighbours_) {
    add({Signal::value, word});
    if (word != 0) add({Signal::step, word});
    if (word >= 0) continue;
    add({Signal::miss, word});
    add({Signal::change, word});
  }
  const auto near = std::span(neighbours_).first(std::min(neighbours_.size(), most_near_neighbours));
  for (const std::int8_t word : near) {
    for (const std::int8_t times : near) {
      if (word <= times) add({Signal::step, word, times});
      if (word < 0) add({Signal::miss, word, times});
    }
  }
  for (Candidate& candidate : candidates_) candidate.values = values_of(candidate.term);
}

Regression::Column PredictorSearch::values_of(const Term& term) {
  Regression::Column values;
  values.reserve(most_fitted_tuples);
  auto is_fitted = is_fitted_.begin();
  for_each_batch([&](const TupleBatch& batch, std::size_t column) {
    TupleBatch::Sums sums{};
    batch.add_term(column, term, sums);
    for (const std::uint64_t sum : std::span(sums).first(batch.size())) {
      if (*is_fitted++) values.push_back(static_cast<double>(static_cast<std::int64_t>(sum)) / Term::one);
    }
  });
  return values;
}

// Adds the most promising term if it helps. False once it is not worth trying another.
bool PredictorSearch::add_term() {
  const Candidate* best = nullptr;
  double best_promise = 0;
  for (const Candidate& candidate : candidates_) {
    const double promise = regression_.promise(candidate.values);
    if (promise > best_promise) best = &candidate;
    best_promise = std::max(best_promise, promise);
  }
  bool helps = false;
  if (best != nullptr) {
    Regression wider = regression_;
    wider.add(best->values);
    helps = regression_.bits() - wider.bits() > 5 + 0.01 * static_cast<double>(best->values.size());
    if (helps) regression_ = std::move(wider);
    if (helps) best_.terms.push_back(best->term);
  }
  for (std::size_t n = 0; n < best_.terms.size(); ++n) {
    const double weight = std::clamp<double>(regression_.weights()[n] * Term::one, INT32_MIN, INT32_MAX);
    best_.terms[n].weight = static_cast<std::int32_t>(std::llround(weight));
  }
  return helps && best_.terms.size() < Predictor::max_terms;
}

void PredictorSearch::choose(Feature Predictor::*feature) {
  using Kind = Feature::Kind;
  std::vector<Feature> features{{Kind::none}, {Kind::step}, {Kind::expected}, {Kind::roughness}, {Kind::fraction}};
  for (const std::int8_t word : neighbours_) {
    if (word < 0 && features.size() < 5 + most_near_neighbours) features.push_back({Kind::miss, word});
  }
  Predictor trial = best_;
  for (const Feature each : features) {
    trial.*feature = each;
    const float bits = bits_with(trial, outlook());
    if (bits < best_bits_) best_.*feature = each;
    best_bits_ = std::min(best_bits_, bits);
  }
}

float PredictorSearch::bits_with(const Predictor& predictor, float outlook) {
  Histogram holding;
  Histogram moving;
  for_each_batch([&](TupleBatch& batch, std::size_t column) {
    batch.predict(column, predictor);
    batch.for_each_outcome(column, [&](unsigned context, unsigned held, unsigned moved) {
      holding.add(context, held);
      moving.add(context, moved);
    });
  });
  const auto holding_bits = holding.bits(outlook);
  const auto moving_bits = moving.bits(outlook);
  float bits = 0;
  for (unsigned context = 0; context < Predictor::contexts; ++context)
    bits += std::min(holding_bits[context], moving_bits[context]);
  return bits;
}

}  // namespace tandem::wire
