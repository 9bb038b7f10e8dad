#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include <tandem/keys.hpp>
#include <tandem/link.hpp>
#include <tandem/memory_network.hpp>
#include <tandem/result.hpp>

#include "base/logger.hpp"
#include "transport/transport.hpp"

namespace tandem::transport {

/// ENet has 4,095 slots on a port. The rest are kept for handshakes, so that a full server can still say so.
constexpr std::size_t max_udp_connections = 4000;

struct ListenSettings {
  MemoryNetwork* network = nullptr;  ///< Null means ENet.
  Logger logger{nullptr};
  Time timeout = std::chrono::seconds(10);  ///< The silence after which a connection is dead.
  std::optional<ServerSecretKey> key;       ///< Generated when absent.
  std::size_t max_connections = 0;          ///< 0 is all there can be: max_udp_connections, or any number in memory.
  ConnectionLimits limits;
};

struct ConnectSettings {
  MemoryNetwork* network = nullptr;  ///< Null means ENet.
  Logger logger{nullptr};
  Time timeout = std::chrono::seconds(10);          ///< The silence after which the connection is dead.
  Time connect_timeout = std::chrono::seconds(10);  ///< An attempt that takes longer ends as `unreachable`.
  std::optional<ServerPublicKey> server_key;        ///< Any other server ends it as `wrong_server_key`.
  std::optional<LinkConditions> simulate;           ///< See Transport::simulate().
  std::optional<std::size_t> link;                  ///< An earlier attempt's Transport::link(), to stay on that link.
};

/// An address is HOST:PORT, with an IPv4 address or a name. Neither call logs the error that it returns.
/// Port 0 picks a free port.
Result<std::unique_ptr<Transport>> listen(std::string_view address, const ListenSettings& settings);
/// Never blocks. The server is peer 0. A name that does not resolve ends the attempt as `unreachable`.
Result<std::unique_ptr<Transport>> connect(std::string_view address, const ConnectSettings& settings);

}  // namespace tandem::transport
