#pragma once

#include <map>
#include <unordered_set>

#include "base/logger.hpp"
#include "replication/interest/marks.hpp"
#include "replication/interest/watches.hpp"
#include "replication/scheduler.hpp"
#include "replication/view_update.hpp"

namespace tandem::replication {

/// Keeps the game's rules of interest, and turns each tick's changes to them and to the world into view updates.
///
/// It remembers no views. Whatever might alter what a client sees of an entity marks that pair, and the tick works
/// out each marked pair afresh, so all rules share one definition of visibility.
class Views final : public Interest {
 public:
  class Client final : public Surroundings {
   public:
    Distance distance_to(std::uint32_t slot) const override;
    const SlotSet& owned() const override { return owned_; }
    /// The next update will list its whole view.
    void start_afresh() { stale_ = true; }
    /// It will never look again.
    void retire() {
      marked_ = {};
      stale_ = true;
      has_looked_ = false;
    }

   private:
    friend class Views;
    bool is_in(RoomId room) const { return std::ranges::binary_search(rooms_, room); }

    std::vector<Watches::Watch*> watches_;
    std::vector<RoomId> rooms_;
    SlotSet owned_;
    SlotMap<bool> shown_;  // False if hidden.
    const Viewer* viewer_ = nullptr;
    ClientId id_;
    std::uint32_t number_ = 0;
    // Every tick reads the rest.
    Marks::List marked_;
    bool stale_ = true;  // Then it needs no marks.
    bool has_looked_ = false;
    Scope scope_ = Scope::automatic;
  };

  Views(const EntityManager& entities, const Journal& journal, const Logger& logger)
      : entities_(entities), journal_(journal), logger_(logger), watches_(journal) {}

  /// Both stay at their addresses until remove_client().
  void add_client(ClientId id, Client& client, const Viewer& viewer);
  void remove_client(ClientId id);

  /// Once a tick, after the journal: follow(), then look() for each client, then forget_destroyed().
  /// Only a client that has never looked, or has retired, may be left out.
  void follow(const ChangeSet& changes);
  const ViewUpdate& look(Client& client);
  void forget_destroyed(const ChangeSet& changes);

  /// After follow(): adds at least the clients that see the entity in this tick. Some may come twice.
  void add_possible_viewers(std::uint32_t slot, std::vector<ClientId>& clients) const;
  void add_members(RoomId room, std::vector<ClientId>& clients) const;

  bool is_member(ClientId client, RoomId room) const { return by_id_.at(client)->is_in(room); }

  /// Whether some rule has changed since the last tick.
  bool has_news() const;

  Status set_position(const std::vector<PropertyId>& properties, Axes axes) override;
  Result<WatchId> watch(ClientId client, EntityId centre, float radius) override;
  Result<WatchId> watch(ClientId client, Vec3 centre, float radius) override;
  Status move(WatchId watch, Vec3 centre) override;
  Status unwatch(WatchId watch) override;
  Status set_scope(ClientId client, Scope scope) override;
  Status set_scope(Scope scope) override;
  Status join(ClientId client, RoomId room) override;
  Status leave(ClientId client, RoomId room) override;
  Status place(EntityId entity, RoomId room) override;
  Status set_visibility(EntityId entity, ClientId client, Visibility visibility) override;
  Status set_visibility(EntityId entity, RoomId room, Visibility visibility) override;
  Status set_visibility(EntityId entity, Visibility visibility) override;
  void set_predicate(Predicate predicate) override;
  Status recheck(ClientId client) override;
  Status recheck(EntityId entity) override;
  bool sees(ClientId client, EntityId entity) const override;
  bool sees(ClientId client, EntityId entity, PropertyId property) const override;

 private:
  /// Only for the entities that have any.
  struct Rules {
    RoomId room;
    Visibility for_everyone = Visibility::by_rules;
    std::vector<std::pair<RoomId, bool>> for_rooms;  // False if hidden.
    std::vector<ClientId> clients;                   // Those that have it in their `shown_`.
    std::vector<RoomId> named;                       // By room index, as of the last tick.
  };
  struct Room {
    std::vector<std::uint32_t> members;
    std::unordered_set<std::uint32_t> placed;
    std::unordered_set<std::uint32_t> shown;  // Slots that are shown to it.
  };

  // views.cpp: what is visible.
  Reach reach_of(const Client& client, std::uint32_t slot) const;
  bool passes_predicate(const Client& client, std::uint32_t slot) const;
  static Visibility overridden(const Client& client, const Rules& rules, std::uint32_t slot);
  Scope scope_of(const Client& client) const {
    return client.scope_ == Scope::automatic ? usual_scope_ : client.scope_;
  }
  bool sees_everywhere(const Client& client) const { return scope_of(client) != Scope::watched; }
  bool is_open(const Client& client) const { return sees_everywhere(client) && !mostly_placed_; }
  void mark(Client& client, std::uint32_t slot, Marks::Reason reason = Marks::Reason::sight) {
    if (!client.stale_) marks_.add(client.marked_, slot, reason);
  }
  void mark_news();
  void sight_all_of(const Client& client);
  template <class Visit>
  void for_possible_viewers(std::uint32_t slot, const std::vector<Client*>& everywhere, Visit visit) const;
  void mark_possible_viewers(std::uint32_t slot);
  template <class Visit>
  void for_members(RoomId room, Visit visit) const;
  void mark_members(RoomId room, std::uint32_t slot);
  void follow_schema();
  void follow_lifecycle(const Change& change);
  void follow_named_rooms(const Change& change);
  void read_named_rooms(std::uint32_t slot);
  void start_all_afresh();

  // rules.cpp: the game's calls.
  Status require_idle() const;
  Status require_room(RoomId room) const;
  Result<Client*> find(ClientId client) const;
  Result<std::uint32_t> slot_of(EntityId entity) const;
  Result<Watches::Watch*> find(WatchId watch);
  void begin_watching();
  Result<Watches::Watch*> add_watch(ClientId client, float radius);
  Rules& rules_for(std::uint32_t slot);
  void mark_everyone(std::uint32_t slot);
  void tidy(RoomId room);
  void set_room(std::uint32_t slot, RoomId room);

  const EntityManager& entities_;
  const Journal& journal_;
  const Logger& logger_;
  Watches watches_;
  Scope usual_scope_ = Scope::automatic;  // Of the clients that have none of their own.
  bool has_watched_ = false;
  bool has_shown_everything_ = false;  // To one of those, while it was `automatic`.
  Predicate predicate_;
  Marks marks_;
  ViewUpdate update_;
  mutable bool asking_ = false;   // The predicate is running.
  std::vector<Client*> clients_;  // By number; null for a free one.
  std::unordered_map<ClientId, Client*> by_id_;
  std::unordered_map<ClientId, SlotSet> unclaimed_;  // Owned by clients yet to come.
  ClientId newest_client_;
  std::vector<Client*> everywhere_;  // Those whose scope is.
  std::size_t watching_ = 0;         // How many others there are.
  bool scopes_changed_ = false;
  std::unordered_map<std::uint32_t, Rules> rules_;
  NumberSet ruled_, placed_, shown_to_all_;
  std::vector<std::uint32_t> marked_for_all_;  // Slots to mark for all their possible viewers.
  std::unordered_map<RoomId, Room> rooms_;
  bool mostly_placed_ = false;  // Then listing what a client sees is shorter than listing what it does not.
  std::vector<PropertyId> room_properties_;  // By room index.
  std::size_t properties_followed_ = 0;
  Reach audiences_ = reach::everyone;
};

}  // namespace tandem::replication
