#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

#include <tandem/keys.hpp>

#include "transport/connections.hpp"

namespace tandem::transport {

/// 32 bytes that are wiped when they go.
struct Secret {
  Secret() = default;
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret();

  KeyBytes bytes{};
};

constexpr std::size_t tag_size = 16;

/// Noise's ChaChaPoly. `sealed` takes `plain.size() + tag_size` bytes.
void seal(const Secret& key, std::uint64_t nonce, Bytes associated, Bytes plain, std::uint8_t* sealed);
/// False unless the bytes are authentic. `plain` takes `sealed.size() - tag_size` bytes.
bool unseal(const Secret& key, std::uint64_t nonce, Bytes associated, Bytes sealed, std::uint8_t* plain);

/// Remembers which of the latest nonces have arrived. Any older one counts as seen.
class ReplayWindow {
 public:
  static constexpr std::uint64_t size = 2048;

  /// Only the low half of a nonce travels. This is the nearest one that ends so, which lets a connection outlast it.
  std::uint64_t widen(std::uint32_t low_half) const {
    return next_ + static_cast<std::uint64_t>(static_cast<std::int32_t>(low_half - static_cast<std::uint32_t>(next_)));
  }

  /// One more than the highest nonce that has arrived.
  std::uint64_t next() const { return next_; }

  bool is_fresh(std::uint64_t nonce) const { return nonce >= next_ || (next_ - nonce <= size && !seen_[nonce % size]); }

  /// Only for a fresh nonce whose message proved authentic.
  void mark(std::uint64_t nonce) {
    if (nonce >= next_ + size) {
      seen_.reset();
      next_ = nonce;
    }
    for (; next_ <= nonce; ++next_) seen_[next_ % size] = false;
    seen_[nonce % size] = true;
  }

 private:
  std::uint64_t next_ = 0;
  std::bitset<size> seen_;
};

}  // namespace tandem::transport
