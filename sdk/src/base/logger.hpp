#pragma once

#include <string_view>

#include <tandem/log.hpp>
#include <tandem/result.hpp>

namespace tandem {

/// Sends one instance's lines to its callback, or to spdlog when it has none.
class Logger {
 public:
  explicit Logger(LogCallback callback);

  void write(LogLevel level, std::string_view line) const { callback_(level, line); }

  /// Logs the error and hands it back for the caller to return.
  Error fail(ErrorCode code, std::string message) const {
    write(LogLevel::error, message);
    return {code, std::move(message)};
  }
  Error fail(const Error& error) const { return fail(error.code, error.message); }

 private:
  LogCallback callback_;
};

}  // namespace tandem
