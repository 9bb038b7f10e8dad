#include "log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <nlohmann/json.hpp>

#include "passwords.hpp"

namespace tandem::dedicated {
namespace {

struct Log {
  spdlog::logger logger{"", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
  bool json = false;
};

Log& the_log() {
  static Log log;
  return log;
}

spdlog::level::level_enum spdlog_level(LogLevel level) {
  constexpr std::array levels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

std::string without_controls(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    line += code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return line;
}

}  // namespace

void configure_log(const Config& config) {
  Log& log = the_log();
  log.logger.set_level(spdlog_level(config.log_level));
  log.json = config.log_json;
  if (!log.json) return;
  log.logger.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
                         spdlog::pattern_time_type::utc);
}

void log(LogLevel level, std::string_view text) {
  const std::string safe = without_passwords(std::string(text));
  constexpr auto replace = nlohmann::json::error_handler_t::replace;
  const std::string line = the_log().json ? nlohmann::json(safe).dump(-1, ' ', true, replace) : without_controls(safe);
  the_log().logger.log(spdlog_level(level), line);
}

}  // namespace tandem::dedicated
