#include "transport/crypto/cipher.hpp"

#include <array>

#include "transport/crypto/little_endian.hpp"
#include "transport/crypto/sodium.hpp"

namespace tandem::transport {
namespace {

auto padded(std::uint64_t nonce) {
  std::array<std::uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES> bytes{};
  store(nonce, std::span(bytes).last(8));
  return bytes;
}

}  // namespace

Secret::~Secret() { sodium_memzero(bytes.data(), bytes.size()); }

void seal(const Secret& key, std::uint64_t nonce, Bytes associated, Bytes plain, std::uint8_t* sealed) {
  crypto_aead_chacha20poly1305_ietf_encrypt(sealed, nullptr, plain.data(), plain.size(), associated.data(),
                                            associated.size(), nullptr, padded(nonce).data(), key.bytes.data());
}

bool unseal(const Secret& key, std::uint64_t nonce, Bytes associated, Bytes sealed, std::uint8_t* plain) {
  return sealed.size() >= tag_size && crypto_aead_chacha20poly1305_ietf_decrypt(
                                          plain, nullptr, nullptr, sealed.data(), sealed.size(), associated.data(),
                                          associated.size(), padded(nonce).data(), key.bytes.data()) == 0;
}

}  // namespace tandem::transport
