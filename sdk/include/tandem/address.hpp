#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tandem/result.hpp>

namespace tandem {

/// An IPv6 address. An IPv4 one is mapped: ten zero bytes, two of 0xff, and its own four. The default is all zeros.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  /// Reads "192.0.2.1" or "2001:db8::1".
  static std::optional<IpAddress> parse(std::string_view text);
  static IpAddress any_ipv4() { return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}}; }

  bool is_ipv4() const;
  bool is_loopback() const;
  /// Whether it is :: or 0.0.0.0, which to a server mean every address.
  bool is_unspecified() const { return *this == IpAddress() || *this == any_ipv4(); }
  /// For Transport::origin(). One subscriber has a whole IPv6 /64, so that counts as one address.
  std::uint64_t origin() const;

  bool operator==(const IpAddress&) const = default;
};

/// HOST:PORT, as Server::listen() and Client::connect() read it. An IPv6 host is in brackets, as in [::1]:7777.
struct Address {
  std::string host;  ///< A name or an IP address, with no brackets. IPv6 may have a zone, as in fe80::1%eth0.
  std::uint16_t port = 0;

  /// Resolves nothing. The error quotes the text and says what is wrong with it.
  static Result<Address> parse(std::string_view text);
  /// Empty for a name.
  std::optional<IpAddress> ip() const { return IpAddress::parse(std::string_view(host).substr(0, host.find('%'))); }
  bool is_numeric() const { return ip().has_value(); }
  std::string text() const {
    return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
  }
};

}  // namespace tandem
