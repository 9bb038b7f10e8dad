#include "websocket/networks.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "text.hpp"

namespace tandem::dedicated {
namespace {

/// Takes the last item off a list with commas, without the blanks around it.
std::string_view take_last(std::string_view& list) {
  const std::size_t comma = list.rfind(',');
  std::string_view item = list.substr(comma + 1);
  list = list.substr(0, comma == std::string_view::npos ? 0 : comma);
  item.remove_prefix(std::min(item.find_first_not_of(" \t"), item.size()));
  return item.substr(0, item.find_last_not_of(" \t") + 1);
}

}  // namespace

Result<TrustedProxies> TrustedProxies::parse(std::string_view list) {
  TrustedProxies proxies;
  while (!list.empty()) {
    const std::string_view item = take_last(list);
    const std::string_view host = item.substr(0, item.find('/'));
    const std::optional<IpAddress> address = IpAddress::parse(host);
    const std::size_t width = host.find(':') == std::string_view::npos ? 32 : 128;
    const auto bits = host == item ? std::optional(width) : parse_number<std::size_t>(item.substr(host.size() + 1));
    if (!address || !bits || *bits == 0 || *bits > width) {
      return Error{ErrorCode::invalid_argument,
                   "\"" + std::string(item) + "\" is not an IP address, or a network such as 10.0.0.0/8"};
    }
    proxies.networks_.push_back({*address, 128 - width + *bits});
  }
  return proxies;
}

bool TrustedProxies::contains(const IpAddress& address) const {
  return std::ranges::any_of(networks_, [&](const Network& network) {
    for (std::size_t bit = 0; bit < network.prefix_bits; ++bit) {
      if (((network.address.bytes[bit / 8] ^ address.bytes[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
    }
    return true;
  });
}

IpAddress TrustedProxies::client_of(IpAddress peer, std::string_view forwarded_for) const {
  while (contains(peer)) {
    const std::optional<IpAddress> previous = IpAddress::parse(take_last(forwarded_for));
    if (!previous) break;
    peer = *previous;
  }
  return peer;
}

}  // namespace tandem::dedicated
