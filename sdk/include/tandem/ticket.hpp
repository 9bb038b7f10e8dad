#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include <tandem/ids.hpp>
#include <tandem/keys.hpp>
#include <tandem/result.hpp>

namespace tandem {

constexpr std::size_t max_ticket_data = 512;
constexpr std::chrono::hours max_ticket_lifetime{24};

/// What a ticket says: this user may join this server, once.
struct Ticket {
  UserId user;
  ServerPublicKey server_key;  ///< The client shows the ticket to no other server.
  std::string data;            ///< The game's own bytes. The player can read them, but not change them.
  std::chrono::seconds lifetime{60};
  std::chrono::system_clock::time_point issued = std::chrono::system_clock::now();
};

/// Signs a ticket, for a login service to hand to a player. The text is URL-safe and under 900 characters. Whoever
/// holds it can join as that user, so keep it out of logs. Fails with no user, no server key, or past a limit above.
Result<std::string> mint_ticket(const TicketSecretKey& key, const Ticket& ticket);

/// What a ticket claims. The signature is not checked: that is the server's job.
Result<Ticket> read_ticket(std::string_view text);

/// A ticket's text from a file. The file's mode must be as strict as a secret key's.
Result<std::string> load_ticket(const std::string& path);
/// Writes a ticket's text to a file that only its owner can read, replacing an older ticket.
Result<void> save_ticket(const std::string& path, std::string_view text);

}  // namespace tandem
