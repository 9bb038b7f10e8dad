#pragma once

#include <map>
#include <set>

#include <tandem/callbacks.hpp>

#include "fleet/context.hpp"
#include "fleet/listing.hpp"

namespace tandem::fleet {

/// Loads a user's entities when the user connects, and unloads them when the user leaves. They are loaded only once
/// the save that unloaded them is durable, and only in the user's home zone, so they never exist twice.
class Users {
 public:
  using Joined = std::function<void(ClientId, const std::vector<EntityId>&)>;

  explicit Users(const Context& context);

  Subscription on_joined(Joined callback) { return joined_.add(std::move(callback)); }
  void poll();
  std::size_t clients() const { return connected_.size(); }

  /// The user whose entities are loaded for this client, or UserId() if there is none.
  UserId user_of(ClientId client) const;
  /// The client for which the user's entities are loaded, or ClientId() if they are not.
  ClientId client_of(UserId user) const { return players_.contains(user) ? players_.at(user) : ClientId(); }
  /// Playing, or logging in.
  bool is_online(UserId user) const { return logins_.contains(user) || !has_left(client_of(user)); }
  /// The user has left, but the store does not yet have the last state of the entities.
  bool is_unloading(UserId user) const { return !is_online(user) && (client_of(user) || unloaded_.contains(user)); }
  bool has_left(ClientId client) const { return !connected_.contains(client); }

  bool has_departures() const { return !leaving_.empty(); }
  /// Adds the users who disconnected before the last tick, so that the game has had one update to react.
  void add_departures(std::vector<store::Departure>& departures);
  /// Detaches the user from the client, and gives the entities to unload.
  store::Departure depart(ClientId client);
  /// Redirects the client, with a ticket for that zone.
  void send_to(ClientId client, const ZoneInfo& zone);

 private:
  struct PendingLogin {
    ClientId client;
    Clock::time_point deadline;
    std::optional<Clock::time_point> query_at = Clock::time_point();  ///< Empty while a query is running.
  };
  struct UserData {
    std::optional<ZoneInfo> other_zone;
    Fetched entities;
  };

  void arrive(ClientId client);
  void leave(ClientId client);
  void fetch_user(UserId user, ClientId client);
  void receive(UserId user, ClientId client, const Result<UserData>& data);
  void load_user(UserId user, ClientId client, const Fetched& entities);
  void reject(UserId user, ClientId client, const Error& error);
  void finish_join(ClientId client, const std::vector<EntityId>& entities);

  Context context_;
  Signal<ClientId, const std::vector<EntityId>&> joined_;
  std::set<ClientId> connected_;
  std::deque<ClientId> anonymous_;  ///< Clients with no ticket, waiting for on_joined.
  std::map<UserId, PendingLogin> logins_;
  std::unordered_map<ClientId, UserId> users_;
  std::unordered_map<UserId, ClientId> players_;
  std::map<ClientId, Tick> leaving_;  ///< Disconnected clients, with the tick at which they left.
  std::map<UserId, Tick> unloaded_;   ///< The tick that unloaded each, until it is durable.
  ScopedSubscription connections_, disconnections_;
};

}  // namespace tandem::fleet
