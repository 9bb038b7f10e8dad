#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace tandem {

/// How badly a simulated link treats each datagram. The default is a perfect link.
struct LinkConditions {
  std::chrono::microseconds latency{0};  ///< One way.
  std::chrono::microseconds jitter{0};   ///< Each delay is within this of `latency`, so datagrams can overtake.
  double loss = 0;                       ///< From 0 to 1.
  double duplicate = 0;                  ///< From 0 to 1.
  std::uint64_t seed = 0;                ///< One seed gives one run, on every platform.
};

/// What a server lets strangers cost it on each transport. Each must be above zero. None applies within the process.
struct ConnectionLimits {
  /// Open connections from one IPv4 address, IPv6 /64 or Transport::origin(). One more gets `limit_exceeded`.
  std::size_t connections_per_address = 2048;
  /// Connections that are still shaking hands. Past this, newcomers wait their turn or replace one that has stalled.
  std::size_t half_open_connections = 512;
  /// Key exchanges in one poll, at about 0.1 ms each. The rest wait for the next.
  std::size_t handshakes_per_poll = 32;
  /// Authentic datagrams from one client. A client that sends more is dropped with `limit_exceeded`.
  std::size_t datagrams_per_second = 8000;
};

}  // namespace tandem
