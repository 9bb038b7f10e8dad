#pragma once

#include "replication/server/interest/rule_set.hpp"

namespace tandem::replication {

/// Shares out a tick's changes of view. It counts work and not time, so a run can be repeated. The unit is one entity
/// that leaves one view.
///
/// What enters can wait, so each client gets a quota of it. What leaves cannot. So a client whose losses do not fit is
/// paused: it is sent only what it owns, until its turn comes and its view is worked out afresh.
class ViewBudget {
 public:
  explicit ViewBudget(const RuleSet& rules) : rules_(rules) {}

  /// The client is to get this tick, or its first view if there is room. It `wants_more_spawns` if its last quota left
  /// some unsent.
  void enlist(ClientRules& client, bool wants_more_spawns);
  /// Sets `quota` and `paused_at` of those that were enlisted, and `has_view` of the newcomers that may begin.
  /// `unshared_deltas` were encoded for one client each in the last tick. A crowd makes many, so it fills more slowly.
  void share_out(std::size_t changes_per_tick, std::size_t unshared_deltas);
  /// Of the last share_out().
  template <class Visit>
  void for_each_client(Visit visit) const {
    for (const Claim& claim : claims_) visit(*claim.client);
  }
  void clear() { claims_.clear(); }

 private:
  struct Claim {
    ClientRules* client;
    std::size_t work = 0;      ///< To find out what changes, and to remove what leaves.
    std::size_t entering = 0;  ///< A guess.
  };

  Claim claim_for_changes(ClientRules& client) const;
  Claim claim_for_whole_view(ClientRules& client) const;
  std::size_t take_turns(std::vector<Claim*>& claims, std::size_t budget) const;
  void thin_partial_views(bool thins) const;
  void set_quotas(std::size_t budget);

  const RuleSet& rules_;
  std::vector<Claim> claims_;
  std::vector<Claim*> changing_, replacing_;
  std::vector<std::size_t> wishes_;
};

}  // namespace tandem::replication
