#include "replication/server/interest/interest_calls.hpp"

#include "base/describe.hpp"
#include "replication/server/interest/sight.hpp"

namespace tandem::replication {

Status InterestCalls::require_idle() const {
  return rules_.is_locked ? logger_.fail(ErrorCode::invalid_state, "the predicate cannot change the rules of interest")
                          : Status();
}

Status InterestCalls::require_room(RoomId room) const {
  return room ? Status() : logger_.fail(ErrorCode::invalid_argument, "room 0 means no room; number rooms from 1");
}

Result<ClientRules*> InterestCalls::find(ClientId client) const {
  if (const Status idle = require_idle(); !idle) return idle.error();
  const auto found = rules_.by_id.find(client);
  if (found != rules_.by_id.end()) return found->second;
  return logger_.fail(ErrorCode::not_found, detail::describe(client) + " is not connected");
}

Result<std::uint32_t> InterestCalls::slot_of(EntityId entity) const {
  if (const Status idle = require_idle(); !idle) return idle.error();
  if (const std::uint32_t slot = history_.slot_of(entity); slot != none) return slot;
  return logger_.fail(ErrorCode::not_found, detail::describe(entity) + " does not exist, or is local");
}

Result<Watches::Watch*> InterestCalls::find(WatchId watch) {
  if (const Status idle = require_idle(); !idle) return idle.error();
  if (Watches::Watch* found = rules_.watches.find(watch)) return found;
  return logger_.fail(ErrorCode::not_found, "watch " + std::to_string(watch.value()) + " does not exist");
}

Status InterestCalls::set_position(const std::vector<PropertyId>& properties, Axes axes) {
  if (const Status idle = require_idle(); !idle) return idle.error();
  const auto fits = [&](PropertyId id) {
    const PropertyInfo* info = entities_.schema().find(id);
    if (info == nullptr) return false;
    if (properties.size() == 1) return is_position(info->kind);
    return is_integer(info->kind) || info->kind == Kind::float32 || info->kind == Kind::float64;
  };
  if (properties.empty() || properties.size() > 3 || !std::ranges::all_of(properties, fits)) {
    return logger_.fail(ErrorCode::wrong_type,
                        "a position is one Vec2, Vec3 or DVec3 of the server's schema, or two or three numbers");
  }
  rules_.watches.locate_by(properties, entities_.schema().find(properties[0])->kind, axes);
  rules_.mark_all_stale();
  return {};
}

void InterestCalls::begin_watching() {
  has_watched_ = true;
  if (rules_.usual_scope != Scope::automatic) return;
  set_scope(Scope::watched);
  if (!rules_.has_shown_everything) return;
  logger_.write(LogLevel::error,
                "the game's first watch() came after a client had been sent the whole world; call "
                "interest().set_scope(Scope::watched) before clients join, so that a client with no watch sees nothing "
                "by distance");
}

Result<Watches::Watch*> InterestCalls::add_watch(ClientId client, float radius) {
  const Result<ClientRules*> found = find(client);
  if (!found) return found.error();
  // Even if the watch fails, the game did not mean clients to see everything.
  begin_watching();
  if (!(radius >= 1e-6F && radius <= 1e15F)) {
    return logger_.fail(ErrorCode::invalid_argument,
                        "a watch's radius must lie between 1e-6 and 1e15, not " + std::to_string(radius));
  }
  if (!rules_.watches.can_locate()) {
    const PropertyInfo* usual = entities_.schema().find("position");
    if (usual == nullptr || !is_position(usual->kind)) {
      return logger_.fail(
          ErrorCode::invalid_state,
          "the schema has no Vec2, Vec3 or DVec3 named 'position'; call interest().set_position() first");
    }
    rules_.watches.locate_by({usual->id}, usual->kind, Axes::xyz);
  }
  return (*found)->watches.emplace_back(&rules_.watches.add((*found)->number, radius));
}

Result<WatchId> InterestCalls::watch(ClientId client, EntityId centre, float radius) {
  const Result<Watches::Watch*> watch = add_watch(client, radius);
  if (!watch) return watch.error();
  const Result<std::uint32_t> slot = slot_of(centre);
  if (!slot) {
    unwatch((*watch)->id);
    return slot.error();
  }
  rules_.watches.follow(**watch, *slot);
  return (*watch)->id;
}

Result<WatchId> InterestCalls::watch_point(ClientId client, const DVec3& centre, float radius) {
  const Result<Watches::Watch*> watch = add_watch(client, radius);
  if (!watch) return watch.error();
  move((*watch)->id, centre);
  return (*watch)->id;
}

Status InterestCalls::move_to_point(WatchId watch, const DVec3& centre) {
  const Result<Watches::Watch*> found = find(watch);
  if (!found) return found.error();
  rules_.watches.move(**found, {centre.x, centre.y, centre.z});
  return {};
}

Status InterestCalls::unwatch(WatchId watch) {
  const Result<Watches::Watch*> found = find(watch);
  if (!found) return found.error();
  ClientRules& client = *rules_.clients[(*found)->client];
  std::erase(client.watches, *found);
  if (client.watches.size() < Watches::few) {
    client.upset_view();
  } else {
    Watches::for_covered(**found, [&](std::uint32_t slot) { rules_.mark(client, slot); });
  }
  rules_.watches.remove(**found);
  return {};
}

Status InterestCalls::set_scope(ClientId client, Scope scope) {
  const Result<ClientRules*> found = find(client);
  if (!found) return found.error();
  if (std::exchange((*found)->scope, scope) == scope) return {};
  (*found)->upset_view();
  rules_.scopes_changed = true;
  return {};
}

Status InterestCalls::set_scope(Scope scope) {
  if (Status idle = require_idle(); !idle) return idle;
  rules_.usual_scope = scope == Scope::automatic && has_watched_ ? Scope::watched : scope;
  rules_.mark_all_stale();
  return {};
}

Status InterestCalls::spectate(ClientId spectator, ClientId player) {
  const Result<ClientRules*> found = find(spectator);
  if (!found) return found.error();
  const Result<ClientRules*> target = player ? find(player) : nullptr;
  if (!target) return target.error();
  if (player && (player == spectator || (*target)->spectated != nullptr || !(*found)->spectators.empty()))
    return logger_.fail(ErrorCode::invalid_argument, "a spectator cannot itself be spectated");
  rules_.spectate(**found, *target);
  return {};
}

Status InterestCalls::join(ClientId client, RoomId room) {
  const Result<ClientRules*> found = find(client);
  if (!found) return found.error();
  if (Status valid = require_room(room); !valid) return valid;
  ClientRules& member = **found;
  if (member.is_in(room)) return {};
  member.rooms.insert(std::ranges::lower_bound(member.rooms, room), room);
  rules_.rooms[room].members.push_back(&member);
  member.stale = true;
  return {};
}

Status InterestCalls::leave(ClientId client, RoomId room) {
  const Result<ClientRules*> found = find(client);
  if (!found) return found.error();
  rules_.leave(**found, room);
  return {};
}

Status InterestCalls::place(EntityId entity, RoomId room) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  const RoomId old = rules_.rules_for(*slot).room;
  if (old == room) return {};
  if (old) {
    rules_.mark_members(old, *slot);
  } else if (history_.alive().contains(*slot)) {
    rules_.mark_everyone(*slot);
  }
  rules_.hierarchy.for_riders_of(*slot, [&](std::uint32_t rider) { rules_.mark_everyone(rider); });
  rules_.set_room(*slot, room);
  rules_.marked_for_all.push_back(*slot);
  return {};
}

Status InterestCalls::set_visibility(EntityId entity, ClientId client, Visibility visibility) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  const Result<ClientRules*> found = find(client);
  if (!found) return found.error();
  SlotMap<bool>& shown = (*found)->shown;
  if (visibility == Visibility::by_rules) {
    shown.erase(*slot);
    std::erase(rules_.rules_for(*slot).clients, client);
  } else {
    if (shown.find(*slot) == nullptr) rules_.rules_for(*slot).clients.push_back(client);
    shown[*slot] = visibility == Visibility::shown;
  }
  rules_.hierarchy.for_it_and_its_riders(*slot, [&](std::uint32_t each) { rules_.mark(**found, each); });
  return {};
}

Status InterestCalls::set_visibility(EntityId entity, RoomId room, Visibility visibility) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  if (Status valid = require_room(room); !valid) return valid;
  auto& for_rooms = rules_.rules_for(*slot).for_rooms;
  std::erase_if(for_rooms, [&](const auto& rule) { return rule.first == room; });
  if (visibility != Visibility::by_rules) for_rooms.emplace_back(room, visibility == Visibility::shown);
  if (visibility == Visibility::shown) {
    rules_.rooms[room].shown.insert(*slot);
  } else {
    rules_.rooms[room].shown.erase(*slot);
    rules_.forget_if_empty(room);
  }
  rules_.hierarchy.for_it_and_its_riders(*slot, [&](std::uint32_t each) { rules_.mark_members(room, each); });
  return {};
}

Status InterestCalls::set_visibility(EntityId entity, Visibility visibility) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  if (std::exchange(rules_.rules_for(*slot).for_everyone, visibility) == visibility) return {};
  if (visibility == Visibility::shown) {
    rules_.shown_to_all.insert(*slot);
  } else {
    rules_.shown_to_all.erase(*slot);
  }
  rules_.hierarchy.for_it_and_its_riders(*slot, [&](std::uint32_t each) { rules_.mark_everyone(each); });
  return {};
}

Subscription InterestCalls::set_predicate(Predicate predicate) {
  if (!require_idle()) return {};
  rules_.mark_all_stale();
  return rules_.predicate.set(std::move(predicate));
}

Status InterestCalls::recheck(ClientId client) {
  const Result<ClientRules*> found = find(client);
  if (!found) return found.error();
  (*found)->stale = true;
  return {};
}

Status InterestCalls::recheck(EntityId entity) {
  const Result<std::uint32_t> slot = slot_of(entity);
  if (!slot) return slot.error();
  rules_.marked_for_all.push_back(*slot);
  // A rider with rules of its own may be shown to clients that are nowhere near it.
  rules_.hierarchy.for_riders_of(*slot, [&](std::uint32_t rider) {
    rules_.ruled.contains(rider) ? rules_.mark_everyone(rider) : rules_.marked_for_all.push_back(rider);
  });
  return {};
}

bool InterestCalls::sees(ClientId client, EntityId entity) const {
  const auto found = rules_.by_id.find(client);
  const std::uint32_t slot = history_.slot_of(entity);
  return found != rules_.by_id.end() && history_.alive().contains(slot) &&
         settled_audience_mask(rules_, *found->second, slot) != 0;
}

bool InterestCalls::sees(ClientId client, EntityId entity, PropertyId property) const {
  const wire::Catalog& catalog = history_.catalog();
  const bool is_known = entities_.schema().find(property) != nullptr && property.index < catalog.size().properties;
  return is_known && sees(client, entity) &&
         (settled_audience_mask(rules_, *rules_.by_id.at(client), history_.slot_of(entity)) &
          catalog[property.index].audience) != 0;
}

}  // namespace tandem::replication
