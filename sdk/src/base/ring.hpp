#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

namespace tandem {

/// A queue of plain values that keep their numbers: the nth value ever pushed is ring[n] until it is dropped.
/// Unlike std::deque it allocates nothing while its size is steady, and nothing at all while that is small.
template <class T, std::size_t small>
class Ring {
 public:
  Ring() = default;
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  std::uint64_t first() const { return first_; }
  std::uint64_t next() const { return next_; }
  std::size_t size() const { return next_ - first_; }
  bool empty() const { return first_ == next_; }

  T& operator[](std::uint64_t number) { return values_[(number - origin_) & mask_]; }
  const T& operator[](std::uint64_t number) const { return values_[(number - origin_) & mask_]; }

  /// Gives the new value's place, for the caller to fill.
  T& push() {
    if (size() > mask_) [[unlikely]]
      reallocate(2 * size());
    return (*this)[next_++];
  }

  void drop_before(std::uint64_t number) {
    if (heap_ && peak_is_long_past()) reallocate((mask_ + 1) / 2);
    first_ = number;
    if (empty()) origin_ = number;  // The same few cache lines serve again.
  }

 private:
  // Gives a burst's memory back once the ring has gone round several times without needing it.
  bool peak_is_long_past() {
    if (size() > (mask_ + 1) / 4) busy_at_ = next_;
    return next_ - busy_at_ > mask_ + 64;
  }

  void reallocate(std::size_t capacity) {
    std::unique_ptr<T[]> heap = capacity > near_.size() ? std::make_unique<T[]>(capacity) : nullptr;
    T* values = heap ? heap.get() : near_.data();
    for (std::uint64_t n = first_; n < next_; ++n) values[(n - origin_) & (capacity - 1)] = (*this)[n];
    heap_ = std::move(heap);
    values_ = values;
    mask_ = capacity - 1;
    busy_at_ = next_;
  }

  std::array<T, small> near_{};
  T* values_ = near_.data();
  std::unique_ptr<T[]> heap_;
  std::uint64_t mask_ = near_.size() - 1;
  std::uint64_t origin_ = 0;
  std::uint64_t first_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t busy_at_ = 0;
};

}  // namespace tandem
