#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include <tandem/data/rules.hpp>
#include <tandem/store.hpp>

namespace tandem::dedicated {

/// Carries out a world file's `[player]` and `[interest]`: what each client owns, how fast it moves and what it sees.
class Players {
 public:
  /// Creates the entity of a player who has none.
  using Spawn = std::function<Result<Entity*>()>;

  /// `store` is null when nothing is being saved.
  Players(Server& server, Store* store, const data::Rules& rules, Spawn spawn)
      : server_(server), store_(store), rules_(rules), spawn_(std::move(spawn)) {}

  /// Subscribes to the server. Call it while the world is still empty.
  Result<void> start();
  /// Once a saved world has loaded: destroys the entities that players with no ticket had when the server crashed.
  void destroy_guests();

 private:
  Status limit_speed();
  Status limit_sight();
  void show_if_always_visible(const Entity& entity);
  Entity* find_own(const std::vector<EntityId>& returned);
  void join(ClientId client, const std::vector<EntityId>& returned);
  void leave(ClientId client);
  /// Whether the store gives the entity back when the client's user returns.
  bool is_kept_for(const Entity& entity, ClientId client) const;

  Server& server_;
  Store* store_;
  const data::Rules& rules_;
  Spawn spawn_;
  Key<bool> played_, guest_;  ///< With a store, these mark the entity of a user, and of a player with no ticket.
  std::unordered_map<ClientId, EntityId> entities_;
  std::unordered_set<std::string> unseen_types_;  ///< Those that the log has warned of.
};

}  // namespace tandem::dedicated
