#include "fleet/offline_users.hpp"

#include <algorithm>

#include "store/tables.hpp"

namespace tandem::fleet {
namespace {

using dedicated::OfflineEdit;
using dedicated::SavedEntity;
using dedicated::SavedUser;
using store::Failure;

std::string name_of_user(UserId user) { return "user " + std::to_string(user.value()); }

std::string require_home(Database& database, UserId user) {
  std::optional<std::string> home = home_of(database, user);
  if (!home) throw Failure(ErrorCode::not_found, "there is no " + name_of_user(user));
  return *std::move(home);
}

/// Converts each value to its property's type, and refuses those that a record cannot take.
void convert_for_saving(const Schema& schema, Row& values) {
  for (auto& [name, value] : values) {
    const PropertyInfo* info = schema.find(name);
    const auto refusal = [&name = name](const std::string& why) {
      return Failure(ErrorCode::invalid_argument, ("property '" + name + "' ").append(why));
    };
    if (info == nullptr) throw refusal("is not in the schema");
    if (info->options.transient) throw refusal("is transient, so it is never saved");
    if (schema.attachment() != nullptr && info->id == schema.attachment()->parent)
      throw refusal("attaches the entity, which can be checked only while it is in play");
    if (value.empty()) continue;
    Result<Property> converted = convert(value, *info, Conversion::from_data);
    if (!converted) throw refusal("cannot take this value: " + converted.error().message);
    value = *std::move(converted);
  }
}

std::string with_values(std::string_view bytes, const Row& values) {
  store::Record record = store::decode(bytes);
  for (const NamedValue& given : values) {
    std::erase_if(record.values, [&](const NamedValue& saved) { return saved.name == given.name; });
    record.values.push_back(given);  // Even an empty one, which keeps the type's default from coming back.
  }
  return store::encode(record);
}

/// Gives the entity's new record, or its last one.
std::string write_edit(Database& database, store::Lease& lease, const OfflineEdit& edit) {
  const store::SqlValue user = store::sql_value(edit.user);
  database.execute(database.dialect().begin_writing);
  lease.renew(database);  // Fails if another server has taken the zone, and keeps one from doing so until the commit.
  if (const std::string home = require_home(database, edit.user); home != lease.zone())
    throw Failure(ErrorCode::refused, name_of_user(edit.user) + " is in zone '" + home + "'; ask that zone's server");
  if (has_place(database, edit.user)) throw Failure(ErrorCode::refused, name_of_user(edit.user) + " is logging in");
  const Fetched found = fetch(database, "id = ?1 AND user_id = ?2", {store::sql_value(edit.entity), user});
  if (found.empty())
    throw Failure(ErrorCode::not_found, name_of_user(edit.user) + " has no " + store::label_of(edit.entity));

  std::string record = with_values(found.front().second, edit.properties);
  const store::StoredEntity row{.id = edit.entity, .zone = lease.zone(), .user = edit.user, .record = record};
  if (edit.destroy)
    store::delete_entities(database, lease.zone(), {&row.id, 1});
  else
    store::write_entities(database, lease.zone(), {&row, 1});
  store::delete_unused_parts(database);
  database.execute("COMMIT");
  return record;
}

SavedEntity as_saved(store::LoadedEntity loaded) {
  return {loaded.id, std::move(loaded.type), std::move(loaded.values)};
}

}  // namespace

void OfflineUsers::read(UserId user, OnUser done) {
  waiting_.push_back({user, [this, user, done = std::move(done)] { start_reading(user, done); }});
}

void OfflineUsers::edit(OfflineEdit edit, OnEdited done) {
  const UserId user = edit.user;
  waiting_.push_back({user, [this, edit = std::move(edit), done = std::move(done)] { start_editing(edit, done); }});
}

void OfflineUsers::poll() {
  for (std::size_t count = waiting_.size(); count > 0; --count) {
    Request request = std::move(waiting_.front());
    waiting_.pop_front();
    if (users_.is_unloading(request.user) && context_.database_works())
      waiting_.push_back(std::move(request));
    else
      request.start();
  }
}

void OfflineUsers::start_reading(UserId user, const OnUser& done) {
  if (const Status works = context_.database_works(); !works) return done(works.error());
  const auto query = [user](Database& database) {
    return Home{require_home(database, user), fetch_entities_of(database, user)};
  };
  context_.worker.query(query, [=, this](const Result<Home>& home) {
    done(home ? store::attempt("", [&] { return describe(user, *home); }) : home.error());
  });
}

SavedUser OfflineUsers::describe(UserId user, const Home& home) const {
  SavedUser described{.zone = home.zone, .online = users_.is_online(user), .client = users_.client_of(user)};
  if (described.client) {
    const std::vector<EntityId> owned = context_.saver.tracker().owned_by(described.client);
    for (const EntityId id : std::set(owned.begin(), owned.end())) {
      const Entity* entity = context_.server->entities().find(id);
      if (entity != nullptr) described.entities.push_back({id, entity->type(), entity->properties()});
    }
    return described;
  }
  for (const auto& [id, record] : home.entities) {
    store::LoadedEntity loaded = context_.saver.records().prepare(id, record);
    if (!loaded.transient) described.entities.push_back(as_saved(std::move(loaded)));
  }
  std::ranges::sort(described.entities, {}, &SavedEntity::id);
  return described;
}

void OfflineUsers::start_editing(OfflineEdit edit, const OnEdited& done) {
  const Result<void> allowed = store::attempt("", [&] {
    if (!edit.user) throw Failure(ErrorCode::not_found, "there is no user 0");  // Its rows are the world's.
    convert_for_saving(context_.server->entities().schema(), edit.properties);
    if (users_.is_online(edit.user)) throw Failure(ErrorCode::refused, name_of_user(edit.user) + " is online");
    if (const Status works = context_.database_works(); !works) throw Failure(works.error());
  });
  if (!allowed) return done(allowed.error());
  const auto receive = [this, id = edit.entity, done](const Result<std::string>& record) {
    if (!record) return done(record.error());
    done(store::attempt("the edit is saved, but ",
                        [&] { return as_saved(context_.saver.records().prepare(id, *record)); }));
  };
  context_.worker.query([edit = std::move(edit),
                         &lease = context_.lease](Database& database) { return write_edit(database, lease, edit); },
                        receive);
}

}  // namespace tandem::fleet
