#pragma once

// Small text files that hold a secret, under the rules of Tandem's own keys. Paths are UTF-8. No error quotes the text.

#include <string>
#include <string_view>

#include <tandem/result.hpp>

namespace tandem {

/// The text without a byte order mark or surrounding white space. Refuses a file that its group can write or that
/// anyone else has any right to, that is not text, or that is over 4,096 bytes.
Result<std::string> read_secret_file(const std::string& path);
/// Writes one line to a file that is its owner's alone from the moment it is made. Fails if the file exists.
Result<void> create_secret_file(const std::string& path, std::string_view text);

}  // namespace tandem
