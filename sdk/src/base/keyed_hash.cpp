#include "base/keyed_hash.hpp"

#include <array>
#include <bit>
#include <random>

#include <sodium.h>

namespace tandem {

std::uint64_t KeyedHash::random_key() {
  std::random_device random;
  return std::uint64_t{random()} << 32 | random() | 1;
}

std::size_t KeyedHash::operator()(std::string_view bytes) const {
  const std::array<std::uint64_t, 2> key{key_, ~key_};
  std::array<unsigned char, crypto_shorthash_BYTES> hash{};
  crypto_shorthash(hash.data(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                   reinterpret_cast<const unsigned char*>(key.data()));
  return static_cast<std::size_t>(std::bit_cast<std::uint64_t>(hash));
}

}  // namespace tandem
