#include "wire/tuple_batch.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::wire {
namespace {

constexpr unsigned scale_bits = 12;
constexpr std::array<Word, max_tuple_words> zero_words{};

constexpr Word magnitude_of(Word word) { return mirror(word, sign_of(word)); }

// The width of a number, up to 17. It is the exponent of 2n + 1 as a float, which takes no branch.
constexpr Word size_class(Word magnitude) {
  return (float_bits(((magnitude | mask_if(magnitude >> 16 != 0)) & 0x1ffff) * 2 + 1) >> 23) - 127;
}

// An angle turns the short way.
constexpr Word difference(Word newer, Word older, Word period) {
  const Word straight = newer - older;
  const bool is_far = static_cast<std::int32_t>(magnitude_of(straight)) > static_cast<std::int32_t>(period >> 1);
  return straight - (mirror(period, sign_of(straight)) & mask_if(is_far));
}

constexpr std::int32_t scaled(std::int32_t weight, std::uint32_t scale) {
  return static_cast<std::int32_t>(std::int64_t{weight} * scale >> scale_bits);
}

constexpr std::uint64_t product_of(Word word, std::int32_t weight) {
  return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(word)} * weight);
}

// Rounds down, exactly. The square is not negative, and at most 2^60.
std::int64_t root_of(std::int64_t square) {
  auto root = static_cast<std::int64_t>(std::sqrt(static_cast<double>(square)));
  root -= root * root > square ? 1 : 0;
  return root + ((root + 1) * (root + 1) <= square ? 1 : 0);
}

}  // namespace

// Calls `visit(lane, the tuple's offset, where in it each column is)`.
template <class Visit>
void TupleBatch::for_each_tuple(std::span<const Tuple> tuples, IndexMask indexes, const Snapshots& snapshots,
                                Visit visit) const {
  Places places;  // NOLINT(*-member-init): filled for each column
  const Tuple* placed = nullptr;
  for (std::size_t lane = 0; indexes != 0; indexes &= indexes - 1, ++lane) {
    const Tuple& tuple = tuples[std::countr_zero(indexes)];
    if (placed == nullptr || placed->columns != tuple.columns || placed->audience_mask != tuple.audience_mask) {
      placed = &tuple;
      for (std::size_t place = 0, count = 0; place < tuple.columns->size(); ++place) {
        if (((*tuple.columns)[place].audience & tuple.audience_mask) != 0)
          places[count++] = static_cast<std::uint8_t>(place);
      }
    }
    // The largest part follows best from the others, and the baseline tells both sides which that is.
    for (const std::size_t last : quaternions_) {
      const std::size_t first = last - 3;
      const std::size_t start = std::min(places[first], places[last]);
      const Word* const parts = snapshots.at(baseline_.age) + tuple.offset + start;
      std::size_t largest = 0;
      for (std::size_t part = 0; part < 4; ++part) {
        places[first + part] = static_cast<std::uint8_t>(start + part);
        largest = magnitude_of(parts[part]) > magnitude_of(parts[largest]) ? part : largest;
      }
      std::swap(places[first + largest], places[last]);
    }
    visit(lane, tuple.offset, places);
  }
}

void TupleBatch::load(std::span<const Tuple> tuples, BaselineGroup group, const Snapshots& snapshots,
                      ChunkFormat format) {
  baseline_ = group.baseline;
  const unsigned age = baseline_.age;
  const Tuple& first = tuples[std::countr_zero(group.indexes)];
  columns_.clear();
  quaternions_.clear();
  for (const WordInfo& column : *first.columns) {
    if ((column.audience & first.audience_mask) == 0) continue;
    if (column.unit != 0 && age != 0 && format != ChunkFormat::first)
      quaternions_.push_back(static_cast<std::uint8_t>(columns_.size()));
    columns_.push_back(column);
  }
  size_ = count_of(group.indexes);
  stride_ = (size_ + block - 1) / block * block;
  if (columns_.empty()) return;  // As for a sample of tuples that only their owners are sent.
  if (words_.size() < columns_.size() * row_count * stride_) words_.resize(columns_.size() * row_count * stride_);

  // Each row of steps holds the older tuple, until take_differences().
  std::array<const Word*, value + 1> past{};
  past[value] = snapshots.at(age);
  for (unsigned n = 0; n < Baseline::most_spans; ++n) {
    const unsigned span = baseline_.span(n);
    past[n] = snapshots.at(age + span);
    per_tick_[n] = span == 0 ? 0 : (1U << scale_bits) / span;
    per_age_[n] = span == 0 ? 0 : (age << scale_bits) / span;
  }
  if (age == 0) past.fill(zero_words.data());
  const Word* const now = snapshots.at(0);
  for_each_tuple(tuples, group.indexes, snapshots, [&](std::size_t lane, std::size_t offset, const Places& places) {
    const std::size_t past_offset = age == 0 ? 0 : offset;
    Word* out = words_.data() + lane;
    for (const std::size_t place : std::span(places).first(columns_.size())) {
      for (unsigned kind = 0; kind <= value; ++kind) out[kind * stride_] = past[kind][past_offset + place];
      out[change * stride_] = now[offset + place];
      out += row_count * stride_;
    }
  });
  for (std::size_t column = 0; column < columns_.size(); ++column) take_differences(column);
}

void TupleBatch::take_differences(std::size_t column) {
  const auto period = static_cast<Word>(columns_[column].period);
  const Word* const values = row(column, value);
  Word* const shorts = row(column, short_step);
  Word* const steps = row(column, step);
  Word* const longs = row(column, long_step);
  Word* const changes = row(column, change);
  for_each_lane([=](std::size_t lane) {
    const Word first = difference(values[lane], shorts[lane], period);
    const Word second = first + difference(shorts[lane], steps[lane], period);
    longs[lane] = second + difference(steps[lane], longs[lane], period);
    steps[lane] = second;
    shorts[lane] = first;
    changes[lane] -= values[lane];
  });
}

void TupleBatch::store(std::span<const Tuple> tuples, IndexMask indexes, const Snapshots& snapshots) const {
  Word* const now = const_cast<Word*>(snapshots.at(0));  // A reader is given a snapshot to fill.
  for_each_tuple(tuples, indexes, snapshots, [&](std::size_t lane, std::size_t offset, const Places& places) {
    for (std::size_t column = 0; column < columns_.size(); ++column)
      now[offset + places[column]] = row(column, value)[lane] + row(column, change)[lane];
  });
}

TupleBatch TupleBatch::with_room(std::size_t tuples) const {
  TupleBatch empty = *this;
  empty.size_ = 0;
  empty.stride_ = tuples;
  empty.words_ = std::vector<Word>(columns_.size() * row_count * tuples);
  return empty;
}

bool TupleBatch::has_room_for(const TupleBatch& other) const {
  return size_ < stride_ && baseline_ == other.baseline_ &&
         std::ranges::equal(columns_, other.columns_, {}, &WordInfo::word, &WordInfo::word);
}

void TupleBatch::append(const TupleBatch& other, std::size_t lane) {
  for (std::size_t i = 0; i < columns_.size() * row_count; ++i)
    words_[i * stride_ + size_] = other.words_[i * other.stride_ + lane];
  ++size_;
}

std::size_t TupleBatch::column_of(std::uint32_t word) const {
  const auto found = std::ranges::lower_bound(columns_, word, {}, &WordInfo::word);
  return found != columns_.end() && found->word == word ? found - columns_.begin() : columns_.size();
}

// Zeros, if the tuples lack that word.
const Word* TupleBatch::neighbour(std::size_t column, int distance, Row kind) const {
  const std::uint32_t word = columns_[column].word + distance;
  std::size_t found = column + distance;
  if (found >= columns_.size() || columns_[found].word != word) found = column_of(word);
  return found < columns_.size() ? row(found, kind) : zero_words.data();
}

void TupleBatch::find_unit_parts(std::size_t column, Lanes& parts) const {
  constexpr unsigned bits = WordInfo::unit_fraction_bits;
  parts.fill(0);
  const std::int64_t unit = columns_[column].unit;
  for (std::size_t lane = 0; unit != 0 && lane < size_; ++lane) {
    std::int64_t square = unit * unit;
    for (std::size_t other = column - 3; other < column; ++other) {
      const std::int64_t part =
          std::min<Word>(magnitude_of(row(other, value)[lane] + row(other, change)[lane]), 1 << 22);
      square -= part * part << 2 * bits;
    }
    const Word last = row(column, value)[lane];
    parts[lane] = mirror(static_cast<Word>(root_of(std::max<std::int64_t>(square, 0))), sign_of(last)) - (last << bits);
  }
}

void TupleBatch::add_term(std::size_t column, const Term& term, Sums& sums) const {
  Lanes parts;  // NOLINT(*-member-init): filled if it is used
  const Word* signals = parts.data();
  std::uint32_t scale = 1 << (scale_bits - WordInfo::unit_fraction_bits);
  if (term.signal == Signal::unit_part) {
    find_unit_parts(column, parts);
  } else {
    const auto kind = static_cast<Row>(term.signal);
    signals = neighbour(column, term.word, kind);
    // A step or a value stands for a speed, which has had the baseline's age to act.
    scale = kind < value ? per_age_[kind] : (kind == value ? baseline_.age : 1U) << scale_bits;
  }
  std::int32_t weight = scaled(term.weight, scale);
  std::uint64_t* const out = sums.data();
  if (!term.times) return for_each_lane([=](std::size_t lane) { out[lane] += product_of(signals[lane], weight); });
  const Word* const steps = neighbour(column, *term.times, step);
  weight = scaled(weight, term.signal >= Signal::miss ? per_tick_[step] : per_age_[step]);
  for_each_lane([=](std::size_t lane) { out[lane] += product_of(signals[lane] * steps[lane], weight); });
}

void TupleBatch::predict(std::size_t column, const Predictor& predictor) {
  // NOLINTBEGIN(*-member-init): filled for each lane
  Sums sums;
  Lanes majors;
  Lanes minors;
  // NOLINTEND(*-member-init)
  for_each_lane([&](std::size_t lane) { sums[lane] = 0; });
  for (const Term& term : predictor.terms) add_term(column, term, sums);
  const Word* const steps = row(column, step);
  Word* const expectations = row(column, expected);
  Word* const fractions = row(column, fraction);
  for_each_lane([&](std::size_t lane) {
    const auto sign = static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(sign_of(steps[lane]))});
    const std::uint64_t sum = (sums[lane] ^ sign) - sign + Term::one / 2;
    expectations[lane] = static_cast<Word>(sum >> Term::fraction_bits);
    fractions[lane] = static_cast<Word>(sum) >> (Term::fraction_bits - 2) & 3;
  });

  Word* const contexts = row(column, context);
  if (baseline_.spans[0] == 0)
    return for_each_lane([=](std::size_t lane) { contexts[lane] = Predictor::unknown_speed; });
  classify(column, predictor.major_feature, majors);
  classify(column, predictor.minor_feature, minors);
  for_each_lane([&](std::size_t lane) {
    const auto above = [&](int least) {
      return mask_if(static_cast<int>(minors[lane]) > least) & Predictor::major_classes;
    };
    contexts[lane] = majors[lane] + above(0) + above(3) + above(6);
  });
}

// Each class is from 0 to 17.
void TupleBatch::classify(std::size_t column, Feature feature, Lanes& classes) const {
  const auto set = [&](auto class_of) { for_each_lane([&](std::size_t lane) { classes[lane] = class_of(lane); }); };
  const auto sizes_of = [&](const Word* words) {
    set([=](std::size_t lane) { return size_class(magnitude_of(words[lane])); });
  };
  switch (feature.kind) {
    case Feature::Kind::none:
      return sizes_of(zero_words.data());
    case Feature::Kind::step:
      return sizes_of(row(column, step));
    case Feature::Kind::expected:
      return sizes_of(row(column, expected));
    case Feature::Kind::fraction:
      return set([fractions = row(column, fraction)](std::size_t lane) { return 3 * fractions[lane]; });
    case Feature::Kind::roughness:
      return set([shorts = row(column, short_step), steps = row(column, step), longs = row(column, long_step),
                  first = per_tick_[0] >> 6, second = per_tick_[1] >> 6, third = per_tick_[2] >> 6](std::size_t lane) {
        const Word speed = steps[lane] * second;
        const Word roughness =
            magnitude_of(shorts[lane] * first - speed) + 2 * magnitude_of(longs[lane] * third - speed);
        return size_class((roughness >> 4 | 1) & mask_if((shorts[lane] | steps[lane] | longs[lane]) != 0));
      });
    case Feature::Kind::miss:
      return set([misses = neighbour(column, feature.word, miss),
                  changes = neighbour(column, feature.word, change)](std::size_t lane) {
        return size_class((2 * magnitude_of(misses[lane]) + 1) & mask_if(changes[lane] != 0));
      });
  }
}

void TupleBatch::note_misses(std::size_t column) {
  const Word* const steps = row(column, step);
  const Word* const changes = row(column, change);
  const Word* const expectations = row(column, expected);
  Word* const misses = row(column, miss);
  for_each_lane([=](std::size_t lane) {
    misses[lane] = (changes[lane] - mirrored(expectations[lane], steps[lane])) & mask_if(changes[lane] != 0);
  });
}

void TupleBatch::predict_all(const Codebook& book) {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    predict(column, *model(column, book).predictor);
    note_misses(column);
  }
}

}  // namespace tandem::wire
