#pragma once

#include <map>

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

/// What the command line holds, still as text.
struct CommandLine {
  std::string file;
  bool check_only = false;
  std::map<std::string, std::string> flags;  ///< By the setting's key.
};

/// The defaults, then the file's [server] table, then the environment, then the flags. An error names the setting and
/// its place, and is an `invalid_argument` unless the file cannot be read. On success the log is set up too.
Result<Config> layer_config(const CommandLine& given);

}  // namespace tandem::dedicated
