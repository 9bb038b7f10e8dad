#include "log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <algorithm>
#include <nlohmann/json.hpp>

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

constexpr std::string_view hidden_password = "***";

std::size_t next_of(const std::string& text, const char* letters, std::size_t from) {
  return std::min(text.find_first_of(letters, from), text.size());
}

void hide_in_urls(std::string& text) {
  for (std::size_t word = 0; word < text.size(); word = next_of(text, " \n", word) + 1) {
    std::string_view url = std::string_view(text).substr(word, next_of(text, " \n", word) - word);
    const std::size_t scheme = url.find(":/");
    const std::size_t colon =
        url.find(':', scheme != std::string_view::npos && scheme == url.find(':') ? scheme + 1 : 0);
    if (colon == std::string_view::npos) continue;
    // In what is surely a database's URL, the password may hold a space.
    if (url.substr(0, colon).find("postg") != std::string_view::npos)
      url = std::string_view(text).substr(word, next_of(text, "\n", word) - word);
    const std::size_t at = url.rfind('@');
    if (at != std::string_view::npos && at > colon) text.replace(word + colon + 1, at - colon - 1, hidden_password);
  }
}

void hide_in_keywords(std::string& text) {
  constexpr std::string_view keyword = "password=";
  for (std::size_t start = 0; (start = text.find(keyword, start)) != std::string::npos;) {
    start += keyword.size();
    const bool is_quoted = text[start] == '\'' || text[start] == ' ';
    text.replace(start, next_of(text, is_quoted ? "\n" : " \n", start) - start, hidden_password);
  }
}

}  // namespace

std::string without_passwords(std::string text) {
  hide_in_urls(text);
  hide_in_keywords(text);
  return text;
}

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
