#pragma once

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

/// Sets the format and level of log(). Call it before there are other threads.
void configure_log(const Config& config);

/// Puts *** for the password in USER:PASSWORD@HOST and in password=PASSWORD. A database's URL can land in any message,
/// by being given where a file's name or another setting was expected.
std::string without_passwords(std::string text);

}  // namespace tandem::dedicated
