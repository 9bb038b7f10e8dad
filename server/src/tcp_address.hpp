#pragma once

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <netdb.h>
#endif

#include <memory>
#include <string>

#include <tandem/address.hpp>

namespace tandem::dedicated {

using TcpAddress = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

/// Where to listen, or null if the host is unknown. As for the UDP port, a name means its IPv4 address if it has one,
/// since a server on "localhost" must take a client that dials 127.0.0.1.
inline TcpAddress resolve_for_listening(const Address& address) {
  for (const int family : {address.is_numeric() ? AF_UNSPEC : AF_INET, AF_INET6}) {
    const addrinfo hints{.ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found) == 0)
      return {found, freeaddrinfo};
  }
  return {nullptr, freeaddrinfo};
}

}  // namespace tandem::dedicated
