#include "wire/codebook.hpp"

#include <mutex>
#include <utility>

namespace tandem::wire {
namespace {

constexpr unsigned parts_per_model = 1 + Predictor::contexts;  // Its predictor, and then its codes.

// The symbols that save_code() lists. The escape takes the states that they leave.
unsigned listed_symbols(const Code::Weights& weights) {
  unsigned count = Token::escape;
  while (count > 0 && weights[count - 1] == 0) --count;
  return count;
}

void save_code(OutputArchive& out, const Code& code) {
  std::array<char, 3 * Token::symbols> buffer{};
  char* const end = buffer.data() + buffer.size() - BitWriter::spare_bytes;
  const unsigned count = listed_symbols(code.weights());
  BitWriter bits(end);
  for (unsigned symbol = count; symbol-- > 0;) bits.put_gamma(code.weights()[symbol] + 1U);
  bits.put(count << 1 | (code.extrapolates() ? 1 : 0), 8);
  const std::string_view bytes = bits.finish(end);
  out.write(bytes.data(), bytes.size());
}

// Clients in one process, such as the bots of a load test, are sent the same codes. With a copy each they would spend
// most of their time waiting for memory.
std::shared_ptr<const Code> shared_code(const Code::Weights& weights, bool extrapolates) {
  static std::mutex mutex;
  static std::array<std::weak_ptr<const Code>, 4096> recent;
  const std::string_view bytes(reinterpret_cast<const char*>(weights.data()), sizeof weights);
  const std::scoped_lock lock(mutex);
  std::weak_ptr<const Code>& place = recent[std::hash<std::string_view>()(bytes) % recent.size()];
  std::shared_ptr<const Code> code = place.lock();
  if (!code || code->weights() != weights || code->extrapolates() != extrapolates)
    place = code = std::make_unique<const Code>(weights, extrapolates);  // So that `place` does not hold its memory.
  return code;
}

std::shared_ptr<const Code> load_code(InputArchive& in) {
  BitReader bits(in.rest());
  const bool extrapolates = bits.get(1) != 0;
  const std::uint64_t count = bits.get(7);
  require(count <= Token::escape, "a code table has too many symbols");
  Code::Weights weights{};
  weights[Token::escape] = Code::states;
  for (unsigned symbol = 0; symbol < count; ++symbol) {
    const std::uint32_t weight = bits.get_gamma() - 1;
    require(weight < weights[Token::escape], "a code table does not add up");
    weights[symbol] = static_cast<std::uint16_t>(weight);
    weights[Token::escape] -= weights[symbol];
  }
  in.take(bits.bytes_read());
  return shared_code(weights, extrapolates);
}

// Changes are found by address, so all books start from this one.
const std::shared_ptr<Model>& initial_model() {
  static const auto model = [] {
    auto first = std::make_shared<Model>(Model{std::make_shared<const Predictor>()});
    first->extrapolates.fill(true);
    first->codes.fill(std::make_shared<const Code>(Code::initial()));
    return first;
  }();
  return model;
}

}  // namespace

Codebook::Codebook(ChunkFormat format) : format_(format), models_(age_classes, initial_model()) {}

// Copies the model first, unless nothing else has it.
Model& Codebook::edit(std::uint32_t word, unsigned age_class) {
  if (first_model(word) == 0) {
    require(models_.size() <= max_words * age_classes, "too many properties have code tables");
    first_models_.resize(std::max<std::size_t>(first_models_.size(), word + 1));
    first_models_[word] = static_cast<std::uint32_t>(models_.size());
    models_.resize(models_.size() + age_classes, models_[0]);
  }
  std::shared_ptr<Model>& model = models_[first_model(word) + age_class];
  if (model.use_count() > 1) model = std::make_shared<Model>(*model);
  return *model;
}

void Codebook::replace(std::uint32_t word, unsigned age_class, Predictor predictor) {
  Model& model = edit(word, age_class);
  learned_ -= model.codes.size() - std::ranges::count(model.codes, initial().codes[0]);
  model = initial();
  model.predictor = std::make_shared<const Predictor>(std::move(predictor));
}

void Codebook::replace(std::uint32_t word, unsigned age_class, unsigned context, std::shared_ptr<const Code> code) {
  Model& model = edit(word, age_class);
  learned_ += model.codes[context] == initial().codes[0] ? 1 : 0;
  model.extrapolates[context] = code->extrapolates();
  model.codes[context] = std::move(code);
}

void Codebook::save_changes(OutputArchive& out, const Codebook& older) const {
  std::uint64_t next = 0;
  for (std::uint32_t number = 0; number < first_models_.size() * age_classes; ++number) {
    const Model& mine = model(number / age_classes, number % age_classes);
    const Model* theirs = &older.model(number / age_classes, number % age_classes);
    if (&mine == theirs) continue;
    const auto announce = [&](unsigned part) {
      const std::uint64_t after = std::uint64_t{number} * parts_per_model + part + 1;
      out(after - std::exchange(next, after));
    };
    if (mine.predictor != theirs->predictor) {
      announce(0);
      mine.predictor->write(out);
      theirs = &initial();
    }
    for (unsigned context = 0; context < Predictor::contexts; ++context) {
      if (mine.codes[context] == theirs->codes[context]) continue;
      announce(1 + context);
      save_code(out, *mine.codes[context]);
    }
  }
  out.write_varint(0);
}

void Codebook::load_changes(InputArchive& in, std::uint32_t words_in_schema) {
  const unsigned predictors = format_ == ChunkFormat::first ? 0 : 1;
  const unsigned parts = format_ == ChunkFormat::first ? Predictor::major_classes : parts_per_model;
  const std::uint64_t end = std::uint64_t{words_in_schema} * age_classes * parts;
  std::uint64_t next = 0;
  std::size_t codes = 0;
  while (const std::uint64_t gap = in.read_varint()) {
    require(gap <= end - next, "a code table belongs to no property");
    next += gap;
    const auto word = static_cast<std::uint32_t>((next - 1) / parts / age_classes);
    const auto age_class = static_cast<unsigned>((next - 1) / parts % age_classes);
    if (const auto part = static_cast<unsigned>((next - 1) % parts); part < predictors) {
      replace(word, age_class, Predictor::read(in));
    } else {
      require(++codes <= max_codes, "there are too many code tables");
      replace(word, age_class, part - predictors, load_code(in));
    }
  }
  // Only now, since a later predictor may have made room for an earlier code.
  require(learned_ <= max_codes, "there are too many code tables");
}

unsigned Codebook::cost_in_bits(const Code::Weights& weights) {
  unsigned bits = 24;
  for (unsigned symbol = listed_symbols(weights); symbol-- > 0;) bits += gamma_width(weights[symbol] + 1U);
  return bits;
}

}  // namespace tandem::wire
