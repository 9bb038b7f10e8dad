#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tandem::transport {

/// Fills up to 8 bytes with the low end of a number.
inline void store(std::uint64_t number, std::span<std::uint8_t> bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(number >> (8 * i));
}

inline std::uint64_t number_in(std::span<const std::uint8_t> bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) number |= std::uint64_t{bytes[i]} << (8 * i);
  return number;
}

}  // namespace tandem::transport
