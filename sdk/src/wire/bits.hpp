#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tandem::wire {

constexpr std::uint64_t low_bits(unsigned count) { return (std::uint64_t{1} << count) - 1; }
constexpr unsigned width_of(std::uint64_t value) { return static_cast<unsigned>(std::bit_width(value)); }
constexpr unsigned gamma_width(std::uint32_t value) { return 2 * width_of(value) - 1; }
/// Elias gamma, for 1 <= value < 2^28.
constexpr std::uint64_t gamma_bits(std::uint32_t value) {
  const unsigned zeros = width_of(value) - 1;
  return ((value & low_bits(zeros)) << 1 | 1) << zeros;
}

/// Writes from the end of a buffer towards its start, so that BitReader meets the last field first. That is the
/// order that ANS needs. The buffer needs `spare_bytes` on either side of what is written.
class BitWriter {
 public:
  static constexpr std::size_t spare_bytes = 8;

  explicit BitWriter(char* end) : front_(end) {}

  /// At most 56 bits, and `value` has no others set.
  void put(std::uint64_t value, unsigned count) {
    pending_ = pending_ << count | value;
    pending_count_ += count;
    const std::uint64_t aligned = pending_ << (-pending_count_ & 63);
    std::memcpy(front_ - sizeof aligned, &aligned, sizeof aligned);
    front_ -= pending_count_ >> 3;
    pending_count_ &= 7;
  }

  void put_gamma(std::uint32_t value) { put(gamma_bits(value), gamma_width(value)); }

  /// Moves the bits down to start on a byte, which leaves the padding at `end`, where the writer began.
  std::string_view finish(char* end) {
    const unsigned padding = -pending_count_ & 7;
    put(0, padding);
    std::memset(end, 0, spare_bytes);
    for (char* at = front_; at < end; at += 7) {
      std::uint64_t word = 0;
      std::memcpy(&word, at, sizeof word);
      word >>= padding;
      std::memcpy(at, &word, 7);
    }
    return {front_, end};
  }

 private:
  char* front_;
  std::uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
};

/// Reads forwards, least significant bit first. Past the end it yields zeros; ask overran() once, afterwards.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  /// The next 57 bits or more.
  std::uint64_t peek() const {
    const std::size_t at = position_ >> 3;
    std::uint64_t word = 0;
    if (at + sizeof word <= bytes_.size()) [[likely]] {
      std::memcpy(&word, bytes_.data() + at, sizeof word);
    } else {
      for (std::size_t i = bytes_.size(); i > at; --i) word = word << 8 | static_cast<std::uint8_t>(bytes_[i - 1]);
    }
    return word >> (position_ & 7);
  }

  void skip(unsigned count) { position_ += count; }

  std::uint64_t get(unsigned count) {
    const std::uint64_t value = peek() & low_bits(count);
    skip(count);
    return value;
  }

  std::uint32_t get_gamma() {
    const auto zeros = static_cast<unsigned>(std::min(std::countr_zero(peek()), 27));
    skip(zeros + 1);
    return static_cast<std::uint32_t>(std::uint64_t{1} << zeros | get(zeros));
  }

  std::size_t bytes_read() const { return (position_ + 7) >> 3; }
  bool overran() const { return bytes_read() > bytes_.size(); }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

}  // namespace tandem::wire
