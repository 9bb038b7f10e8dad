#include "replication/server/interest/rule_set.hpp"

namespace tandem::replication {

void RuleSet::add(ClientRules& client) {
  auto place = std::ranges::find(clients, nullptr);
  if (place == clients.end()) place = clients.emplace(place);
  *place = by_id[client.id] = &client;
  client.number = static_cast<std::uint32_t>(place - clients.begin());
  scopes_changed = true;
}

void RuleSet::spectate(ClientRules& spectator, ClientRules* player) {
  if (ClientRules* old = std::exchange(spectator.spectated, player)) {
    std::erase(old->spectators, &spectator);
    std::erase(spectators, &spectator);
  }
  if (player != nullptr) {
    player->spectators.push_back(&spectator);
    spectators.push_back(&spectator);
  }
  spectator.upset_view();
  scopes_changed = true;
}

void RuleSet::remove(ClientRules& client) {
  spectate(client, nullptr);
  while (!client.spectators.empty()) spectate(*client.spectators.back(), nullptr);
  while (!client.rooms.empty()) leave(client, client.rooms.back());
  for (Watches::Watch* watch : client.watches) watches.remove(*watch);
  client.shown.for_each_slot([&](std::uint32_t slot) { std::erase(entities.at(slot).clients, client.id); });
  by_id.erase(client.id);
  clients[client.number] = nullptr;
  scopes_changed = true;
}

void RuleSet::leave(ClientRules& client, RoomId room) {
  if (std::erase(client.rooms, room) == 0) return;
  std::erase(rooms.at(room).members, &client);
  forget_if_empty(room);
  client.upset_view();
}

void RuleSet::set_owner(std::uint32_t slot, ClientId owner) {
  if (owner) {
    owned.insert(slot);
    owners[slot] = owner;
  } else if (owned.erase(slot)) {
    owners.erase(slot);
  }
}

RuleSet::EntityRules& RuleSet::rules_for(std::uint32_t slot) {
  ruled.insert(slot);
  return entities[slot];
}

void RuleSet::set_room(std::uint32_t slot, RoomId room) {
  if (const RoomId old = std::exchange(rules_for(slot).room, room)) {
    rooms.at(old).placed.erase(slot);
    placed.erase(slot);
    forget_if_empty(old);
  }
  if (room) {
    rooms[room].placed.insert(slot);
    placed.insert(slot);
  }
}

void RuleSet::forget_entity(std::uint32_t slot) {
  set_room(slot, {});
  for (const ClientId client : entities.at(slot).clients) by_id.at(client)->shown.erase(slot);
  for (const auto& [room, shown] : entities.at(slot).for_rooms) {
    rooms[room].shown.erase(slot);
    forget_if_empty(room);
  }
  entities.erase(slot);
  ruled.erase(slot);
  shown_to_all.erase(slot);
}

void RuleSet::forget_if_empty(RoomId room) {
  const Room& found = rooms[room];
  if (found.members.empty() && found.placed.empty() && found.shown.empty()) rooms.erase(room);
}

std::span<ClientRules* const> RuleSet::members(RoomId room) const {
  const auto found = rooms.find(room);
  return found != rooms.end() ? found->second.members : std::span<ClientRules* const>();
}

void RuleSet::mark_members(RoomId room, std::uint32_t slot) {
  for (ClientRules* member : members(room)) mark(*member, slot);
}

void RuleSet::mark_everyone(std::uint32_t slot) {
  for (const auto& [id, client] : by_id) mark(*client, slot);
}

void RuleSet::mark_all_stale() {
  scopes_changed = true;
  for (const auto& [id, client] : by_id) client->stale = true;
}

}  // namespace tandem::replication
