#pragma once

#include <memory>

#include "transport/open.hpp"

namespace tandem::transport {

/// A server's connections on one transport. `settings` must hold a key.
Result<std::unique_ptr<Connections>> serve(std::unique_ptr<Transport> transport, const ListenSettings& settings);

/// The same connections, with their sending and most of their receiving done by the pool's helpers. The listener is
/// still called only from poll(). `connections` must have one packet size, and keep real time.
std::unique_ptr<Connections> run_in_background(std::unique_ptr<Connections> connections, ThreadPool& pool);

}  // namespace tandem::transport
