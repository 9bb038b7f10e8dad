#pragma once

// What the formats target and its seeds agree on.

#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include "fuzz/scene.hpp"
#include "transport/crypto/noise.hpp"
#include "transport/udp/protocol.hpp"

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
  count,
};

/// A genuine handshake between fixed keys.
struct Handshake {
  transport::Bytes prologue = transport::bytes_of(transport::prologue);
  transport::noise::KeyPair client{KeyBytes{0, 3}};
  transport::noise::KeyPair ephemeral{KeyBytes{0, 4}};
  transport::Hello hello = transport::make_hello(client.public_key().bytes, 7);
  transport::noise::Answer answer = *transport::noise::answer(prologue, hello, server_key(), ephemeral, {});
};

/// A game's own struct, which can nest without end.
struct Tree {
  std::string name;
  std::map<std::int16_t, double> weights;
  std::vector<Tree> branches;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(name, weights, branches);
  }
};

}  // namespace tandem::fuzz
