#pragma once

// The subcommands, which work on keys or on a store with no game running. Secrets only ever go from file to file.

#include <cstdint>
#include <string>

#include <tandem/result.hpp>

namespace tandem::dedicated {

/// The subcommand that was chosen, and its arguments. Each uses only those that its help lists.
struct Subcommand {
  Result<void> (*run)(const Subcommand&) = nullptr;
  std::string file, store, zone, key_use, signing_key_file, server_key_file, ticket_data;
  std::uint64_t user = 0;
  std::uint32_t lifetime_seconds = 60;
};

Result<void> make_keys(const Subcommand& given);
Result<void> make_ticket(const Subcommand& given);
Result<void> export_world(const Subcommand& given);
Result<void> import_world(const Subcommand& given);
Result<void> back_up_world(const Subcommand& given);
Result<void> restore_world(const Subcommand& given);
Result<void> print_zones(const Subcommand& given);
Result<void> write_pass(const Subcommand& given);

}  // namespace tandem::dedicated
