#pragma once

// For tandem::data and the server. The rest of the SDK has no JSON.

#include <string>

#include <nlohmann/json.hpp>

namespace tandem {

/// On one line, with U+FFFD in place of invalid UTF-8, for which dump() alone would throw.
inline std::string text_of(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

inline bool is_utf8(const std::string& text) {
  const nlohmann::json json = text;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::ignore) == text_of(json);
}

}  // namespace tandem
