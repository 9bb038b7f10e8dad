#pragma once

// The subcommands that work on a store with no game running.

#include <cstdint>
#include <string>

#include <tandem/result.hpp>

namespace tandem::dedicated {

struct StoreOrder {
  Result<void> (*obey)(const StoreOrder&) = nullptr;
  std::string store;
  std::string file;
  std::string signing_key_file;
  std::string zone;
  std::uint64_t user = 0;
};

Result<void> export_world(const StoreOrder& order);
Result<void> import_world(const StoreOrder& order);
Result<void> back_up_world(const StoreOrder& order);
Result<void> restore_world(const StoreOrder& order);
Result<void> print_zones(const StoreOrder& order);
Result<void> write_pass(const StoreOrder& order);

}  // namespace tandem::dedicated
