#pragma once

#include <tandem/log.hpp>

namespace tandem::dedicated {

/// Writes one line to stderr. Control characters are escaped, so that a client's text cannot forge another.
void log(LogLevel level, std::string_view text);

}  // namespace tandem::dedicated
