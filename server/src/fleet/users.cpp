#include "fleet/users.hpp"

#include <tandem/ticket.hpp>

namespace tandem::fleet {

constexpr std::chrono::seconds longest_wait{30};

Users::Users(const Context& context)
    : context_(context),
      arrivals_(context.server->on_connected([this](ClientId client) { arrive(client); })),
      departures_(context.server->on_disconnected([this](ClientId client, const Reason&) { leave(client); })) {}

UserId Users::user_of(ClientId client) const {
  const auto found = users_.find(client);
  return found != users_.end() ? found->second : UserId();
}

// The newest connection wins, since the older is most often a crashed client whose session waits to be resumed.
void Users::arrive(ClientId client) {
  connected_.insert(client);
  // The game sets up its view in on_joined, and until then it would see everything. Only announce()
  // releases this hold: on every other path the client is disconnected or redirected, and must be sent no state.
  context_.server->admission().hold(client);
  const UserId user = context_.server->admission().find(client)->user;
  if (!user) return anonymous_.push_back(client);
  const auto dismiss = [&](ClientId older) {
    if (!has_left(older)) context_.server->disconnect(older, {ReasonCode::kicked, "this user has connected again"});
  };
  if (const auto player = players_.find(user); player != players_.end()) dismiss(player->second);
  if (const auto newcomer = newcomers_.find(user); newcomer != newcomers_.end()) dismiss(newcomer->second.client);
  newcomers_[user] = {client, Clock::now() + longest_wait};
}

void Users::leave(ClientId client) {
  connected_.erase(client);
  const auto newcomer = newcomers_.find(context_.server->admission().find(client)->user);
  if (newcomer != newcomers_.end() && newcomer->second.client == client) newcomers_.erase(newcomer);
  if (!users_.contains(client)) return;
  leaving_[client] = context_.server->current_tick();
  context_.saver.hurry();
}

void Users::add_departures(std::vector<store::Departure>& departures) {
  std::erase_if(leaving_, [&](const auto& leaver) {
    if (leaver.second == context_.server->current_tick()) return false;
    departures.push_back(depart(leaver.first));
    return true;
  });
}

store::Departure Users::depart(ClientId client) {
  const UserId user = users_.extract(client).mapped();
  players_.erase(user);
  unloaded_[user] = context_.server->current_tick() + 1;
  return {context_.saver.tracker().owned_by(client), user};
}

void Users::poll() {
  while (!anonymous_.empty()) {
    const ClientId client = anonymous_.front();
    anonymous_.pop_front();
    if (!has_left(client)) announce(client, {});
  }

  std::erase_if(newcomers_, [&](const auto& entry) {
    const auto& [client, deadline, ask_at] = entry.second;
    if (Clock::now() < deadline) return false;
    context_.server->disconnect(client, {ReasonCode::rejected, "saved games cannot be reached; try again later"});
    return true;
  });

  std::erase_if(unloaded_, [&](const auto& user) { return user.second <= context_.saver.durable_tick(); });
  if (newcomers_.empty() || context_.server->current_tick() == 0 || !context_.database_works()) return;
  for (auto& [user, newcomer] : newcomers_) {
    if (!newcomer.ask_at || Clock::now() < *newcomer.ask_at || players_.contains(user) || unloaded_.contains(user))
      continue;
    newcomer.ask_at.reset();
    ask_for(user, newcomer.client);
  }
}

void Users::ask_for(UserId user, ClientId client) {
  const auto query = [user, &lease = context_.lease](Database& database) {
    std::optional<std::string> home = home_of(database, user);
    if (!home) {
      database.execute("INSERT INTO tandem_users VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                       {store::cell_of(user), lease.zone()});
      home = home_of(database, user);
    }
    if (home != lease.zone())
      return Belongings{find_zone(database, home.value_or("")).value_or(ZoneInfo{home.value_or("")})};
    // The zone's count of clients takes over from the seat.
    database.execute(database.dialect().begin_writing);
    lease.renew(database);
    release_seat(database, user);
    database.execute("COMMIT");
    return Belongings{{}, fetch(database, "user_id = ?1 AND user_id <> 0 ORDER BY id", {store::cell_of(user)})};
  };
  context_.worker.ask(query, [=, this](const Result<Belongings>& answer) { receive(user, client, answer); });
}

void Users::receive(UserId user, ClientId client, const Result<Belongings>& belongings) {
  const auto newcomer = newcomers_.find(user);
  if (newcomer == newcomers_.end() || newcomer->second.client != client) return;
  if (!belongings && belongings.error().code != ErrorCode::malformed) {
    newcomer->second.ask_at = Clock::now() + store::Worker::pulse_interval;
    return;
  }
  newcomers_.erase(newcomer);
  if (!belongings) return turn_away(user, client, belongings.error());
  if (belongings->other_home) return send_to(client, *belongings->other_home);
  seat(user, client, belongings->entities);
}

void Users::seat(UserId user, ClientId client, const Fetched& entities) {
  store::Records& records = context_.saver.records();
  std::vector<store::Revival> revivals;
  const auto fitted = store::attempt("", [&] {
    for (const auto& [id, record] : entities) revivals.push_back(records.fit(id, record));
  });
  if (!fitted) return turn_away(user, client, fitted.error());

  users_[client] = user;
  players_[user] = client;
  context_.saver.tracker().mark_owned(client);  // What it was given before now was saved as nobody's.
  std::vector<EntityId> ids;
  {
    const Batch batch(context_.server->entities());
    for (store::Revival& revival : revivals) {
      if (revival.transient) continue;
      ids.push_back(revival.id);
      records.restore(std::move(revival)).set_owner(client);
    }
  }
  announce(client, ids);
}

void Users::turn_away(UserId user, ClientId client, const Error& error) {
  context_.log(LogLevel::error, "cannot load user " + std::to_string(user.value()) + ": " + error.message);
  context_.server->disconnect(client, {ReasonCode::rejected, "your saved game cannot be loaded; it is unchanged"});
}

void Users::announce(ClientId client, const std::vector<EntityId>& entities) {
  context_.server->admission().release(client);
  const std::size_t count = joined_.size();  // A callback may add another.
  for (std::size_t i = 0; i < count; ++i) joined_[i](client, entities);
}

void Users::send_to(ClientId client, const ZoneInfo& zone) {
  if (has_left(client)) return;
  const Applicant& who = *context_.server->admission().find(client);
  if (zone.up && context_.options.signing_key) {
    const auto ticket = mint_ticket(*context_.options.signing_key, {who.user, zone.key, who.data});
    if (ticket && context_.server->redirect(client, zone.address, *ticket)) return;
  }
  const std::string state = zone.up ? "'; connect there" : "', which is down";
  context_.server->disconnect(client, {ReasonCode::rejected, "your game is in zone '" + zone.name + state});
}

}  // namespace tandem::fleet
