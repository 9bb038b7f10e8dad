#pragma once

#include <unordered_map>
#include <unordered_set>

#include <tandem/callbacks.hpp>

#include "replication/server/interest/arrivals.hpp"
#include "replication/server/interest/dirty_lists.hpp"
#include "replication/server/interest/watches.hpp"
#include "replication/server/pacing_rules.hpp"
#include "replication/server/replication_state.hpp"

namespace tandem::replication {

/// One client's own rules of interest.
struct ClientRules final : ClientInterest {
  ClientRules(ClientId client, const ReplicationState& its_state, const Watches& watches_of_all)
      : id(client), state(its_state), all_watches(watches_of_all) {}

  bool has_watches() const override { return !viewpoint().watches.empty(); }
  Distance distance_to(std::uint32_t slot) const override { return all_watches.closest(viewpoint().watches, slot); }
  bool is_in(RoomId room) const { return std::ranges::binary_search(rooms, room); }

  /// The client whose rules say what this one sees.
  const ClientRules& viewpoint() const { return spectated != nullptr ? *spectated : *this; }
  /// A rule has changed that may take away all that it sees.
  void upset_view() {
    stale = true;
    turnover = 1;
  }

  ClientId id;
  const ReplicationState& state;  ///< What it saw at the last tick.
  const Watches& all_watches;
  Scope scope = Scope::automatic;
  std::vector<Watches::Watch*> watches;
  std::vector<RoomId> rooms;
  ClientRules* spectated = nullptr;
  std::vector<ClientRules*> spectators;
  SlotMap<bool> shown;  ///< False if hidden.

  // What its next evaluation must look at.
  DirtyLists::List marked;
  std::vector<Sweep> sweeps;  ///< Of this tick.
  Arrivals arrivals;
  std::vector<EntityId> needed;  ///< Events and links name these, so they cannot wait.
  bool stale = true;             ///< Its whole view must be worked out afresh, so it needs no marks.
  float turnover = 0;            ///< About what share of its view it may have lost.

  // Its turn, which the ViewBudget sets.
  bool has_view = false;  ///< It is evaluated in every tick.
  Tick paused_at = 0;     ///< Unless 0, it has been waiting for a turn since then.
  std::size_t quota = 0;  ///< How many entities may be new to it in this tick.
};

/// The game's rules of interest. Whatever might alter what a client sees of an entity marks that pair as dirty, and the
/// next tick works it out afresh, so that all rules share one definition of visibility.
struct RuleSet {
  struct EntityRules {
    RoomId room;
    Visibility for_everyone = Visibility::by_rules;
    std::vector<std::pair<RoomId, bool>> for_rooms;  ///< False if hidden.
    std::vector<ClientId> clients;                   ///< Those that have it in their `shown`.
    std::vector<RoomId> named;  ///< The rooms that its properties named for audiences at the last tick, by room index.
  };
  struct Room {
    std::vector<ClientRules*> members;
    std::unordered_set<std::uint32_t> placed;  ///< The slots that are confined to it,
    std::unordered_set<std::uint32_t> shown;   ///< and those that are shown to it.
  };

  explicit RuleSet(const SnapshotHistory& snapshots) : history(snapshots), watches(history, hierarchy) {}

  /// It stays at its address until remove().
  void add(ClientRules& client);
  void remove(ClientRules& client);
  void leave(ClientRules& client, RoomId room);
  /// `player` may be null.
  void spectate(ClientRules& spectator, ClientRules* player);
  Scope scope_of(const ClientRules& client) const {
    return client.viewpoint().scope == Scope::automatic ? usual_scope : client.viewpoint().scope;
  }
  bool sees_everywhere(const ClientRules& client) const { return scope_of(client) != Scope::watched; }
  bool is_global(const ClientRules& client) const { return sees_everywhere(client) && !mostly_placed; }

  ClientId owner_of(std::uint32_t slot) const { return owned.contains(slot) ? *owners.find(slot) : ClientId(); }
  void set_owner(std::uint32_t slot, ClientId owner);
  const EntityRules* find_rules(std::uint32_t slot) const {
    return ruled.contains(slot) ? &entities.at(slot) : nullptr;
  }
  EntityRules& rules_for(std::uint32_t slot);
  void set_room(std::uint32_t slot, RoomId room);
  void forget_entity(std::uint32_t slot);
  void forget_if_empty(RoomId room);
  std::span<ClientRules* const> members(RoomId room) const;

  void mark(ClientRules& client, std::uint32_t slot, DirtyLists::Reason reason = DirtyLists::Reason::visibility) {
    if (!client.stale) marks.add(client.marked, slot, reason);
    for (ClientRules* spectator : client.spectators) mark(*spectator, slot, reason);
  }
  void mark_members(RoomId room, std::uint32_t slot);
  void mark_everyone(std::uint32_t slot);
  void mark_all_stale();

  const SnapshotHistory& history;
  std::vector<ClientRules*> clients;  ///< By number; null for a free one.
  std::unordered_map<ClientId, ClientRules*> by_id;
  std::unordered_map<std::uint32_t, EntityRules> entities;  ///< By slot, for those that have any.
  NumberSet ruled, placed, shown_to_all;  ///< The slots that have rules; a room; or are shown to everyone.
  SlotMap<ClientId> owners;    ///< As of the last tick. That of a destroyed entity stays until its slot is used again.
  NumberSet owned;             ///< The slots in `owners`.
  bool mostly_placed = false;  ///< In rooms. Then listing what a client sees is shorter than listing what it does not.
  AudienceMask audiences = audience::everyone;  ///< Those that some property has.
  std::unordered_map<RoomId, Room> rooms;
  std::vector<ClientRules*> spectators;
  Hierarchy hierarchy;
  Watches watches;
  Scope usual_scope = Scope::automatic;  ///< Of the clients that have none of their own.
  Callback<bool(ClientId, const Entity&)> predicate;

  DirtyLists marks;
  std::vector<std::uint32_t> marked_for_all;  ///< Slots to mark for all their possible viewers.
  bool scopes_changed = false;
  bool is_locked = false;             ///< The predicate is running.
  bool has_shown_everything = false;  ///< To a client whose scope was still `automatic`.
};

}  // namespace tandem::replication
