#pragma once

#include <string>

#include <tandem/result.hpp>

namespace tandem::dedicated::admin {

/// The bearer token of the admin port.
class Token {
 public:
  /// Writes a random token if there is no such file. Refuses a file that others can read, or a token that is too short.
  static Result<Token> load_or_make(const std::string& path);

  /// Compares in constant time.
  bool admits(std::string_view authorization_header) const;

 private:
  explicit Token(std::string header) : header_(std::move(header)) {}

  std::string header_;
};

}  // namespace tandem::dedicated::admin
