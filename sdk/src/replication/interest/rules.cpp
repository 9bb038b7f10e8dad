// The calls of Interest. Each records a rule and marks the pairs of client and entity that it may affect.

#include "replication/interest/views.hpp"

namespace tandem::replication {

Status Views::require_idle() const {
  return asking_ ? logger_.fail(ErrorCode::invalid_state, "the predicate cannot change the rules of interest")
                 : Status();
}

Status Views::require_room(RoomId room) const {
  return room ? Status() : logger_.fail(ErrorCode::invalid_argument, "room 0 means no room; number rooms from 1");
}

Result<Views::Client*> Views::find(ClientId client) const {
  if (const Status idle = require_idle(); !idle) return idle.error();
  const auto found = by_id_.find(client);
  if (found != by_id_.end()) return found->second;
  return logger_.fail(ErrorCode::not_found, "client " + std::to_string(client.value()) + " is not connected");
}

Result<std::uint32_t> Views::slot_of(EntityId entity) const {
  if (const Status idle = require_idle(); !idle) return idle.error();
  if (const std::uint32_t slot = journal_.slot_of(entity); slot != none) return slot;
  return logger_.fail(ErrorCode::not_found,
                      "entity " + std::to_string(entity.value()) + " does not exist, or is local");
}

Result<Watches::Watch*> Views::find(WatchId watch) {
  if (const Status idle = require_idle(); !idle) return idle.error();
  if (Watches::Watch* found = watches_.find(watch)) return found;
  return logger_.fail(ErrorCode::not_found, "watch " + std::to_string(watch.value()) + " does not exist");
}

Views::Rules& Views::rules_for(std::uint32_t slot) {
  ruled_.insert(slot);
  return rules_[slot];
}

void Views::tidy(RoomId room) {
  const Room& found = rooms_[room];
  if (found.members.empty() && found.placed.empty() && found.shown.empty()) rooms_.erase(room);
}

Status Views::set_position(const std::vector<PropertyId>& properties, Axes axes) {
  if (const Status idle = require_idle(); !idle) return idle.error();
  const auto fits = [&](PropertyId id) {
    const PropertyInfo* info = entities_.schema().find(id);
    if (info == nullptr) return false;
    if (properties.size() == 1) return info->kind == Kind::vec2 || info->kind == Kind::vec3;
    return is_integer(info->kind) || info->kind == Kind::float32 || info->kind == Kind::float64;
  };
  if (properties.empty() || properties.size() > 3 || !std::ranges::all_of(properties, fits)) {
    return logger_.fail(ErrorCode::wrong_type,
                        "a position is one Vec2 or Vec3 property of the server's schema, or two or three numbers");
  }
  watches_.locate_by(properties, entities_.schema().find(properties[0])->kind, axes);
  start_all_afresh();
  return {};
}

void Views::begin_watching() {
  has_watched_ = true;
  if (usual_scope_ != Scope::automatic) return;
  set_scope(Scope::watched);
  if (!has_shown_everything_) return;
  logger_.write(LogLevel::error,
                "the game's first watch() came after a client had been sent the whole world; call "
                "interest().set_scope(Scope::watched) before clients join, so that a client with no watch sees nothing "
                "by distance");
}

Result<Watches::Watch*> Views::add_watch(ClientId client, float radius) {
  const Result<Client*> found = find(client);
  if (!found) return found.error();
  // Even if the watch fails, the game did not mean clients to see everything.
  begin_watching();
  (*found)->stale_ = true;
  if (!(radius >= 1e-6F && radius <= 1e15F)) {
    return logger_.fail(ErrorCode::invalid_argument,
                        "a watch's radius must lie between 1e-6 and 1e15, not " + std::to_string(radius));
  }
  if (!watches_.can_locate()) {
    const PropertyInfo* usual = entities_.schema().find("position");
    if (usual == nullptr || (usual->kind != Kind::vec2 && usual->kind != Kind::vec3)) {
      return logger_.fail(ErrorCode::invalid_state,
                          "the schema has no Vec2 or Vec3 named 'position'; call interest().set_position() first");
    }
    watches_.locate_by({usual->id}, usual->kind, Axes::xyz);
  }
  return (*found)->watches_.emplace_back(&watches_.add((*found)->number_, radius));
}

Result<WatchId> Views::watch(ClientId client, EntityId centre, float radius) {
  const Result<Watches::Watch*> watch = add_watch(client, radius);
  if (!watch) return watch.error();
  const Result<std::uint32_t> slot = slot_of(centre);
  if (!slot) {
    unwatch((*watch)->id);
    return slot.error();
  }
  (*watch)->follows = *slot;
  return (*watch)->id;
}

Result<WatchId> Views::watch(ClientId client, Vec3 centre, float radius) {
  const Result<Watches::Watch*> watch = add_watch(client, radius);
  if (!watch) return watch.error();
  move((*watch)->id, centre);
  return (*watch)->id;
}

Status Views::move(WatchId watch, Vec3 centre) {
  const Result<Watches::Watch*> found = find(watch);
  if (!found) return found.error();
  watches_.move(**found, {centre.x, centre.y, centre.z});
  return {};
}

Status Views::unwatch(WatchId watch) {
  const Result<Watches::Watch*> found = find(watch);
  if (!found) return found.error();
  Client& client = *clients_[(*found)->client];
  std::erase(client.watches_, *found);
  watches_.remove(**found);
  client.stale_ = true;
  return {};
}

Status Views::set_scope(ClientId client, Scope scope) {
  const Result<Client*> found = find(client);
  if (!found) return found.error();
  if (std::exchange((*found)->scope_, scope) != scope) (*found)->stale_ = scopes_changed_ = true;
  return {};
}

Status Views::set_scope(Scope scope) {
  if (Status idle = require_idle(); !idle) return idle;
  usual_scope_ = scope == Scope::automatic && has_watched_ ? Scope::watched : scope;
  scopes_changed_ = true;
  start_all_afresh();
  return {};
}

Status Views::join(ClientId client, RoomId room) {
  const Result<Client*> found = find(client);
  if (!found) return found.error();
  if (Status valid = require_room(room); !valid) return valid;
  Client& member = **found;
  if (member.is_in(room)) return {};
  member.rooms_.insert(std::ranges::lower_bound(member.rooms_, room), room);
  rooms_[room].members.push_back(member.number_);
  member.stale_ = true;
  return {};
}

Status Views::leave(ClientId client, RoomId room) {
  const Result<Client*> found = find(client);
  if (!found) return found.error();
  if (std::erase((*found)->rooms_, room) == 0) return {};
  std::erase(rooms_.at(room).members, (*found)->number_);
  tidy(room);
  (*found)->stale_ = true;
  return {};
}

void Views::set_room(std::uint32_t slot, RoomId room) {
  const RoomId old = std::exchange(rules_for(slot).room, room);
  if (old) {
    rooms_.at(old).placed.erase(slot);
    placed_.erase(slot);
    tidy(old);
  }
  if (room) {
    rooms_[room].placed.insert(slot);
    placed_.insert(slot);
  }
}

Status Views::place(EntityId entity, RoomId room) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  const RoomId old = rules_for(*slot).room;
  if (old == room) return {};
  if (old) {
    mark_members(old, *slot);
  } else if (journal_.alive().contains(*slot)) {
    mark_everyone(*slot);
  }
  set_room(*slot, room);
  marked_for_all_.push_back(*slot);
  return {};
}

Status Views::set_visibility(EntityId entity, ClientId client, Visibility visibility) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  const Result<Client*> found = find(client);
  if (!found) return found.error();
  SlotMap<bool>& shown = (*found)->shown_;
  if (visibility == Visibility::by_rules) {
    shown.erase(*slot);
    std::erase(rules_for(*slot).clients, client);
  } else {
    if (shown.find(*slot) == nullptr) rules_for(*slot).clients.push_back(client);
    shown[*slot] = visibility == Visibility::shown;
  }
  mark(**found, *slot);
  return {};
}

Status Views::set_visibility(EntityId entity, RoomId room, Visibility visibility) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  if (Status valid = require_room(room); !valid) return valid;
  auto& for_rooms = rules_for(*slot).for_rooms;
  std::erase_if(for_rooms, [&](const auto& rule) { return rule.first == room; });
  if (visibility != Visibility::by_rules) for_rooms.emplace_back(room, visibility == Visibility::shown);
  if (visibility == Visibility::shown) {
    rooms_[room].shown.insert(*slot);
  } else {
    rooms_[room].shown.erase(*slot);
    tidy(room);
  }
  mark_members(room, *slot);
  return {};
}

Status Views::set_visibility(EntityId entity, Visibility visibility) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  if (std::exchange(rules_for(*slot).for_everyone, visibility) == visibility) return {};
  if (visibility == Visibility::shown) {
    shown_to_all_.insert(*slot);
  } else {
    shown_to_all_.erase(*slot);
  }
  mark_everyone(*slot);
  return {};
}

void Views::mark_everyone(std::uint32_t slot) {
  for (const auto& client : clients_) {
    if (client) mark(*client, slot);
  }
}

void Views::set_predicate(Predicate predicate) {
  if (!require_idle()) return;
  predicate_ = std::move(predicate);
  start_all_afresh();
}

Status Views::recheck(ClientId client) {
  const Result<Client*> found = find(client);
  if (!found) return found.error();
  (*found)->stale_ = true;
  return {};
}

Status Views::recheck(EntityId entity) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  marked_for_all_.push_back(*slot);
  return {};
}

bool Views::sees(ClientId client, EntityId entity) const {
  const auto found = by_id_.find(client);
  const std::uint32_t slot = journal_.slot_of(entity);
  return found != by_id_.end() && journal_.alive().contains(slot) && found->second->viewer_->reach(slot) != 0;
}

bool Views::sees(ClientId client, EntityId entity, PropertyId property) const {
  const wire::Catalog& catalog = journal_.catalog();
  const bool is_known = entities_.schema().find(property) != nullptr && property.index < catalog.size().properties;
  return is_known && sees(client, entity) &&
         (by_id_.at(client)->viewer_->reach(journal_.slot_of(entity)) & catalog[property.index].audience) != 0;
}

}  // namespace tandem::replication
