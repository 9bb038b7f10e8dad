#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <tandem/result.hpp>

namespace tandem::dedicated {

/// An IPv6 address, or an IPv4 one as ::ffff:a.b.c.d.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<IpAddress> parse(std::string_view text);
  bool is_ipv4() const;
  bool is_loopback() const;
  /// For Transport::origin(). One subscriber has a whole IPv6 /64, so that counts as one address.
  std::uint64_t origin() const;
};

/// The proxies that the operator has named, whose X-Forwarded-For is believed.
class TrustedProxies {
 public:
  /// Reads addresses and networks, such as "127.0.0.1,10.0.0.0/8". An empty list trusts nobody.
  static Result<TrustedProxies> parse(std::string_view list);

  bool contains(const IpAddress& address) const;
  /// Who made a request that came from `peer`. Each proxy appends its own peer to the header, so that is read from the
  /// end, and only as far as trusted proxies wrote it.
  IpAddress client_of(IpAddress peer, std::string_view forwarded_for) const;

 private:
  struct Network {
    IpAddress address;
    std::size_t prefix_bits;
  };
  std::vector<Network> networks_;
};

}  // namespace tandem::dedicated
