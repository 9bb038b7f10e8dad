#include <tandem/address.hpp>

#include <algorithm>
#include <charconv>

namespace tandem {
namespace {

constexpr std::size_t max_host_size = 253;

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '_';
}

template <class Number>
bool read_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

// Resolvers would read "10.1" as 10.0.0.1 and "010.0.0.1" as 8.0.0.1, so only the plain form passes.
bool is_ipv4(std::string_view host) {
  for (int parts = 1;; ++parts) {
    const std::string_view part = host.substr(0, host.find('.'));
    std::uint8_t number = 0;
    if (!read_number(part, number) || (part.size() > 1 && part[0] == '0')) return false;
    if (part.size() == host.size()) return parts == 4;
    host.remove_prefix(part.size() + 1);
  }
}

bool is_name(std::string_view host) {
  return host.size() <= max_host_size && std::ranges::all_of(host, is_name_character);
}

}  // namespace

Result<Address> Address::parse(std::string_view text) {
  const auto refuse = [&](const char* fault) {
    return Error{ErrorCode::invalid_argument, "the address \"" + std::string(text.substr(0, max_host_size)) + "\" " +
                                                  fault + "; write HOST:PORT, as in 127.0.0.1:7777"};
  };
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return refuse("has no port");
  if (colon != text.rfind(':')) return refuse("has several colons, and IPv6 is not supported");

  Address address{std::string(text.substr(0, colon))};
  if (!(address.is_numeric() ? is_ipv4(address.host) : is_name(address.host)))
    return refuse("starts with neither an IPv4 address nor a host name");
  if (!read_number(text.substr(colon + 1), address.port)) return refuse("does not end in a port from 0 to 65535");
  return address;
}

}  // namespace tandem
