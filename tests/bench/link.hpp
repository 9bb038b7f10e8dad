#pragma once

#include <memory>

#include "crowd.hpp"

namespace bench {

/// Everything beyond the server: the network, the passing of time and the clients.
class Link {
 public:
  virtual ~Link() = default;

  /// Null for UDP.
  virtual tandem::MemoryNetwork* network() = 0;
  /// Call once the port is on the board.
  virtual void connect() = 0;
  /// Call after each tick of the workload, once its IDs are on the board.
  virtual void announce() = 0;
  /// Call after each tick of the server. Has the clients poll, and checks them.
  virtual void deliver(Check check) = 0;
  /// Returns when the next tick is due, with false if it was overdue.
  virtual bool wait() = 0;
};

std::unique_ptr<Link> make_memory_link(const Workload& workload, const Board& board, bool internet);

/// Forks the clients' process, which plays its own copy of the workload. In `lockstep` each delivery waits
/// for the clients; otherwise only the last does.
std::unique_ptr<Link> make_udp_link(Workload& workload, const Board& board, bool internet, bool lockstep);

}  // namespace bench
