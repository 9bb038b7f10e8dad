#pragma once

#include <atomic>
#include <thread>

#include "health.hpp"

namespace tandem::dedicated {

/// A thread that reports to the Agones sidecar on this machine: health while ticks go on, the public key and
/// readiness once, the number of players, and shutdown when this is destroyed. A call that fails is tried again.
class AgonesReporter {
 public:
  AgonesReporter(int port, Health& health);
  AgonesReporter(const AgonesReporter&) = delete;
  AgonesReporter& operator=(const AgonesReporter&) = delete;
  ~AgonesReporter();

 private:
  std::atomic<bool> stopping_ = false;
  std::thread thread_;  // libc++ before 20 has no jthread.
};

}  // namespace tandem::dedicated
