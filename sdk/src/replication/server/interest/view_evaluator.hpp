#pragma once

#include "replication/server/interest/sight.hpp"
#include "replication/server/view_update.hpp"

namespace tandem::replication {

/// Works out what changes in one client's view, from the pairs that were marked and the turn that it was given. It
/// writes only that client's rules and its own buffers, so each worker has one.
///
/// What the client sees already is evaluated at once. What may be new to it goes through its Arrivals.
class ViewEvaluator {
 public:
  explicit ViewEvaluator(const RuleSet& rules) : rules_(rules), history_(rules.history) {}

  /// The update lasts until the next call.
  ViewUpdate evaluate(ClientRules& client, const PairTest& passes);

 private:
  void list(std::uint32_t slot);
  void list_parents();
  void list_riders(ClientRules& client, std::uint32_t parent);
  void list_needed(const ClientRules& client);
  void list_owned(const ClientRules& client);
  void list_destroyed(const ClientRules& client);
  void list_changes(ClientRules& client);
  void list_whole_view(const ClientRules& client);
  void hold_back_arrivals(ClientRules& client);
  void hold_back(ClientRules& client, std::uint32_t slot);
  void admit_arrivals(ClientRules& client);
  void unlist(std::uint32_t slot) { listed_[page_of(slot)] &= ~bit_of(slot); }

  const RuleSet& rules_;
  const SnapshotHistory& history_;
  std::vector<ViewUpdate::Entry> entries_;
  std::vector<IndexMask> listed_;  // By slot: those among the entries.
  std::vector<std::uint32_t> lifecycles_;
  std::vector<std::uint32_t> taken_;  // From the arrivals.
};

}  // namespace tandem::replication
