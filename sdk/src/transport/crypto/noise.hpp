#pragma once

// The handshake Noise_NX_25519_ChaChaPoly_SHA256:
//
//   initiation  -> e               and a payload in clear
//   response    <- e, ee, s, es    and a sealed payload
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
  Message response;
  Keys keys;
};

struct Outcome {
  ServerPublicKey server_key;
  Message payload;
  Keys keys;
};

/// The server's side. An initiation is the client's ephemeral public key followed by its payload.
std::optional<Answer> answer(Bytes prologue, Bytes initiation, const KeyPair& identity, const KeyPair& ephemeral,
                             Bytes payload);
/// The client's side. Empty unless the response is a true answer to this initiation.
std::optional<Outcome> finish(Bytes prologue, Bytes initiation, const KeyPair& ephemeral, Bytes response);

}  // namespace tandem::transport::noise
