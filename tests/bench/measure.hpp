#pragma once

#include <cstdint>
#include <vector>

#include "bare_enet.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace bench {

struct Plan {
  bool trace = false;  ///< Plays to the end with no warm-up, and counts bytes from connecting on.
  bool internet = false;
  bool udp = false;
  int threads = 1;
  std::uint64_t warmup = 300;
  std::uint64_t ticks = 300;

  bool lockstep() const { return udp && trace && !internet; }
  bool real_time() const { return udp && !lockstep(); }
};

/// Unless said otherwise, over the measured ticks.
struct Figures {
  Samples set_ms, poll_ms, tick_ms;  ///< CPU time on the game's thread.
  Samples game_thread_ms;            ///< Those three, and its waits for the server's other threads.
  Samples server_ms;                 ///< Those three, and the CPU time of the other threads.
  Samples wall_ms;                   ///< Elapsed in poll() and tick().
  Samples allocations;
  std::vector<Exchange> exchanges;  ///< One for each tick.
  std::uint64_t total_bytes = 0;
  std::uint64_t updates_deferred = 0;
  std::uint64_t late_ticks = 0;    ///< In real time: ticks that began after their time.
  std::uint64_t missed_ticks = 0;  ///< In real time: ticks that the clients were too slow to answer one by one.
  std::uint64_t extra_ticks = 0;   ///< In lockstep: ticks that the world stood still for the client to catch up.
  std::uint64_t sync_ticks = 0, sync_bytes = 0;  ///< From connecting until every client has the world.
  std::size_t peak_entities = 0;
  std::size_t heap_bytes = 0;  ///< At the last measured tick.
  double client_ms = 0;
  double visible = 0;  ///< Entities in the average mirror, at the end.
  std::uint64_t mirror_checks = 0;
  bool mirror_ok = false;
};

/// Runs a server and its clients through the workload. Throws if they cannot connect, sync or settle.
Figures measure(Workload& workload, const Plan& plan);

}  // namespace bench
