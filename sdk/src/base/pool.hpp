#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

namespace tandem {

/// Hands out small blocks with no header, so that those of one size taken in a row lie in a row.
class Pool {
 public:
  /// `size` is a multiple of 8.
  std::byte* allocate(std::size_t size) {
    if (size == 0) return nullptr;
    if (size > largest_pooled) return new std::byte[size];
    Shelf& shelf = shelves_[size / 8];
    if (std::byte* block = shelf.free) {
      std::memcpy(&shelf.free, block, sizeof(void*));
      return block;
    }
    if (shelf.next == shelf.end) restock(shelf, size);
    shelf.next += size;
    return shelf.next - size;
  }

  void release(std::byte* block, std::size_t size) {
    if (size > largest_pooled) {
      delete[] block;
    } else if (size != 0) {
      std::memcpy(block, &shelves_[size / 8].free, sizeof(void*));
      shelves_[size / 8].free = block;
    }
  }

 private:
  // Under AddressSanitizer nothing is pooled, or a use after free would go unseen.
#if defined(__has_feature)
  static constexpr bool sanitized = __has_feature(address_sanitizer);
#else
  static constexpr bool sanitized = false;
#endif
  static constexpr std::size_t largest_pooled = sanitized ? 0 : 512;
  static constexpr std::size_t largest_chunk = std::size_t{32} << 10;

  struct Shelf {
    std::byte* free = nullptr;  ///< Each free block starts with the address of the next.
    std::byte* next = nullptr;
    std::byte* end = nullptr;
    std::size_t bytes = 0;  ///< Of all its chunks.
  };

  void restock(Shelf& shelf, std::size_t size) {
    const std::size_t bytes = std::clamp(shelf.bytes, 8 * size, largest_chunk) / size * size;
    shelf.next = chunks_.emplace_back(bytes).data();
    shelf.end = shelf.next + bytes;
    shelf.bytes += bytes;
  }

  std::array<Shelf, largest_pooled / 8 + 1> shelves_;
  std::vector<std::vector<std::byte>> chunks_;
};

}  // namespace tandem
