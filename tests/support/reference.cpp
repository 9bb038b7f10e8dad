#include "support/reference.hpp"

#include <algorithm>
#include <cmath>

namespace reference {
namespace {

template <class Map, class Key>
typename Map::mapped_type at(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : typename Map::mapped_type{};
}

// By all the rules but distance and the predicate.
Visibility visibility_of(const Rules& rules, ClientId viewer, EntityId id) {
  const Rules::Client& client = rules.clients.at(viewer);
  Visibility visibility = at(client.visibility, id);
  if (visibility != Visibility::by_rules) return visibility;
  for (const auto& [room, for_room] : at(rules.for_rooms, id)) {
    if (client.rooms.contains(room)) visibility = std::max(visibility, for_room);
  }
  if (visibility == Visibility::by_rules) visibility = at(rules.for_everyone, id);
  if (visibility != Visibility::by_rules) return visibility;
  const RoomId room = at(rules.placed, id);
  return !room || client.rooms.contains(room) ? Visibility::by_rules : Visibility::hidden;
}

bool is_visible(const Rules& rules, ClientId recipient, ClientId viewer, const Entity& entity, bool nearby) {
  for (const Entity* next = &entity; next != nullptr; next = next->parent()) {
    if (next->owner() == recipient || next->owner() == viewer) break;
    const Visibility visibility = visibility_of(rules, viewer, next->id());
    if (visibility == Visibility::hidden) return false;
    if (visibility == Visibility::by_rules && rules.predicate && !rules.predicate(viewer, *next)) return false;
  }
  return visibility_of(rules, viewer, entity.id()) == Visibility::shown || nearby ||
         rules.clients.at(viewer).everywhere;
}

}  // namespace

View picture_of(const EntityManager& mirror) {
  View view;
  for (const Entity& entity : mirror) {
    Picture& picture = view[entity.id()] = {entity.type(), entity.owner()};
    for (NamedValue& property : entity.properties()) picture.values[property.name] = std::move(property.value);
  }
  return view;
}

std::string describe(const Picture* picture) {
  if (picture == nullptr) return "nothing";
  std::string text = "'" + picture->type + "' of client " + std::to_string(picture->owner.value());
  for (const auto& [name, value] : picture->values) {
    text += " " + name + "#" +
            std::to_string(is_collection(value.kind()) ? value.byte_size() : Property::Hash()(value) % 1000);
  }
  return text;
}

View Rules::view_of(ClientId recipient, const EntityManager& world, Key<Vec3> position) const {
  const auto viewer_of = [&](const Entity& entity) {
    const ClientId spectated = clients.at(recipient).spectated;
    return clients.contains(spectated) && entity.owner() != recipient ? spectated : recipient;
  };
  std::map<EntityId, bool> seen;  // True if nearby.
  for (const Entity& entity : world) {
    float x = 0;
    for (const Entity* next = &entity; next != nullptr; next = next->parent()) x += next->get(position).x;
    const Client& client = clients.at(viewer_of(entity));
    const bool owns = entity.owner() == viewer_of(entity);
    const bool is_placed = entity.has(position) || entity.parent() != nullptr;
    const auto covers = [&](const auto& watch) { return std::abs(x - watch.second) < radius; };
    const bool nearby = owns || (is_placed && std::ranges::any_of(client.watches, covers));
    if (!owns && !is_visible(*this, recipient, viewer_of(entity), entity, nearby)) continue;
    for (const Entity* next = &entity; next != nullptr; next = next->parent()) seen[next->id()] |= nearby;
  }
  View view;
  for (const auto& [seen_id, nearby] : seen) {
    const Entity& entity = *world.find(seen_id);
    const Client& client = clients.at(viewer_of(entity));
    const bool owns = entity.owner() == viewer_of(entity);
    Picture& picture = view[entity.id()] = {entity.type(), entity.owner()};
    for (const auto& [name, value] : entity.properties()) {
      const PropertyInfo& info = *world.schema().find(name);
      const Audience audience = info.options.audience;
      const bool in_room = audience == Audience::room &&
                           client.rooms.contains(RoomId(entity.get(info.room).as<std::uint64_t>().value_or(0)));
      if (audience == Audience::everyone || audience == (owns ? Audience::owner : Audience::others) ||
          (audience == Audience::nearby && nearby) || in_room) {
        picture.values[name] = rounded(info, value);
      }
    }
  }
  return view;
}

void Timeline::record(View view) {
  for (const auto& [id, picture] : latest_) {
    if (!view.contains(id)) lives_[id].states.emplace_back();
  }
  for (const auto& [id, picture] : view) {
    auto& states = lives_[id].states;
    if (states.back() && at(states.back()->values, "life") != at(picture.values, "life")) states.emplace_back();
    if (states.back() != picture) states.emplace_back(picture);
  }
  latest_ = std::move(view);
}

std::string Timeline::follow(const View& mirror) {
  for (const auto& [id, picture] : mirror) lives_[id];
  for (auto& [id, life] : lives_) {
    const auto found = mirror.find(id);
    const Picture* shown = found != mirror.end() ? &found->second : nullptr;
    const auto matches = [&](const std::optional<Picture>& state) {
      return shown != nullptr ? state == *shown : !state;
    };
    const auto state =
        std::find_if(life.states.begin() + static_cast<std::ptrdiff_t>(life.shown), life.states.end(), matches);
    if (state == life.states.end()) {
      std::string text = "entity " + std::to_string(id.value()) + " is " + describe(shown) + ", which is none of:";
      for (std::size_t i = life.shown; i < life.states.size(); ++i)
        text += "\n  " + describe(life.states[i] ? &*life.states[i] : nullptr);
      return text;
    }
    life.shown = static_cast<std::size_t>(state - life.states.begin());
  }
  std::erase_if(lives_, [&](const auto& entry) {
    return !latest_.contains(entry.first) && entry.second.shown + 1 == entry.second.states.size();
  });
  return {};
}

}  // namespace reference
