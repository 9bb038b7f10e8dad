#pragma once

// A connection's datagrams, on any transport. docs/wire-format.md lays them out.
//
// The client repeats a Noise initiation until the server's response arrives. Every later datagram is sealed, and the
// first of those to reach the server opens the connection there. An in-process transport has no cipher: its initiation
// is empty and opens the connection at once, and its response holds the server's key in clear.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "transport/crypto/cipher.hpp"
#include "transport/crypto/sodium.hpp"

namespace tandem::transport {

constexpr std::string_view prologue = "Tandem transport 1";

/// The first byte of a datagram.
enum class DatagramType : std::uint8_t { handshake, data, keep_alive, close, close_seen };
constexpr std::size_t datagram_types = 5;

constexpr std::size_t nonce_size = 4;
static_assert(1 + nonce_size + tag_size == datagram_overhead);

inline DatagramType type_of(Bytes datagram) { return DatagramType{datagram[0]}; }

inline std::vector<std::uint8_t> make_datagram(DatagramType type, Bytes rest) {
  std::vector<std::uint8_t> datagram(1 + rest.size(), static_cast<std::uint8_t>(type));
  std::ranges::copy(rest, datagram.begin() + 1);
  return datagram;
}

/// The client's ephemeral key and a checksum, so that a damaged or stale initiation costs no key exchange.
using Initiation = std::array<std::uint8_t, sizeof(KeyBytes) + crypto_generichash_BYTES_MIN>;

inline Initiation make_initiation(std::span<const std::uint8_t, sizeof(KeyBytes)> key, std::uint32_t dial_id) {
  Initiation initiation;
  std::ranges::copy(key, initiation.begin());
  crypto_generichash(&initiation[key.size()], initiation.size() - key.size(),
                     reinterpret_cast<const std::uint8_t*>(&dial_id), sizeof dial_id, key.data(), key.size());
  return initiation;
}

}  // namespace tandem::transport
