#pragma once

#include <string>

#include <tandem/result.hpp>

namespace tandem::dedicated::admin {

/// The bearer token of the admin port.
class Token {
 public:
  /// Refuses a file that other users can read, or a token short enough to guess.
  static Result<Token> load(const std::string& path);
  /// First writes a random one there, unless the file exists.
  static Result<Token> load_or_make(const std::string& path);

  /// Compares in constant time.
  bool admits(std::string_view authorization_header) const;

 private:
  explicit Token(std::string header) : header_(std::move(header)) {}

  std::string header_;
};

}  // namespace tandem::dedicated::admin
