#pragma once

// A connection on UDP, in three round trips. The client repeats each step until the next one answers it.
//
//   ENet CONNECT                    ->
//                                   <-  a Challenge, for which the server keeps no state
//   ENet CONNECT, with the cookie   ->
//                                   <-  ENet VERIFY_CONNECT
//   ENet ACKNOWLEDGE, Noise hello   ->
//                                   <-  Noise welcome; its payload is empty, or the reason for a refusal
//
// From then on every message is an unsequenced ENet packet: the low 4 bytes of its nonce, its sealed bytes, and a tag
// that also covers its channel. ENet's own pings and disconnects cannot be authenticated, so they are not used.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "transport/crypto/cipher.hpp"
#include "transport/crypto/sodium.hpp"

namespace tandem::transport {

constexpr std::string_view prologue = "Tandem transport 1";

/// The ENet channel of a message says what it is.
enum class Channel : std::uint8_t { handshake, data, keep_alive, close, close_seen };
constexpr std::size_t channel_count = 5;

constexpr std::uint32_t mtu = 1200;
constexpr std::size_t nonce_size = 4;
constexpr std::size_t max_message_size = nonce_size + payload_size + tag_size;

/// Asks a client to show that it can hear at its address. Its start can begin no ENet datagram of ours.
struct Challenge {
  std::array<std::uint8_t, 4> mark{0xff, 0xff, 'T', '1'};
  std::uint32_t connect_id = 0;  ///< Both are opaque, and copied as they lie in ENet's CONNECT.
  std::uint32_t cookie = 0;
};

/// A Noise hello. Its payload is a checksum, so that a damaged or stale one cannot take the true one's place.
using Hello = std::array<std::uint8_t, sizeof(KeyBytes) + crypto_generichash_BYTES_MIN>;

inline Hello make_hello(std::span<const std::uint8_t, sizeof(KeyBytes)> ephemeral_key, std::uint32_t connect_id) {
  Hello hello;
  std::ranges::copy(ephemeral_key, hello.begin());
  crypto_generichash(&hello[ephemeral_key.size()], hello.size() - ephemeral_key.size(),
                     reinterpret_cast<const std::uint8_t*>(&connect_id), sizeof connect_id, ephemeral_key.data(),
                     ephemeral_key.size());
  return hello;
}

/// Where a connection's messages go.
class Outlet {
 public:
  virtual ~Outlet() = default;
  virtual void transmit(Peer peer, Channel channel, Bytes message) = 0;
};

inline Time steady_now() {
  return std::chrono::duration_cast<Time>(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace tandem::transport
