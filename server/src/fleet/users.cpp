#include "fleet/users.hpp"

#include <tandem/ticket.hpp>

namespace tandem::fleet {

constexpr std::chrono::seconds login_timeout{30};

Users::Users(const Context& context)
    : context_(context),
      connections_(context.server->on_connected([this](ClientId client) { arrive(client); })),
      disconnections_(context.server->on_disconnected([this](ClientId client, const Reason&) { leave(client); })) {}

UserId Users::user_of(ClientId client) const {
  const auto found = users_.find(client);
  return found != users_.end() ? found->second : UserId();
}

// The newest connection wins, since the older is most often a crashed client whose session waits to be resumed.
void Users::arrive(ClientId client) {
  connected_.insert(client);
  // The game sets up the client's view in on_joined, so no state may be sent before then. Only finish_join() releases
  // this hold: on every other path the client is disconnected or redirected.
  context_.server->admission().hold(client);
  const UserId user = context_.server->admission().find(client)->user;
  if (!user) return anonymous_.push_back(client);
  const auto kick = [&](ClientId older) {
    if (!has_left(older)) context_.server->disconnect(older, {ReasonCode::kicked, "this user has connected again"});
  };
  if (const auto player = players_.find(user); player != players_.end()) kick(player->second);
  if (const auto login = logins_.find(user); login != logins_.end()) kick(login->second.client);
  logins_[user] = {client, Clock::now() + login_timeout};
}

void Users::leave(ClientId client) {
  connected_.erase(client);
  const auto login = logins_.find(context_.server->admission().find(client)->user);
  if (login != logins_.end() && login->second.client == client) logins_.erase(login);
  if (!users_.contains(client)) return;
  leaving_[client] = context_.server->current_tick();
  context_.saver.save_soon();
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
    if (!has_left(client)) finish_join(client, {});
  }

  std::erase_if(logins_, [&](const auto& entry) {
    const auto& [client, deadline, query_at] = entry.second;
    if (Clock::now() < deadline) return false;
    context_.server->disconnect(client, {ReasonCode::rejected, "saved games cannot be reached; try again later"});
    return true;
  });

  std::erase_if(unloaded_, [&](const auto& user) { return user.second <= context_.saver.durable_tick(); });
  if (logins_.empty() || context_.server->current_tick() == 0 || !context_.database_works()) return;
  for (auto& [user, login] : logins_) {
    if (!login.query_at || Clock::now() < *login.query_at || players_.contains(user) || unloaded_.contains(user))
      continue;
    login.query_at.reset();
    fetch_user(user, login.client);
  }
}

void Users::fetch_user(UserId user, ClientId client) {
  const auto query = [user, &lease = context_.lease](Database& database) {
    std::optional<std::string> home = home_of(database, user);
    if (!home) {
      database.execute("INSERT INTO tandem_users VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                       {store::sql_value(user), lease.zone()});
      home = home_of(database, user);
    }
    if (home != lease.zone())
      return UserData{find_zone(database, home.value_or("")).value_or(ZoneInfo{home.value_or("")})};
    // Publishes the new client count and drops the reservation in one transaction, so that the user is always counted.
    database.execute(database.dialect().begin_writing);
    lease.renew(database);
    release_place(database, user);
    database.execute("COMMIT");
    return UserData{{}, fetch_entities_of(database, user)};
  };
  context_.worker.query(query, [=, this](const Result<UserData>& answer) { receive(user, client, answer); });
}

void Users::receive(UserId user, ClientId client, const Result<UserData>& data) {
  const auto login = logins_.find(user);
  if (login == logins_.end() || login->second.client != client) return;
  if (!data && data.error().code != ErrorCode::malformed) {
    login->second.query_at = Clock::now() + store::Worker::heartbeat_interval;
    return;
  }
  logins_.erase(login);
  if (!data) return reject(user, client, data.error());
  if (data->other_zone) return send_to(client, *data->other_zone);
  load_user(user, client, data->entities);
}

void Users::load_user(UserId user, ClientId client, const Fetched& entities) {
  store::Records& records = context_.saver.records();
  std::vector<store::LoadedEntity> all_loaded;
  const auto decoded = store::attempt("", [&] {
    for (const auto& [id, record] : entities) all_loaded.push_back(records.prepare(id, record));
  });
  if (!decoded) return reject(user, client, decoded.error());

  users_[client] = user;
  players_[user] = client;
  context_.saver.tracker().mark_owned(client);  // Entities that it already owns were saved with no user.
  std::vector<EntityId> ids;
  {
    const Batch batch(context_.server->entities());
    for (store::LoadedEntity& loaded : all_loaded) {
      if (loaded.transient) continue;
      ids.push_back(loaded.id);
      records.restore(std::move(loaded)).set_owner(client);
    }
  }
  finish_join(client, ids);
}

void Users::reject(UserId user, ClientId client, const Error& error) {
  context_.log(LogLevel::error, "cannot load user " + std::to_string(user.value()) + ": " + error.message);
  context_.server->disconnect(client, {ReasonCode::rejected, "your saved game cannot be loaded; it is unchanged"});
}

void Users::finish_join(ClientId client, const std::vector<EntityId>& entities) {
  context_.server->admission().release(client);
  joined_(client, entities);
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
