#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <tandem/result.hpp>

namespace tandem {

/// A server key (X25519) proves a server to its clients. A ticket key (Ed25519) signs tickets.
enum class KeyUse : std::uint8_t { server, ticket };

using KeyBytes = std::array<std::uint8_t, 32>;

/// The half of a key pair that anyone may know. Paths are UTF-8, and white space around a key's text is ignored.
template <KeyUse Use>
struct PublicKey {
  KeyBytes bytes{};

  /// 64 hex digits.
  std::string text() const;
  /// Takes that text, or what save() writes.
  static Result<PublicKey> parse(std::string_view text);

  /// Writes `server-public-` or `ticket-public-`, then the text. Replaces an older key of its kind, but no other file.
  Result<void> save(const std::string& path) const;
  static Result<PublicKey> load(const std::string& path);

  friend bool operator==(const PublicKey&, const PublicKey&) = default;
};

/// The half that stays home. It is wiped when destroyed, and no error or log line quotes it.
template <KeyUse Use>
class SecretKey {
 public:
  static SecretKey generate();
  explicit SecretKey(const KeyBytes& bytes);
  SecretKey(const SecretKey&) = default;
  SecretKey& operator=(const SecretKey&) = default;
  ~SecretKey();

  const PublicKey<Use>& public_key() const { return public_key_; }
  const KeyBytes& bytes() const { return bytes_; }

  /// `server-secret-` or `ticket-secret-`, then 64 hex digits, so that no kind of key can be taken for another.
  std::string text() const;
  static Result<SecretKey> parse(std::string_view text);

  /// Makes a file that only its owner can read (mode 0600). Never replaces one, since that would lose a key.
  Result<void> save(const std::string& path) const;
  /// Refuses a file that its group can write, or that anyone else can read or write. Windows files have no mode, and
  /// keep their folder's rights.
  static Result<SecretKey> load(const std::string& path);

 private:
  KeyBytes bytes_;
  PublicKey<Use> public_key_;
};

using ServerPublicKey = PublicKey<KeyUse::server>;
using ServerSecretKey = SecretKey<KeyUse::server>;
using TicketPublicKey = PublicKey<KeyUse::ticket>;
using TicketSecretKey = SecretKey<KeyUse::ticket>;

}  // namespace tandem
