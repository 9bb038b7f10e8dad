#pragma once

// The small text files that hold keys and tickets. No error quotes what is in one.

#include <cstdint>
#include <string>
#include <string_view>

#include <tandem/result.hpp>

namespace tandem::transport {

enum class Secrecy : std::uint8_t { open, secret };

/// Without a byte order mark or surrounding white space.
std::string_view trim(std::string_view text);

/// The trimmed text. A secret file is refused when its group can write it, or anyone else has any right to it.
Result<std::string> read_key_file(const std::string& path, Secrecy secrecy);
/// Fails if the file exists. A secret file is its owner's alone from the moment it is made.
Result<void> create_key_file(const std::string& path, std::string_view text, Secrecy secrecy);
/// The same, but it replaces a file for which `replaceable(its text)` holds, in one step.
Result<void> replace_key_file(const std::string& path, std::string_view text, Secrecy secrecy,
                              bool (*replaceable)(std::string_view));

}  // namespace tandem::transport
