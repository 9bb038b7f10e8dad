#pragma once

#include <thread>

#include "health.hpp"

namespace tandem::dedicated {

/// Starts a thread that reports to the Agones sidecar on this machine: health while ticks go on, the public key and
/// readiness once, the number of players, and shutdown when the thread is stopped. A call that fails is tried again.
std::jthread report_to_agones(int port, const Health& health);

}  // namespace tandem::dedicated
