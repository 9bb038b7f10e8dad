#include "stock/players.hpp"

#include <algorithm>

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

Result<void> Players::start() {
  if (!rules_.player) return {};
  if (store_ != nullptr) {
    guest_ = server_.entities().schema().add<bool>("tandem.guest", {.audience = Audience::server});
    played_ = server_.entities().schema().add<bool>("tandem.played", {.audience = Audience::server});
    store_->on_joined([this](ClientId client, const auto& returned) { join(client, returned); });
  } else {
    server_.on_connected([this](ClientId client) { join(client, {}); });
  }
  server_.on_disconnected([this](ClientId client, const Reason&) { leave(client); });
  if (Status limited = limit_speed(); !limited) return limited;
  return limit_sight();
}

void Players::destroy_guests() {
  if (!guest_) return;
  std::size_t count = 0;
  for (const Entity& entity : server_.entities()) {
    if (entity.get(guest_) && server_.entities().destroy(entity.id())) ++count;
  }
  if (count > 0) log(LogLevel::info, "destroyed " + std::to_string(count) + " entities of players who had no ticket");
}

Status Players::limit_speed() {
  Schema& schema = server_.entities().schema();
  const PropertyInfo* position = schema.find(rules_.position);
  if (position == nullptr || !position->options.owner_writes) return {};
  // Clients learn how to walk from the defaults of properties that no entity has.
  const auto announce = [&]<class T>(std::string_view name, const T& value) {
    schema.add<T>(name, {.default_value = value, .transient = true});
  };
  announce("tandem.position", position->name);
  if (rules_.axes != Axes::xyz) announce("tandem.ground", std::string(rules_.axes == Axes::xz ? "xz" : "xy"));
  if (rules_.speed_limit) {
    announce("tandem.max_speed", rules_.speed_limit->speed);
    server_.messages().check_writes(position->id, speed_check(server_, position->id, *rules_.speed_limit));
  } else if (rules_.radius) {
    log(LogLevel::warning, "a player can jump anywhere, and so see everything; set max_speed under [player]");
  }
  return schema.status();
}

Status Players::limit_sight() {
  if (!rules_.radius) return {};
  server_.entities().on_created([this](const Entity& entity) { show_if_always_visible(entity); });
  // So that a client sees nothing by distance until it has an entity, even before anyone's first watch().
  if (Status scoped = server_.interest().set_scope(Scope::watched); !scoped) return scoped;
  return server_.interest().set_position({rules_.position}, rules_.axes);
}

void Players::show_if_always_visible(const Entity& entity) {
  if (std::ranges::any_of(rules_.always_visible, [&](const std::string& type) { return entity.is_a(type); })) {
    server_.interest().set_visibility(entity.id(), Visibility::shown);
    return;
  }
  if (entity.has(rules_.position) || !unseen_types_.emplace(entity.type()).second) return;
  log(LogLevel::warning, "no client sees an entity of type \"" + std::string(entity.type()) +
                             "\" that has no position; to show it to all, add the type to interest.always_visible");
}

// If the players' type has changed, a user goes on with the entity that it has played.
Entity* Players::find_own(const std::vector<EntityId>& returned) {
  Entity* played = nullptr;
  for (const EntityId id : returned) {
    Entity* entity = server_.entities().find(id);
    if (entity == nullptr) continue;
    if (entity->type() == rules_.player->type) return entity;
    if (entity->get(played_)) played = entity;
  }
  return played;
}

// Gives the player an entity to own and to see from: the one that the store has returned, or a new one.
void Players::join(ClientId client, const std::vector<EntityId>& returned) {
  Entity* own = find_own(returned);
  const Result<Entity*> entity = own != nullptr ? own : spawn_();
  if (!entity) {
    server_.disconnect(client, {ReasonCode::limit_exceeded, entity.error().message});
    return;
  }
  (*entity)->set_owner(client);
  if (store_ != nullptr) (*entity)->set(is_kept_for(**entity, client) ? played_ : guest_, true);
  entities_[client] = (*entity)->id();
  if (rules_.radius) (void)server_.interest().watch(client, (*entity)->id(), *rules_.radius);  // It logs a failure.
}

void Players::leave(ClientId client) {
  const auto entry = entities_.extract(client);
  const Entity* entity = entry ? server_.entities().find(entry.mapped()) : nullptr;
  if (entity != nullptr && !is_kept_for(*entity, client)) server_.entities().destroy(entity->id());
}

bool Players::is_kept_for(const Entity& entity, ClientId client) const {
  const TypeInfo& type = *entity.schema().find_type(entity.type());
  return store_ != nullptr && server_.admission().find(client)->user && !type.transient && !type.shared;
}

}  // namespace tandem::dedicated
