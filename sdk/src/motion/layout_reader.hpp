#pragma once

#include <string>
#include <string_view>

#include <tandem/detail/input_fields.hpp>

namespace tandem::motion {

/// Walks through a layout, which may be any bytes.
class LayoutReader {
 public:
  explicit LayoutReader(std::string_view layout) : rest_(layout) {}

  bool is_done() const { return rest_.empty(); }
  char next() const { return rest_.front(); }
  // A DVec3's number does not fit four bits. It reads as a narrow bool, which nothing is.
  Kind kind() const {
    return next() == static_cast<char>(Kind::dvec3) ? Kind::dvec3 : static_cast<Kind>(next() & 0x0f);
  }
  std::string name_of_next() const {
    if (next() == detail::InputLayout::open) return "a struct";
    if (kind() == Kind::dvec3) return std::string(name_of(kind()));
    return name_of(ValueType{.kind = kind(), .bits = static_cast<std::uint8_t>((next() & 0x30) >> 1)});
  }

  void advance() {
    const bool is_bracket = next() == detail::InputLayout::open || next() == detail::InputLayout::close;
    const std::string_view value = rest_.substr(1, is_bracket ? 0 : fixed_size(kind()));
    defaults += value;
    rest_.remove_prefix(1 + value.size());
  }

  void skip_to_end_of_struct() {
    for (int depth = 0; !is_done() && (depth > 0 || next() != detail::InputLayout::close); advance()) {
      if (next() == detail::InputLayout::open) ++depth;
      if (next() == detail::InputLayout::close) --depth;
    }
  }

  std::string defaults;  ///< Of the fields so far.

 private:
  std::string_view rest_;
};

}  // namespace tandem::motion
