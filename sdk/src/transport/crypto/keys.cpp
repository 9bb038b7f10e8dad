#include <tandem/keys.hpp>

#include <optional>
#include <utility>

#include "transport/crypto/key_file.hpp"
#include "transport/crypto/sodium.hpp"

namespace tandem {
namespace {

using transport::Secrecy;

std::string name_of(KeyUse use) { return use == KeyUse::server ? "server" : "ticket"; }
std::string secret_prefix(KeyUse use) { return name_of(use) + "-secret-"; }
std::string public_prefix(KeyUse use) { return name_of(use) + "-public-"; }

std::string to_hex(const KeyBytes& bytes) {
  std::string text(2 * bytes.size(), '\0');
  sodium_bin2hex(text.data(), text.size() + 1, bytes.data(), bytes.size());
  return text;
}

std::optional<KeyBytes> from_hex(std::string_view text) {
  KeyBytes bytes;
  if (text.size() != 2 * bytes.size() ||
      sodium_hex2bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, nullptr, nullptr) != 0) {
    return std::nullopt;
  }
  return bytes;
}

std::optional<KeyBytes> hex_after(const std::string& prefix, std::string_view text) {
  return text.starts_with(prefix) ? from_hex(text.substr(prefix.size())) : std::nullopt;
}

// Says what the text is instead, without quoting it.
Error not_a(const std::string& wanted, std::string_view text) {
  std::string found = from_hex(text) ? "a public key" : "something else";
  if (text.empty()) found = "nothing";
  for (const KeyUse use : {KeyUse::server, KeyUse::ticket}) {
    for (const auto& [prefix, half] : {std::pair{secret_prefix(use), "secret "}, {public_prefix(use), "public "}}) {
      if (text.starts_with(prefix))
        found = std::string(hex_after(prefix, text) ? "a " : "a damaged ") + half + name_of(use) + " key";
    }
  }
  return {ErrorCode::malformed, "expected " + wanted + ", but found " + found};
}

template <class Key>
Result<Key> load_key(const std::string& path, Secrecy secrecy) {
  const auto text = transport::read_key_file(path, secrecy);
  if (!text) return text.error();
  auto key = Key::parse(*text);
  if (!key) return Error{key.error().code, path + ": " + key.error().message};
  return key;
}

}  // namespace

template <KeyUse Use>
std::string PublicKey<Use>::text() const {
  return to_hex(bytes);
}

template <KeyUse Use>
Result<PublicKey<Use>> PublicKey<Use>::parse(std::string_view text) {
  text = transport::trim(text);
  if (const auto decoded = hex_after(public_prefix(Use), text)) return PublicKey{*decoded};
  if (const auto decoded = from_hex(text)) return PublicKey{*decoded};
  return not_a("a public " + name_of(Use) + " key (64 hex digits)", text);
}

template <KeyUse Use>
Result<void> PublicKey<Use>::save(const std::string& path) const {
  return transport::replace_key_file(path, public_prefix(Use) + text(), Secrecy::open,
                                     [](std::string_view old) { return old.empty() || parse(old); });
}

template <KeyUse Use>
Result<PublicKey<Use>> PublicKey<Use>::load(const std::string& path) {
  return load_key<PublicKey>(path, Secrecy::open);
}

template <KeyUse Use>
SecretKey<Use> SecretKey<Use>::generate() {
  transport::start_sodium();
  KeyBytes random;
  randombytes_buf(random.data(), random.size());
  const SecretKey key(random);
  sodium_memzero(random.data(), random.size());
  return key;
}

template <KeyUse Use>
SecretKey<Use>::SecretKey(const KeyBytes& bytes) : bytes_(bytes) {
  transport::start_sodium();
  if constexpr (Use == KeyUse::server) {
    crypto_scalarmult_base(public_key_.bytes.data(), bytes_.data());
  } else {
    std::array<std::uint8_t, crypto_sign_SECRETKEYBYTES> expanded;
    crypto_sign_seed_keypair(public_key_.bytes.data(), expanded.data(), bytes_.data());
    sodium_memzero(expanded.data(), expanded.size());
  }
}

template <KeyUse Use>
SecretKey<Use>::~SecretKey() {
  sodium_memzero(bytes_.data(), bytes_.size());
}

template <KeyUse Use>
std::string SecretKey<Use>::text() const {
  return secret_prefix(Use) + to_hex(bytes_);
}

template <KeyUse Use>
Result<SecretKey<Use>> SecretKey<Use>::parse(std::string_view text) {
  text = transport::trim(text);
  const std::string prefix = secret_prefix(Use);
  if (const auto decoded = hex_after(prefix, text)) return SecretKey(*decoded);
  return not_a("a secret " + name_of(Use) + " key (" + prefix + " and 64 hex digits)", text);
}

template <KeyUse Use>
Result<void> SecretKey<Use>::save(const std::string& path) const {
  return transport::create_key_file(path, text(), Secrecy::secret);
}

template <KeyUse Use>
Result<SecretKey<Use>> SecretKey<Use>::load(const std::string& path) {
  auto key = load_key<SecretKey>(path, Secrecy::secret);
  if (key || key.error().code != ErrorCode::invalid_argument) return key;
  // Its mode was refused. If it holds a public key, that is the real mistake.
  auto exposed = load_key<SecretKey>(path, Secrecy::open);
  return exposed ? key : exposed;
}

template struct PublicKey<KeyUse::server>;
template struct PublicKey<KeyUse::ticket>;
template class SecretKey<KeyUse::server>;
template class SecretKey<KeyUse::ticket>;

}  // namespace tandem
