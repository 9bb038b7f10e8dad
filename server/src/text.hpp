#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include <tandem/ids.hpp>

namespace tandem::dedicated {

/// "entity 17", for messages.
inline std::string label_of(EntityId id) { return "entity " + std::to_string(id.value()); }

/// All of the text as a decimal number, if it is one and fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace tandem::dedicated
