#include "transport/crypto/noise.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "transport/crypto/sodium.hpp"

namespace tandem::transport::noise {
namespace {

constexpr std::size_t key_size = sizeof(KeyBytes);
constexpr std::string_view protocol_name = "Noise_NX_25519_ChaChaPoly_SHA256";
static_assert(protocol_name.size() == key_size, "the name is the first hash as it stands");

Secret hmac(const Secret& key, Bytes first, Bytes second = {}) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, key.bytes.data(), key.bytes.size());
  crypto_auth_hmacsha256_update(&state, first.data(), first.size());
  crypto_auth_hmacsha256_update(&state, second.data(), second.size());
  Secret digest;
  crypto_auth_hmacsha256_final(&state, digest.bytes.data());
  return digest;
}

std::pair<Secret, Secret> hkdf(const Secret& chaining_key, Bytes material) {
  const Secret extracted = hmac(chaining_key, material);
  const Secret first = hmac(extracted, as_bytes("\1"));
  return {first, hmac(extracted, first.bytes, as_bytes("\2"))};
}

// The specification's SymmetricState. In NX each key seals one field, so every nonce is 0.
class Transcript {
 public:
  Transcript(Bytes prologue, Bytes initiation) {
    std::ranges::copy(protocol_name, hash_.begin());
    chaining_key_.bytes = hash_;
    mix_hash(prologue);
    mix_hash(initiation.first(key_size));
    mix_hash(initiation.subspan(key_size));
  }

  void mix_hash(Bytes bytes) {
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, hash_.data(), hash_.size());
    crypto_hash_sha256_update(&state, bytes.data(), bytes.size());
    crypto_hash_sha256_final(&state, hash_.data());
  }

  /// False for a public key of low order, which would give a secret that anyone can guess.
  bool mix_exchange(const KeyPair& ours, Bytes theirs) {
    Secret shared;
    if (crypto_scalarmult(shared.bytes.data(), ours.bytes().data(), theirs.data()) != 0) return false;
    std::tie(chaining_key_, key_) = hkdf(chaining_key_, shared.bytes);
    return true;
  }

  void append_sealed(Bytes plain, Message& message) {
    const std::size_t start = message.size();
    message.resize(start + plain.size() + tag_size);
    seal(key_, 0, hash_, plain, &message[start]);
    mix_hash(Bytes(message).subspan(start));
  }

  bool read_sealed(Bytes sealed, std::uint8_t* plain) {
    if (!unseal(key_, 0, hash_, sealed, plain)) return false;
    mix_hash(sealed);
    return true;
  }

  /// The client's sending key, then the server's.
  std::pair<Secret, Secret> split() const { return hkdf(chaining_key_, {}); }

 private:
  KeyBytes hash_;
  Secret chaining_key_;
  Secret key_;
};

}  // namespace

std::optional<Answer> answer(Bytes prologue, Bytes initiation, const KeyPair& identity, const KeyPair& ephemeral,
                             Bytes payload) {
  if (initiation.size() < key_size) return std::nullopt;
  Transcript transcript(prologue, initiation);
  const Bytes client_key = initiation.first(key_size);

  Message response(ephemeral.public_key().bytes.begin(), ephemeral.public_key().bytes.end());
  transcript.mix_hash(response);
  if (!transcript.mix_exchange(ephemeral, client_key)) return std::nullopt;
  transcript.append_sealed(identity.public_key().bytes, response);
  if (!transcript.mix_exchange(identity, client_key)) return std::nullopt;
  transcript.append_sealed(payload, response);

  const auto [from_client, from_server] = transcript.split();
  return Answer{std::move(response), {from_server, from_client}};
}

std::optional<Outcome> finish(Bytes prologue, Bytes initiation, const KeyPair& ephemeral, Bytes response) {
  constexpr std::size_t payload_start = 2 * key_size + tag_size;
  if (response.size() < payload_start + tag_size) return std::nullopt;
  Transcript transcript(prologue, initiation);
  Outcome outcome{.payload = Message(response.size() - payload_start - tag_size)};

  transcript.mix_hash(response.first(key_size));
  if (!transcript.mix_exchange(ephemeral, response.first(key_size)) ||
      !transcript.read_sealed(response.subspan(key_size, key_size + tag_size), outcome.server_key.bytes.data()) ||
      !transcript.mix_exchange(ephemeral, outcome.server_key.bytes) ||
      !transcript.read_sealed(response.subspan(payload_start), outcome.payload.data())) {
    return std::nullopt;
  }
  std::tie(outcome.keys.sending, outcome.keys.receiving) = transcript.split();
  return outcome;
}

}  // namespace tandem::transport::noise
