#include "motion/input_translator.hpp"

#include "motion/input_sequence.hpp"

namespace tandem::motion {
namespace {

using detail::InputLayout;

/// Walks through a layout, which may be any bytes.
class LayoutReader {
 public:
  explicit LayoutReader(std::string_view layout) : rest_(layout) {}

  bool is_done() const { return rest_.empty(); }
  char next() const { return rest_.front(); }
  std::string name_of_next() const {
    if (next() == InputLayout::open) return "a struct";
    if (kind() == Kind::dvec3) return std::string(name_of(kind()));
    return name_of(ValueType{.kind = kind(), .bits = static_cast<std::uint8_t>((next() & 0x30) >> 1)});
  }

  void advance() {
    const bool is_bracket = next() == InputLayout::open || next() == InputLayout::close;
    const std::string_view value = rest_.substr(1, is_bracket ? 0 : fixed_size(kind()));
    defaults += value;
    rest_.remove_prefix(1 + value.size());
  }

  void skip_to_end_of_struct() {
    for (int depth = 0; !is_done() && (depth > 0 || next() != InputLayout::close); advance()) {
      if (next() == InputLayout::open) ++depth;
      if (next() == InputLayout::close) --depth;
    }
  }

  std::string defaults;  ///< Of the fields so far.

 private:
  // A DVec3's number does not fit four bits. It reads as a narrow bool, which nothing is.
  Kind kind() const {
    return next() == static_cast<char>(Kind::dvec3) ? Kind::dvec3 : static_cast<Kind>(next() & 0x0f);
  }

  std::string_view rest_;
};

}  // namespace

Result<InputTranslator> InputTranslator::between(std::string_view own, std::string_view servers) {
  InputTranslator translator;
  LayoutReader here(own);
  LayoutReader there(servers);
  while (!here.is_done() && !there.is_done()) {
    if (here.next() == there.next()) {
      const std::size_t from = here.defaults.size();
      const std::size_t to = there.defaults.size();
      here.advance();
      there.advance();
      if (const std::size_t size = there.defaults.size() - to; size != 0)
        translator.shared_.push_back({from, to, size});
    } else if (here.next() == InputLayout::close || there.next() == InputLayout::close) {
      here.skip_to_end_of_struct();
      there.skip_to_end_of_struct();
    } else {
      return Error{ErrorCode::wrong_type, "field " + std::to_string(translator.shared_.size() + 1) +
                                              " of the input is " + there.name_of_next() + " on the server and " +
                                              here.name_of_next() + " on the client"};
    }
  }
  if (!here.is_done() || !there.is_done() || there.defaults.size() > longest_input)
    return Error{ErrorCode::malformed, "the server's input has an impossible layout"};
  translator.defaults_ = std::move(there.defaults);
  return translator;
}

std::string InputTranslator::translate(std::string_view input) const {
  std::string bytes = defaults_;
  for (const auto& [from, to, size] : shared_) input.copy(&bytes[to], size, from);
  return bytes;
}

}  // namespace tandem::motion
