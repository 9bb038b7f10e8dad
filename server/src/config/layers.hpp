#pragma once

#include <map>

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

/// What the command line holds, still as text.
struct CommandLine {
  std::string file;
  bool check_only = false;
  bool for_store = false;  ///< For a subcommand that works on a store, and uses no other setting but the log's.
  std::map<std::string, std::string> flags;  ///< By the setting's key.
};

/// Stands in for the file on the command line.
inline constexpr const char* world_file_variable = "TANDEM_WORLD_FILE";

/// The built-in defaults, then the TANDEM_DEFAULT_ variables, the file's [server] table, the other variables and the
/// flags. An error names the setting and its place. On success the log is set up too.
Result<Config> layer_config(const CommandLine& given);

}  // namespace tandem::dedicated
