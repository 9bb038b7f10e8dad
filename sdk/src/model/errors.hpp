#pragma once

// Wording that several of the model's errors share.

#include <string>
#include <string_view>

#include "base/describe.hpp"

namespace tandem::detail {

inline Error about_property(std::string_view name, const Error& error) {
  return {error.code, "property " + in_quotes(name) + ": " + error.message};
}

inline Error unknown_property(std::string_view name) {
  return {ErrorCode::not_found, "the schema has no property " + in_quotes(name) + "; declare it with Schema::add"};
}

inline Error frozen_world() {
  return {ErrorCode::invalid_state, "the world cannot be changed while Server::tick() sends it; do that afterwards"};
}

inline Error foreign_key() {
  return {ErrorCode::invalid_argument,
          "the key is not of this manager's schema; take it from that schema, and check Schema::status()"};
}

}  // namespace tandem::detail
