#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <tandem/address.hpp>
#include <tandem/result.hpp>

namespace tandem::dedicated {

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
