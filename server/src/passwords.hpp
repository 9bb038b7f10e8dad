#pragma once

#include <string>

namespace tandem::dedicated {

/// Puts *** for the password in USER:PASSWORD@HOST and in password=PASSWORD. A database's URL can land in any message,
/// by being given where a file's name or another setting was expected.
std::string without_passwords(std::string text);

}  // namespace tandem::dedicated
