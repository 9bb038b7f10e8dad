#pragma once

#include "base/logger.hpp"
#include "replication/server/interest/view_budget.hpp"
#include "replication/server/interest/view_evaluator.hpp"

namespace tandem::replication {

/// Turns each tick's changes to the world and to the rules of interest into view updates.
class InterestManager {
 public:
  InterestManager(const EntityManager& entities, const SnapshotHistory& history, const Logger& logger)
      : entities_(entities), history_(history), logger_(logger), rules_(history) {}

  RuleSet& rules() { return rules_; }
  const RuleSet& rules() const { return rules_; }
  const Hierarchy& hierarchy() const { return rules_.hierarchy; }
  void add_client(ClientRules& client);

  /// Once a tick, after the snapshot is committed: follow(), then enlist() for each client that is playing, then
  /// plan(), then update_of() in the work of each that has a view, then end_tick().
  void follow(const ChangeSet& changes, const ParallelFor& parallel_for);
  /// See ViewBudget.
  void enlist(ClientRules& client, bool wants_more_spawns) { budget_.enlist(client, wants_more_spawns); }
  /// Gives each client its turn. If the game has a predicate, the views are evaluated here, on the game's thread.
  void plan(std::size_t changes_per_tick, std::size_t unshared_deltas);
  /// Once for each client, on any thread. It lasts until the evaluator is used again.
  ViewUpdate update_of(ClientRules& client, ViewEvaluator& evaluator) const;
  void end_tick(const ChangeSet& changes);

  /// After follow(): adds at least the clients that see the entity in this tick. Some may come twice.
  void add_possible_viewers(std::uint32_t slot, std::vector<ClientId>& clients) const;
  /// Whether some rule has changed since the last tick.
  bool has_dirty_rules() const;

 private:
  /// An update that was made in the plan, and where its lists were copied to.
  struct KeptUpdate {
    ViewUpdate update;
    std::size_t first_entry = 0, first_lifecycle = 0;
  };

  void follow_scopes();
  void follow_schema();
  void follow_sweep(const Sweep& sweep);
  void follow_lifecycle(const Change& change);
  void follow_named_rooms(const Change& change);
  void read_named_rooms(std::uint32_t slot);
  template <class Visit>
  void for_possible_viewers(std::uint32_t slot, const std::vector<ClientRules*>& everywhere, Visit visit) const;
  template <class Visit>
  void for_direct_viewers(std::uint32_t slot, const std::vector<ClientRules*>& everywhere, Visit visit) const;
  void mark_possible_viewers(std::uint32_t slot);
  void mark_moved_riders();
  void mark_lifecycles();

  void evaluate_with_predicate();
  bool passes_predicate(const ClientRules& client, std::uint32_t slot);

  const EntityManager& entities_;
  const SnapshotHistory& history_;
  const Logger& logger_;
  RuleSet rules_;
  ViewBudget budget_{rules_};
  std::vector<std::uint32_t> swept_;  // The numbers of the clients that have sweeps.
  ViewEvaluator evaluator_{rules_};
  std::vector<KeptUpdate> kept_;  // By client number.
  std::vector<ViewUpdate::Entry> entries_;
  std::vector<std::uint32_t> lifecycles_;
  std::unordered_map<ClientId, SlotSet> unclaimed_;  // Owned by clients yet to come.
  ClientId newest_client_;
  std::vector<ClientRules*> everywhere_;  // Those whose scope is `everywhere`.
  bool had_predicate_ = false;
  std::vector<PropertyId> room_properties_;  // By room index.
  std::size_t properties_followed_ = 0;
};

}  // namespace tandem::replication
