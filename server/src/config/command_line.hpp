#pragma once

#include <variant>

#include <tandem/dedicated.hpp>

#include "subcommands.hpp"

namespace tandem::dedicated {

/// The exit status for a mistake in what the operator gave, which starting again would not cure.
inline constexpr int bad_usage = 2;

/// Help or a usage error has been printed, and there is nothing more to do.
struct Exit {
  int status;
};

using Command = std::variant<Exit, Config, Subcommand>;

Command parse_command_line(int argc, const char* const* argv);

}  // namespace tandem::dedicated
