#pragma once

#include <chrono>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <tandem/address.hpp>
#include <tandem/keys.hpp>
#include <tandem/link.hpp>
#include <tandem/memory_network.hpp>
#include <tandem/result.hpp>

#include "base/logger.hpp"
#include "base/thread_pool.hpp"
#include "transport/connections.hpp"

namespace tandem::transport {

struct ListenSettings {
  MemoryNetwork* network = nullptr;  ///< Serves addresses in place of UDP, and is the clock for every transport.
  Logger logger{nullptr};
  Time timeout = std::chrono::seconds(10);  ///< The silence after which a connection is dead.
  std::optional<ServerSecretKey> key;       ///< Generated when absent.
  ConnectionLimits limits;
  ThreadPool* pool = nullptr;  ///< Its helpers run the transports that allow that.
};

struct ConnectSettings {
  MemoryNetwork* network = nullptr;                 ///< As for a server.
  Time timeout = std::chrono::seconds(10);          ///< The silence after which the connection is dead.
  Time connect_timeout = std::chrono::seconds(10);  ///< An attempt that takes longer ends as `unreachable`.
  std::optional<ServerPublicKey> server_key;        ///< Any other server ends it as `wrong_server_key`.
  std::optional<LinkConditions> simulate;           ///< See Connections::simulate().
  std::optional<std::size_t> link;                  ///< An earlier attempt's link(), to stay on that link.
  Dialer dialer;                                    ///< Takes the place of UDP or the network.
};

/// Port 0 picks a free port. Neither call logs the error that it returns.
Result<std::unique_ptr<Connections>> listen(Binding binding, const ListenSettings& settings);
/// Never blocks. The server is peer 0. A name that does not resolve ends the attempt as `unreachable`.
Result<std::unique_ptr<Connections>> connect(std::string_view address, const ConnectSettings& settings);

/// An error for the first rule that does not hold.
inline Status require(std::initializer_list<std::pair<bool, const char*>> rules) {
  for (const auto& [holds, rule] : rules) {
    if (!holds) return Error{ErrorCode::invalid_argument, rule};
  }
  return {};
}

inline Result<Address> parse_server_address(std::string_view text) {
  auto address = Address::parse(text);
  if (!address || address->port != 0) return address;
  return Error{ErrorCode::invalid_argument, "a client cannot connect to port 0; use the port that the server reports"};
}

}  // namespace tandem::transport
