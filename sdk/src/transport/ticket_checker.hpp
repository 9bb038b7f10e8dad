#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include <tandem/reason.hpp>
#include <tandem/ticket.hpp>

namespace tandem::transport {

/// Admits each genuine ticket once.
class TicketChecker {
 public:
  using WallTime = std::chrono::system_clock::time_point;
  using Serial = std::array<std::uint8_t, 16>;

  /// Tickets issued before `started` count as expired, because an earlier run of the server may have admitted them.
  /// At most `capacity` used tickets are remembered, at 64 bytes each; past that, the nearest to expiry expire early.
  TicketChecker(const TicketPublicKey& issuer, const ServerPublicKey& server, WallTime started,
                std::size_t capacity = 100'000);

  /// Uses the ticket up, or says why not: ticket_required (no text), ticket_forged, wrong_server_key, ticket_expired
  /// or ticket_reused.
  std::variant<Ticket, Reason> admit(std::string_view text, WallTime now);

 private:
  TicketPublicKey issuer_;
  ServerPublicKey server_;
  WallTime started_;
  std::size_t capacity_;
  std::set<std::pair<WallTime, Serial>> used_;  // By expiry.
  WallTime forgotten_;                          // The latest expiry that has left `used_`.
};

}  // namespace tandem::transport
