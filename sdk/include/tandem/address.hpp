#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <tandem/result.hpp>

namespace tandem {

/// HOST:PORT, as Server::listen() and Client::connect() read it.
struct Address {
  std::string host;  ///< An IPv4 address or a name.
  std::uint16_t port = 0;

  /// Resolves nothing. The error quotes the text and says what is wrong with it.
  static Result<Address> parse(std::string_view text);
  bool is_numeric() const { return host.find_first_not_of("0123456789.") == std::string::npos; }
  std::string text() const { return host + ':' + std::to_string(port); }
};

}  // namespace tandem
