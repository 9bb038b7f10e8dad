// Stands in for websocket.cpp where there is no libwebsockets.

#include "websocket/websocket.hpp"

namespace tandem::dedicated {

Result<std::unique_ptr<Transport>> listen_on_websocket(Address& /*address*/, WebSocketOptions /*options*/) {
  return Error{ErrorCode::invalid_argument, "this server was built without WebSockets, which need TANDEM_WEBSOCKET"};
}

}  // namespace tandem::dedicated
