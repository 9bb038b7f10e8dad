#include "websocket/networks.hpp"

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#endif

#include <algorithm>
#include <span>
#include <string>

#include "text.hpp"

namespace tandem::dedicated {
namespace {

constexpr std::array<std::uint8_t, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

/// Takes the last item off a list with commas, without the blanks around it.
std::string_view take_last(std::string_view& list) {
  const std::size_t comma = list.rfind(',');
  std::string_view item = list.substr(comma + 1);
  list = list.substr(0, comma == std::string_view::npos ? 0 : comma);
  item.remove_prefix(std::min(item.find_first_not_of(" \t"), item.size()));
  return item.substr(0, item.find_last_not_of(" \t") + 1);
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  const std::string spelt = (text.find(':') == std::string_view::npos ? "::ffff:" : "") + std::string(text);
  const bool is_whole = text.find_first_of(":.") != std::string_view::npos && spelt.find('\0') == std::string::npos;
  IpAddress address;
  if (!is_whole || inet_pton(AF_INET6, spelt.c_str(), address.bytes.data()) != 1) return std::nullopt;
  return address;
}

bool IpAddress::is_ipv4() const { return std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), bytes.begin()); }

bool IpAddress::is_loopback() const {
  return is_ipv4() ? bytes[12] == 127 : bytes == decltype(bytes){0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
}

std::uint64_t IpAddress::origin() const {
  std::uint64_t number = 0;
  for (const std::uint8_t byte : std::span(bytes).subspan(is_ipv4() ? 8 : 0, 8)) number = number << 8 | byte;
  return number;
}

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
