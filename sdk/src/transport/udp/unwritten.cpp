#include "transport/udp/endpoints.hpp"

namespace tandem::transport {

Result<std::unique_ptr<Transport>> listen_on_udp(const Address&, const ListenSettings&, const ServerSecretKey&) {
  return Error{ErrorCode::invalid_state, "UDP is not written yet; use a MemoryNetwork"};
}

Result<std::unique_ptr<Transport>> connect_on_udp(const Address&, const ConnectSettings&) {
  return Error{ErrorCode::invalid_state, "UDP is not written yet; use a MemoryNetwork"};
}

}  // namespace tandem::transport
