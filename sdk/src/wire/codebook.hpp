#pragma once

#include <array>
#include <memory>
#include <vector>

#include "wire/code.hpp"
#include "wire/predictor.hpp"

namespace tandem::wire {

/// Each word of the schema has a model for each class of baseline ages.
constexpr unsigned age_classes = 6;
constexpr unsigned class_of_age(unsigned age) {
  return age == 0 ? 0 : std::min(width_of(age - 1) + 1, age_classes - 1);
}

/// A predictor, and a code for each of the contexts that it tells apart.
struct Model {
  std::shared_ptr<const Predictor> predictor;
  std::array<bool, Predictor::contexts> extrapolates;  ///< What the codes say, in one cache line or two.
  std::array<std::shared_ptr<const Code>, Predictor::contexts> codes;
};

/// Recordings of format 1 have other chunk headers and no learned predictors. They are only read.
enum class ChunkFormat : std::uint8_t { first, current };

/// The models of one epoch. A copy shares what it does not replace.
class Codebook {
 public:
  /// The most words, and the most codes, that are learned. They bound what a server can make a client hold.
  static constexpr std::size_t max_words = 1024;
  static constexpr std::size_t max_codes = 8192;

  explicit Codebook(ChunkFormat format = ChunkFormat::current);

  ChunkFormat format() const { return format_; }
  const Model& model(std::uint32_t word, unsigned age_class) const { return *models_[first_model(word) + age_class]; }

  /// The model's codes start afresh.
  void replace(std::uint32_t word, unsigned age_class, Predictor predictor);
  void replace(std::uint32_t word, unsigned age_class, unsigned context, std::shared_ptr<const Code> code);

  /// Writes what differs from `older`; load_changes() on a copy of that book then gives this one.
  void save_changes(OutputArchive& out, const Codebook& older) const;
  void load_changes(InputArchive& in, std::uint32_t words_in_schema);

  /// About how many bits save_changes() spends on a code.
  static unsigned cost_in_bits(const Code::Weights& weights);

 private:
  /// Words with nothing learned share the first models.
  std::uint32_t first_model(std::uint32_t word) const { return word < first_models_.size() ? first_models_[word] : 0; }
  const Model& initial() const { return *models_[0]; }
  Model& edit(std::uint32_t word, unsigned age_class);

  ChunkFormat format_;
  std::vector<std::uint32_t> first_models_;
  std::vector<std::shared_ptr<Model>> models_;
  std::size_t learned_ = 0;  // Codes.
};

}  // namespace tandem::wire
