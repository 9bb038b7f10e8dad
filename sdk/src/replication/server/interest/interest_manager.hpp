#pragma once

#include "base/logger.hpp"
#include "replication/server/interest/rule_set.hpp"
#include "replication/server/view_update.hpp"

namespace tandem::replication {

/// Evaluates the rules of interest: it turns each tick's changes to them and to the world into view updates.
class InterestManager {
 public:
  InterestManager(const EntityManager& entities, const SnapshotHistory& history, const Logger& logger)
      : entities_(entities), history_(history), logger_(logger), rules_(history) {}

  RuleSet& rules() { return rules_; }
  const Hierarchy& hierarchy() const { return rules_.hierarchy; }
  void add_client(ClientRules& client);

  /// Once a tick, after the snapshot is committed: follow(), then evaluate() for each client that is playing, then the
  /// clients' work, then end_tick().
  void follow(const ChangeSet& changes);
  /// Runs the game's predicate.
  void evaluate(ClientRules& client);
  ViewUpdate update_of(const ClientRules& client) const;
  void end_tick(const ChangeSet& changes);

  /// After follow(): adds at least the clients that see the entity in this tick. Some may come twice.
  void add_possible_viewers(std::uint32_t slot, std::vector<ClientId>& clients) const;
  /// Whether some rule has changed since the last tick.
  bool has_dirty_rules() const;

 private:
  /// A ViewUpdate, as places in the buffers that all clients share.
  struct Evaluation {
    bool replaces = false;
    std::size_t first_entry = 0, entries = 0, first_lifecycle = 0, lifecycles = 0;
  };

  enum class Sight : std::uint8_t { unseen, seen, nearby };

  bool sees_everywhere(const ClientRules& client) const { return rules_.scope_of(client) != Scope::watched; }
  bool is_global(const ClientRules& client) const { return sees_everywhere(client) && !mostly_placed_; }
  void follow_scopes();
  void follow_schema();
  void follow_riders(const ChangeSet& changes);
  void follow_lifecycle(const Change& change);
  void follow_named_rooms(const Change& change);
  void read_named_rooms(std::uint32_t slot);
  template <class Visit>
  void for_possible_viewers(std::uint32_t slot, const std::vector<ClientRules*>& everywhere, Visit visit) const;
  template <class Visit>
  void for_direct_viewers(std::uint32_t slot, const std::vector<ClientRules*>& everywhere, Visit visit) const;
  void mark_possible_viewers(std::uint32_t slot);
  void mark_lifecycles();

  void list_whole_view(const ClientRules& client);
  void list_parents(std::size_t first_entry);
  Sight own_sight_of(const ClientRules& recipient, std::uint32_t slot);
  AudienceMask audience_mask_of(const ClientRules& recipient, std::uint32_t slot);
  bool passes_predicate(const ClientRules& client, std::uint32_t slot);

  const EntityManager& entities_;
  const SnapshotHistory& history_;
  const Logger& logger_;
  RuleSet rules_;
  std::vector<Evaluation> evaluations_;  // By client number.
  std::vector<ViewUpdate::Entry> entries_;
  std::vector<std::uint32_t> lifecycles_;
  std::unordered_map<ClientId, SlotSet> unclaimed_;  // Owned by clients yet to come.
  ClientId newest_client_;
  std::vector<ClientRules*> everywhere_;  // Those whose scope is `everywhere`.
  bool had_predicate_ = false;
  bool mostly_placed_ = false;  // In rooms. Then listing what a client sees is shorter than listing what it does not.
  std::vector<PropertyId> room_properties_;  // By room index.
  std::size_t properties_followed_ = 0;
  AudienceMask audiences_ = audience::everyone;
};

}  // namespace tandem::replication
