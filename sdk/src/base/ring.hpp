#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/hints.hpp"

namespace tandem {

/// A queue of plain values that keep their numbers: the nth value ever pushed is ring[n] until it is dropped.
/// Unlike std::deque it allocates nothing while its size is steady.
template <class T>
class Ring {
 public:
  std::uint64_t first() const { return first_; }
  std::uint64_t next() const { return next_; }
  std::size_t size() const { return next_ - first_; }
  bool empty() const { return first_ == next_; }

  T& operator[](std::uint64_t number) { return values_[(number - origin_) & mask_]; }
  const T& operator[](std::uint64_t number) const { return values_[(number - origin_) & mask_]; }

  void push(const T value) {
    if (size() >= mask_) [[unlikely]] make_room();
    (*this)[next_++] = value;
  }

  void drop_before(std::uint64_t number) {
    if (values_.size() > kept_capacity && peak_is_long_past()) reallocate(values_.size() / 2);
    first_ = number;
    if (empty()) origin_ = number;  // The same few cache lines serve again.
  }

  void warm() const {
    for (std::uint64_t n = first_; n < std::min(next_, first_ + 32); n += std::max<std::size_t>(cache_line / sizeof(T), 1)) prefetch(&(*this)[n]);
  }

 private:
  static constexpr std::size_t least_capacity = 4;
  static constexpr std::size_t kept_capacity = 8;

  // Gives a burst's memory back once the ring has gone round twice without needing it.
  bool peak_is_long_past() {
    if (size() > values_.size() / 4) busy_at_ = next_;
    return next_ - busy_at_ > 2 * values_.size();
  }

  TANDEM_SELDOM void make_room() {
    if (size() == values_.size()) reallocate(std::max(2 * size(), least_capacity));
  }

  void reallocate(std::size_t capacity) {
    std::vector<T> values(capacity);
    for (std::uint64_t n = first_; n < next_; ++n) values[(n - origin_) & (capacity - 1)] = (*this)[n];
    values_ = std::move(values);
    mask_ = capacity - 1;
    busy_at_ = next_;
  }

  std::vector<T> values_;
  std::uint64_t mask_ = 0;
  std::uint64_t origin_ = 0;
  std::uint64_t first_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t busy_at_ = 0;
};

}  // namespace tandem
