#pragma once

// Hints for the processor. None of them changes a result.

#include <cstddef>
#include <utility>

// Builds a function of integer arithmetic twice, and picks the AVX2 and BMI2 build at start-up where it can run.
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && defined(__linux__) && __GNUC__ >= 12
#define TANDEM_WIDE __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define TANDEM_WIDE
#endif

// Says that a short loop's turns are independent, and keeps it from being unrolled before it can be vectorised.
#if defined(__GNUC__) && !defined(__clang__)
#define TANDEM_VECTOR_LOOP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#else
#define TANDEM_VECTOR_LOOP
#endif

namespace tandem {

constexpr std::size_t cache_line = 64;

/// Starts to load memory that will be needed shortly. Any address will do.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
  __asm__ volatile("");  // Or GCC drops a function that does nothing else.
#endif
}

inline void prefetch(const void* start, std::size_t bytes) {
  const auto* first = static_cast<const char*>(start);
  for (std::size_t at = 0; at < bytes; at += cache_line) prefetch(first + at);
  if (bytes != 0) prefetch(first + bytes - 1);
}

}  // namespace tandem
