#pragma once

// What the formats target and its seeds agree on.

#include "fuzz/scene.hpp"
#include "transport/connection/protocol.hpp"
#include "transport/crypto/noise.hpp"

namespace tandem::fuzz {

/// The first byte of an input.
enum class Format : std::uint8_t {
  datagram,
  noise_hello,
  noise_welcome,
  sealed,
  reason,
  key,
  ticket,
  address,
  property,
  entity,
  structure,
  message,
  inputs,
  input_layout,
  count,
};

/// A genuine handshake between fixed keys.
struct Handshake {
  transport::Bytes prologue = transport::bytes_of(transport::prologue);
  transport::noise::KeyPair client{KeyBytes{0, 3}};
  transport::noise::KeyPair ephemeral{KeyBytes{0, 4}};
  transport::Initiation hello = transport::make_initiation(client.public_key().bytes, 7);
  transport::noise::Answer answer = *transport::noise::answer(prologue, hello, server_key(), ephemeral, {});
};

}  // namespace tandem::fuzz
