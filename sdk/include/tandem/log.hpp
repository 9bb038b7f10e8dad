#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace tandem {

enum class LogLevel : std::uint8_t { debug, info, warning, error };

/// Receives one instance's log lines, on the caller's thread. When empty, spdlog writes warnings and errors to stderr.
/// It must not call back into that instance.
using LogCallback = std::function<void(LogLevel, std::string_view)>;

}  // namespace tandem
