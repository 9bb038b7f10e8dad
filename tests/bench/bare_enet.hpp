#pragma once

#include <cstdint>
#include <vector>

#include "timing.hpp"

namespace bench {

struct Datagrams {
  std::uint64_t count = 0, bytes = 0;
};

/// What a server sent and received in one tick.
struct Exchange {
  Datagrams sent, received;
};

/// The floor under a server's time on UDP: its CPU milliseconds for each tick, when it only seals and sends as many
/// datagrams and bytes through ENet, and receives and opens as many, with the clients in a second process.
Samples time_bare_enet(const std::vector<Exchange>& ticks, std::size_t clients, int tick_rate);

}  // namespace bench
