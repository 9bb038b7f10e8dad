#include "admin/token.hpp"

#include <sodium.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include <tandem/secret_file.hpp>

#include "base/native_path.hpp"

namespace tandem::dedicated::admin {

Result<Token> Token::load_or_make(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::exists(native_path(path), ignored)) {
    if (sodium_init() < 0) return Error{ErrorCode::io, "the system has no source of random numbers"};
    std::array<unsigned char, 24> random{};
    randombytes_buf(random.data(), random.size());
    std::array<char, random.size() * 2 + 1> hex{};
    sodium_bin2hex(hex.data(), hex.size(), random.data(), random.size());
    if (const Result<void> made = create_secret_file(path, hex.data()); !made)
      return Error{made.error().code, made.error().message + "; see --admin-token"};
  }
  const Result<std::string> token = read_secret_file(path);
  if (!token) return token.error();
  const bool printable = std::ranges::all_of(*token, [](char c) { return c > ' ' && c <= '~'; });
  if (printable && token->size() >= 16 && token->size() <= 256) return Token("Bearer " + *token);
  return Error{
      ErrorCode::malformed,
      path + " must hold an admin token: one word of 16 to 256 ASCII characters. Delete the file to have one made"};
}

bool Token::admits(std::string_view authorization_header) const {
  return authorization_header.size() == header_.size() &&
         sodium_memcmp(authorization_header.data(), header_.data(), header_.size()) == 0;
}

}  // namespace tandem::dedicated::admin
