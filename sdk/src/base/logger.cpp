#include "base/logger.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace tandem {
namespace {

// The logger stays out of spdlog's registry, which belongs to the game.
LogCallback spdlog_to_stderr() {
  auto logger = std::make_shared<spdlog::logger>("tandem", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return [logger](LogLevel level, std::string_view line) {
    if (level >= LogLevel::warning)
      logger->log(level == LogLevel::error ? spdlog::level::err : spdlog::level::warn, line);
  };
}

}  // namespace

Logger::Logger(LogCallback callback) : callback_(callback ? std::move(callback) : spdlog_to_stderr()) {}

}  // namespace tandem
