#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace tandem {

/// SipHash under a secret key, for a table whose keys a stranger chooses and could otherwise make collide.
class KeyedHash {
 public:
  KeyedHash() : key_(random_key()) {}
  explicit KeyedHash(std::uint64_t key) : key_(key) {}
  /// Never 0.
  static std::uint64_t random_key();

  std::size_t operator()(std::string_view bytes) const;
  /// For a value with no padding.
  template <class T>
    requires std::has_unique_object_representations_v<T>
  std::size_t operator()(const T& value) const {
    return (*this)(std::string_view(reinterpret_cast<const char*>(&value), sizeof value));
  }

 private:
  std::uint64_t key_;
};

}  // namespace tandem
