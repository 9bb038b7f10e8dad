#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <tandem/reason.hpp>
#include <tandem/ticket.hpp>

namespace tandem::transport {

/// Admits each genuine ticket once, even across a restart, though it stores nothing: no run admits a ticket before its
/// time of issue, so whatever an earlier run admitted was issued before this one started.
class TicketChecker {
 public:
  using WallTime = std::chrono::system_clock::time_point;
  using Serial = std::array<std::uint8_t, 16>;

  /// The wall clock may be set at any time. The steady one shows by how much.
  struct Clocks {
    WallTime wall = std::chrono::system_clock::now();
    std::chrono::steady_clock::time_point steady = std::chrono::steady_clock::now();
  };
  /// The ticket's time of issue is yet to come. Show it again.
  struct TooEarly {};
  using Verdict = std::variant<Ticket, Reason, TooEarly>;

  /// At most `capacity` used tickets are remembered, at 64 bytes each; past that, the nearest to expiry expire early.
  TicketChecker(const TicketPublicKey& issuer, const ServerPublicKey& server, const Clocks& started,
                std::size_t capacity = 100'000);

  /// Uses the ticket up, or says why not: ticket_required (no text), ticket_forged, wrong_server_key, ticket_reused, or
  /// ticket_expired for all that depends on a clock. One that is early by more than `patience` is refused too.
  Verdict admit(std::string_view text, const Clocks& now, std::chrono::microseconds patience = {});

 private:
  std::optional<std::string> fault_in_time(const Ticket& ticket, const Clocks& now) const;

  TicketPublicKey issuer_;
  ServerPublicKey server_;
  Clocks started_;
  std::size_t capacity_;
  std::set<std::pair<WallTime, Serial>> used_;  // By expiry. Expired ones stay, in case the clock is set back.
  WallTime forgotten_;                          // The latest expiry that has left `used_`.
};

}  // namespace tandem::transport
