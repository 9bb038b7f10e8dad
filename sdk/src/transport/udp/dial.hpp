#pragma once

#include <memory>
#include <vector>

#include "transport/udp/socket.hpp"

namespace tandem::transport {

/// As dial_udp(), for a name that has these addresses.
Result<std::unique_ptr<Transport>> dial_first_to_answer(std::vector<SocketAddress> addresses);

}  // namespace tandem::transport
