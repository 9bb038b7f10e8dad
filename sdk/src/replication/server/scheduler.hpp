#pragma once

#include "replication/server/client_rates.hpp"
#include "replication/server/pacing_rules.hpp"
#include "replication/server/replication_state.hpp"

namespace tandem::replication {

/// Chooses which of a client's changed entities go out in this tick when not all can, by accumulated priority.
class Scheduler {
 public:
  explicit Scheduler(const PacingRules& rules) : rules_(rules) {}

  bool has_intervals() const { return rules_.has_intervals(); }

  /// Picks about `most` due entities that the client has, and any that it owns and lacks. Gives how many must wait.
  std::size_t choose(ReplicationState& state, const ClientInterest& client, const ClientRates& rates, std::size_t most);
  /// The same, but only of what the client owns. Gives how many it picked of those that the client has.
  std::size_t choose_owned(const ReplicationState& state, const ClientInterest& client, std::size_t most);
  IndexMask chosen(IndexSpace space, std::size_t page) const { return chosen_[static_cast<std::size_t>(space)][page]; }

 private:
  IndexMask& chosen_in(IndexSpace space, std::size_t page) { return chosen_[static_cast<std::size_t>(space)][page]; }
  void add_candidates(ReplicationState& state, const ClientInterest& client, const ClientRates& rates, IndexSpace space,
                      std::size_t page);

  const PacingRules& rules_;
  std::array<std::vector<IndexMask>, 2> chosen_;
  std::vector<std::uint64_t> candidates_;  // The priority in the high half, so that they sort by it.
};

}  // namespace tandem::replication
