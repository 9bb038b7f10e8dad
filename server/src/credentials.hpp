#pragma once

// The keygen and ticket subcommands. Secrets go from file to file, and nowhere else.

#include <cstdint>
#include <string>

#include <tandem/keys.hpp>

namespace tandem::dedicated {

struct KeyOrder {
  KeyUse use = KeyUse::server;
  std::string file;
};

struct TicketOrder {
  std::string file;
  std::string signing_key_file;
  std::string server_key_file;
  std::uint64_t user = 0;
  std::uint32_t lifetime_seconds = 60;
  std::string data;
};

Result<void> make_keys(const KeyOrder& order);
Result<void> make_ticket(const TicketOrder& order);

}  // namespace tandem::dedicated
