#pragma once

#include "replication/server/client_rates.hpp"
#include "replication/server/pacing_rules.hpp"
#include "replication/server/replication_state.hpp"

namespace tandem::replication {

/// Chooses which of a client's changed entities go out in this tick when not all can, by accumulated priority.
///
/// That costs time for each entity that waits. So in a large backlog the removals take turns instead, a page at a time,
/// and so do the changes if none is more important than another.
class Scheduler {
 public:
  explicit Scheduler(const PacingRules& rules) : rules_(rules) {}

  bool has_intervals() const { return rules_.has_intervals(); }

  /// Where one client's next turns begin, among the indexes of both spaces.
  struct Turns {
    std::uint32_t removals = 0, changes = 0;
  };

  /// Picks about `most` due entities that the client has, and any that it owns and lacks. Gives how many must wait.
  std::size_t choose(ReplicationState& state, const ClientInterest& client, const ClientRates& rates, std::size_t most,
                     Turns& turns);
  /// The same, but only of what the client owns. Gives how many it picked of those that the client has.
  std::size_t choose_owned(const ReplicationState& state, const ClientInterest& client, std::size_t most);
  IndexMask chosen(IndexSpace space, std::size_t page) const { return chosen_[static_cast<std::size_t>(space)][page]; }

 private:
  enum class Updates : std::uint8_t { all, removals, changes };

  IndexMask waiting(const ReplicationState& state, IndexSpace space, std::size_t page, Updates updates) const;
  std::size_t count_waiting(const ReplicationState& state, Updates updates) const;
  void choose_in_turn(const ReplicationState& state, Updates updates, std::size_t count, std::uint32_t& turn);
  std::size_t choose_by_priority(ReplicationState& state, const ClientInterest& client, const ClientRates& rates,
                                 Updates updates, std::size_t most);
  IndexMask& chosen_in(IndexSpace space, std::size_t page) { return chosen_[static_cast<std::size_t>(space)][page]; }
  void add_candidates(ReplicationState& state, const ClientInterest& client, const ClientRates& rates, IndexSpace space,
                      std::size_t page, IndexMask indexes);

  const PacingRules& rules_;
  std::array<std::vector<IndexMask>, 2> chosen_;
  std::vector<std::uint64_t> candidates_;  // The priority in the high half, so that they sort by it.
};

}  // namespace tandem::replication
