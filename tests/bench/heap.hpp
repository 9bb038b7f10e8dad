#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// While one exists, what operator new hands out is the server's, until it is freed by whoever frees it. So is all
/// that it hands out on other threads than the main one.
class ChargeToServer {
 public:
  ChargeToServer();
  ChargeToServer(const ChargeToServer&) = delete;
  ChargeToServer& operator=(const ChargeToServer&) = delete;
  ~ChargeToServer();
};

struct Heap {
  std::size_t live_bytes = 0;  ///< As the allocator rounds them.
  std::uint64_t allocations = 0;
};

Heap server_heap();

}  // namespace bench
