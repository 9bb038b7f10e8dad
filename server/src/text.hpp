#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <tandem/ids.hpp>

#include "base/parse_number.hpp"

namespace tandem::dedicated {

/// "entity 17", for messages.
inline std::string label_of(EntityId id) { return "entity " + std::to_string(id.value()); }

/// All of the text as a decimal number, if it is one and fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  return parse_whole(text, number) ? std::optional(number) : std::nullopt;
}

}  // namespace tandem::dedicated
