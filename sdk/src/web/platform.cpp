// In WebAssembly this stands in for ENet and spdlog. A browser has no UDP, and its console is the log.

#include <emscripten/console.h>

#include "base/logger.hpp"
#include "transport/udp/listen.hpp"

namespace tandem {
namespace {

Error no_udp() { return {ErrorCode::invalid_state, "WebAssembly has no UDP; use a transport of your own"}; }

void log_to_console(LogLevel level, std::string_view line) {
  if (level >= LogLevel::warning) emscripten_console_warn(("tandem: " + std::string(line)).c_str());
}

}  // namespace

Logger::Logger(LogCallback callback) : callback_(callback ? std::move(callback) : log_to_console) {}

Result<std::unique_ptr<Transport>> dial_udp(std::string_view /*address*/) { return no_udp(); }

Result<std::unique_ptr<Transport>> transport::listen_on_udp(Address& /*address*/, std::string& /*crowd_warning*/) {
  return no_udp();
}

}  // namespace tandem
