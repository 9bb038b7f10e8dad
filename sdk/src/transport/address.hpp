#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <tandem/result.hpp>

namespace tandem::transport {

struct Address {
  std::string host;  ///< An IPv4 address or a name.
  std::uint16_t port = 0;

  static Result<Address> parse(std::string_view text);
  bool is_numeric() const { return host.find_first_not_of("0123456789.") == std::string::npos; }
  std::string text() const { return host + ':' + std::to_string(port); }
};

}  // namespace tandem::transport
