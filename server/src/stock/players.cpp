#include "stock/players.hpp"

#include <algorithm>

namespace tandem::dedicated {

Result<void> Players::start() {
  if (!rules_.player) return {};
  if (store_ != nullptr)
    store_->on_joined([this](ClientId client, const auto& returned) { join(client, returned); });
  else
    server_.on_connected([this](ClientId client) { join(client, {}); });
  server_.on_disconnected([this](ClientId client, const Reason&) { leave(client); });
  if (!rules_.radius) return {};
  // So that a client sees nothing by distance until it has an entity, even before anyone's first watch().
  if (Status scoped = server_.interest().set_scope(Scope::watched); !scoped) return scoped;
  return server_.interest().set_position({rules_.position}, rules_.axes);
}

// Gives the player an entity to own and to see from: the one that the store has returned, or a new one.
void Players::join(ClientId client, const std::vector<EntityId>& returned) {
  const auto is_player = [&](EntityId id) {
    const Entity* entity = server_.entities().find(id);
    return entity != nullptr && entity->type() == rules_.player->type;
  };
  const auto found = std::ranges::find_if(returned, is_player);
  const Result<Entity*> entity = found != returned.end() ? server_.entities().find(*found) : spawn_();
  if (!entity) {
    server_.disconnect(client, {ReasonCode::limit_exceeded, entity.error().message});
    return;
  }
  (*entity)->set_owner(client);
  entities_[client] = (*entity)->id();
  if (rules_.radius) (void)server_.interest().watch(client, (*entity)->id(), *rules_.radius);  // It logs a failure.
}

void Players::leave(ClientId client) {
  const auto entry = entities_.extract(client);
  const Entity* entity = entry ? server_.entities().find(entry.mapped()) : nullptr;
  if (entity == nullptr) return;
  const bool store_keeps_it = store_ != nullptr && server_.admission().find(client)->user &&
                              !entity->schema().find_type(entity->type())->transient;
  if (!store_keeps_it) server_.entities().destroy(entity->id());
}

}  // namespace tandem::dedicated
