#pragma once

#include <memory>

#include <tandem/address.hpp>
#include <tandem/log.hpp>
#include <tandem/transport.hpp>

#include "websocket/networks.hpp"

namespace tandem::dedicated {

struct WebSocketOptions {
  TrustedProxies proxies;
  /// A loopback port is not private: any site's page can dial it, and a proxy can open it to the world. This refuses
  /// both.
  bool only_this_machine = false;
  LogCallback log = [](LogLevel, std::string_view) {};
};

/// A server's transport for browsers, on which each binary WebSocket message is one datagram. Sets the address's port
/// to the one that was bound.
Result<std::unique_ptr<Transport>> listen_on_websocket(Address& address, WebSocketOptions options);

}  // namespace tandem::dedicated
