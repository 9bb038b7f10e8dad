#pragma once

#include <tandem/dedicated.hpp>

#include "websocket/websocket.hpp"

namespace tandem::dedicated {

/// Loads the keys. Refuses to let other machines in unless the operator has said who may join.
Result<ServerOptions> server_options(const Config& config);

Result<WebSocketOptions> websocket_options(const Config& config);
Result<StoreOptions> store_options(const Config& config);

/// Whether only this machine can reach HOST:PORT.
bool is_loopback(const std::string& address);

}  // namespace tandem::dedicated
