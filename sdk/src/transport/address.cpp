#include <tandem/address.hpp>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#endif

#include <algorithm>
#include <span>

#include "base/parse_number.hpp"

namespace tandem {
namespace {

constexpr std::size_t max_host_size = 253;

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '_';
}

// Resolvers would read "10.1" as 10.0.0.1 and "010.0.0.1" as 8.0.0.1, so only the plain form passes.
bool is_plain_ipv4(std::string_view host) {
  for (int parts = 1;; ++parts) {
    const std::string_view part = host.substr(0, host.find('.'));
    std::uint8_t number = 0;
    if (!parse_whole(part, number) || (part.size() > 1 && part[0] == '0')) return false;
    if (part.size() == host.size()) return parts == 4;
    host.remove_prefix(part.size() + 1);
  }
}

bool is_name(std::string_view host) {
  return host.size() <= max_host_size && std::ranges::all_of(host, is_name_character) &&
         host.find_first_not_of("0123456789.") != std::string_view::npos;
}

bool is_ipv6_host(std::string_view host) {
  const std::string_view ip = host.substr(0, host.find('%'));
  if (ip.find(':') == std::string_view::npos || !IpAddress::parse(ip)) return false;
  const std::string_view zone = host.substr(std::min(ip.size() + 1, host.size()));
  return ip == host || (!zone.empty() && zone.size() <= max_host_size && std::ranges::all_of(zone, is_name_character));
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  const std::string spelt = (is_plain_ipv4(text) ? "::ffff:" : "") + std::string(text);
  IpAddress address;
  if (spelt.find_first_not_of("0123456789abcdefABCDEF:.") != std::string::npos ||
      inet_pton(AF_INET6, spelt.c_str(), address.bytes.data()) != 1) {
    return std::nullopt;
  }
  return address;
}

bool IpAddress::is_ipv4() const { return std::equal(bytes.begin(), bytes.begin() + 12, any_ipv4().bytes.begin()); }

bool IpAddress::is_loopback() const {
  return is_ipv4() ? bytes[12] == 127 : *this == IpAddress{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
}

std::uint64_t IpAddress::origin() const {
  std::uint64_t number = 0;
  for (const std::uint8_t byte : std::span(bytes).subspan(is_ipv4() ? 8 : 0, 8)) number = number << 8 | byte;
  return number;
}

Result<Address> Address::parse(std::string_view text) {
  const auto refuse = [&](const char* fault) {
    return Error{ErrorCode::invalid_argument, "the address \"" + std::string(text.substr(0, max_host_size)) + "\" " +
                                                  fault + "; write HOST:PORT, as in 127.0.0.1:7777 or [::1]:7777"};
  };
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) return refuse("has no port");

  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
    if (!is_ipv6_host(host)) return refuse("has no IPv6 address in its brackets");
  } else if (host.find(':') != std::string_view::npos) {
    return refuse("has several colons, and an IPv6 address needs brackets");
  } else if (!is_plain_ipv4(host) && !is_name(host)) {
    return refuse("starts with neither an IP address nor a host name");
  }
  Address address{std::string(host)};
  if (!parse_whole(text.substr(colon + 1), address.port)) return refuse("does not end in a port from 0 to 65535");
  return address;
}

}  // namespace tandem
