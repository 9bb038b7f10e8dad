#pragma once

#include <memory>
#include <string>

#include <tandem/address.hpp>
#include <tandem/transport.hpp>

namespace tandem::transport {

/// Replaces port 0 in `address` with the one that it picked. Sets `crowd_warning` if the socket will serve many clients
/// badly.
Result<std::unique_ptr<Transport>> listen_on_udp(Address& address, std::string& crowd_warning);

}  // namespace tandem::transport
