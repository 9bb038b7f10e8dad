#pragma once

// How error messages name things.

#include <string>
#include <string_view>

#include <tandem/schema.hpp>

namespace tandem::detail {

inline std::string in_quotes(std::string_view name) { return '"' + std::string(name.substr(0, max_name_bytes)) + '"'; }

inline std::string describe(EntityId id) { return "entity " + std::to_string(id.value()); }
inline std::string describe(ClientId id) { return "client " + std::to_string(id.value()); }

}  // namespace tandem::detail
