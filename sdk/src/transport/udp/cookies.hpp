#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>

#include "transport/crypto/little_endian.hpp"
#include "transport/crypto/sodium.hpp"
#include "transport/udp/socket.hpp"

namespace tandem::transport {

/// Makes a client prove its address before it takes or moves a slot. A forged source costs one reply, smaller than
/// the request.
class Cookies {
 public:
  Cookies() {
    start_sodium();
    crypto_shorthash_keygen(key_.data());
  }

  std::uint32_t issue(const SocketAddress& from, std::uint32_t connect_id, Time now) const {
    std::array<std::uint32_t, 8> facts{from.port, from.zone, connect_id, static_cast<std::uint32_t>(now / period)};
    std::memcpy(&facts[4], from.ip.bytes.data(), from.ip.bytes.size());
    std::array<std::uint8_t, crypto_shorthash_BYTES> hash;
    crypto_shorthash(hash.data(), reinterpret_cast<const std::uint8_t*>(facts.data()), sizeof facts, key_.data());
    return static_cast<std::uint32_t>(number_in(hash));
  }

  /// A cookie lasts one to two periods.
  bool accepts(std::uint32_t cookie, const SocketAddress& from, std::uint32_t connect_id, Time now) const {
    return cookie == issue(from, connect_id, now) || cookie == issue(from, connect_id, now - period);
  }

 private:
  static constexpr Time period = std::chrono::seconds(15);

  std::array<std::uint8_t, crypto_shorthash_KEYBYTES> key_;
};

}  // namespace tandem::transport
