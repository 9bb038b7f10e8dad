#pragma once

#include <sodium.h>

#include <cstdint>
#include <string_view>

#include "transport/connections.hpp"

namespace tandem::transport {

/// Comes before any other use of libsodium. It is thread-safe and may be repeated. It fails only if its own mutex does,
/// and libsodium then still works, without the fast code for this processor.
inline void start_sodium() { [[maybe_unused]] const int outcome = sodium_init(); }

}  // namespace tandem::transport
