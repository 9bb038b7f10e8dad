#pragma once

#include <memory>

#include <tandem/address.hpp>
#include <tandem/transport.hpp>

#include "base/logger.hpp"

namespace tandem::transport {

/// Replaces port 0 in `address` with the one that it picked.
Result<std::unique_ptr<Transport>> listen_on_udp(Address& address, const Logger& logger);

}  // namespace tandem::transport
