// Replaces operator new and delete. The last usable byte of each block says whether it is the server's.
#include "heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace bench {
namespace {

// Only a server starts threads. The main one is the server's only when it says so.
thread_local bool charging = true;
[[maybe_unused]] const bool main_thread_charging = charging = false;
std::atomic<std::size_t> live_bytes;
std::atomic<std::uint64_t> allocations;

void* allocate(std::size_t size, std::align_val_t alignment = {}) noexcept {
  void* block = nullptr;
  if (static_cast<std::size_t>(alignment) <= alignof(std::max_align_t))
    block = std::malloc(size + 1);
  else if (posix_memalign(&block, static_cast<std::size_t>(alignment), size + 1) != 0)
    block = nullptr;
  if (!block) return nullptr;

  const std::size_t usable = malloc_usable_size(block);
  static_cast<bool*>(block)[usable - 1] = charging;
  if (charging) {
    live_bytes += usable;
    ++allocations;
  }
  return block;
}

void* allocate_or_throw(std::size_t size, std::align_val_t alignment = {}) {
  if (void* block = allocate(size, alignment)) return block;
  throw std::bad_alloc();
}

void release(void* block) noexcept {
  if (!block) return;
  const std::size_t usable = malloc_usable_size(block);
  if (static_cast<bool*>(block)[usable - 1]) live_bytes -= usable;
  std::free(block);
}

}  // namespace

ChargeToServer::ChargeToServer() { charging = true; }
ChargeToServer::~ChargeToServer() { charging = false; }

Heap server_heap() { return {live_bytes, allocations}; }

}  // namespace bench

// The array forms call these, or are replaced as a set by a sanitizer.
void* operator new(std::size_t size) { return bench::allocate_or_throw(size); }
void* operator new(std::size_t size, std::align_val_t alignment) { return bench::allocate_or_throw(size, alignment); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return bench::allocate(size); }
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return bench::allocate(size, alignment);
}
void operator delete(void* block) noexcept { bench::release(block); }
void operator delete(void* block, std::size_t) noexcept { bench::release(block); }
void operator delete(void* block, std::align_val_t) noexcept { bench::release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { bench::release(block); }
