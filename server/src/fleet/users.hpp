#pragma once

#include <map>
#include <set>

#include "fleet/context.hpp"
#include "fleet/listing.hpp"

namespace tandem::fleet {

/// Loads a user's entities when the user connects, and unloads them when the user leaves. They are loaded only once
/// the save that unloaded them is durable, and only in the user's home zone, so they never exist twice.
class Users {
 public:
  using Joined = std::function<void(ClientId, const std::vector<EntityId>&)>;

  explicit Users(const Context& context);

  void on_joined(Joined callback) { joined_.push_back(std::move(callback)); }
  void poll();
  std::size_t clients() const { return connected_.size(); }

  /// None unless the user's entities are here and belong to this client.
  UserId user_of(ClientId client) const;
  bool has_left(ClientId client) const { return !connected_.contains(client); }

  bool has_departures() const { return !leaving_.empty(); }
  /// Adds those who left before the last tick, so that the game has had an update since.
  void add_departures(std::vector<store::Departure>& departures);
  /// Ends the user's stay, and gives what is to be unloaded.
  store::Departure depart(ClientId client);
  /// Redirects the client, with a ticket for that zone.
  void send_to(ClientId client, const ZoneInfo& zone);

 private:
  struct Newcomer {
    ClientId client;
    Clock::time_point deadline;
    std::optional<Clock::time_point> ask_at = Clock::time_point();  ///< None while the database is being asked.
  };
  struct Belongings {
    std::optional<ZoneInfo> other_home;
    Fetched entities;
  };

  void arrive(ClientId client);
  void leave(ClientId client);
  void ask_for(UserId user, ClientId client);
  void receive(UserId user, ClientId client, const Result<Belongings>& belongings);
  void seat(UserId user, ClientId client, const Fetched& entities);
  void turn_away(UserId user, ClientId client, const Error& error);
  void announce(ClientId client, const std::vector<EntityId>& entities);

  Context context_;
  std::deque<Joined> joined_;
  std::set<ClientId> connected_;
  std::deque<ClientId> anonymous_;  ///< Yet to be announced.
  std::map<UserId, Newcomer> newcomers_;
  std::unordered_map<ClientId, UserId> users_;
  std::unordered_map<UserId, ClientId> players_;
  std::map<ClientId, Tick> leaving_;  ///< With the last tick before they left.
  std::map<UserId, Tick> unloaded_;   ///< In which tick, until that is durable.
  ScopedSubscription arrivals_, departures_;
};

}  // namespace tandem::fleet
