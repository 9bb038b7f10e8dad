#pragma once

// The handshake Noise_NX_25519_ChaChaPoly_SHA256:
//
//   hello    -> e               and a payload in clear
//   welcome  <- e, ee, s, es    and a sealed payload
//
// Both functions are pure, so a damaged message spoils nothing for the true one.

#include <cstdint>
#include <optional>
#include <vector>

#include <tandem/keys.hpp>

#include "transport/crypto/cipher.hpp"

namespace tandem::transport::noise {

using Message = std::vector<std::uint8_t>;
/// Any X25519 pair.
using KeyPair = ServerSecretKey;

struct Keys {
  Secret sending;
  Secret receiving;
};

struct Answer {
  Message welcome;
  Keys keys;
};

struct Outcome {
  ServerPublicKey server_key;
  Message payload;
  Keys keys;
};

/// The server's side. A hello is the client's ephemeral public key followed by its payload.
std::optional<Answer> answer(Bytes prologue, Bytes hello, const KeyPair& identity, const KeyPair& ephemeral,
                             Bytes payload);
/// The client's side. Empty unless the welcome is a true answer to this hello.
std::optional<Outcome> finish(Bytes prologue, Bytes hello, const KeyPair& ephemeral, Bytes welcome);

}  // namespace tandem::transport::noise
