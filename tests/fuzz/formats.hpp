#pragma once

// What the formats target and its seeds agree on.

#include "fuzz/scene.hpp"
#include "support/tuple_page.hpp"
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
  chunk,
  count,
};

/// A genuine handshake between fixed keys.
struct Handshake {
  transport::Bytes prologue = transport::as_bytes(transport::prologue);
  transport::noise::KeyPair client{KeyBytes{0, 3}};
  transport::noise::KeyPair ephemeral{KeyBytes{0, 4}};
  transport::Initiation hello = transport::make_initiation(client.public_key().bytes, 7);
  transport::noise::Answer answer = *transport::noise::answer(prologue, hello, server_key(), ephemeral, {});
};

constexpr std::uint32_t words_of_page = 7;

/// A number, an angle, another number and a quaternion, with a past of all sizes.
inline test::TuplePage wild_page() {
  std::vector<wire::WordInfo> columns;
  for (std::uint32_t word = 0; word < words_of_page; ++word) columns.push_back({word, 0, audience::everyone});
  columns[1].period = 360;
  columns.back().unit = 1 << 30;
  test::TuplePage page(columns);
  wire::Word next = 1;
  for (unsigned back = 0; back < wire::history_ticks; ++back) {
    page.references[(page.now - back) % wire::history_ticks] = {page.now - back, next};
    for (unsigned index = 0; index < wire::page_size; ++index) {
      for (wire::Word& word : page.tuple(index, back)) word = (next = next * 69069 + 1) >> index / 2;
    }
  }
  return page;
}

}  // namespace tandem::fuzz
