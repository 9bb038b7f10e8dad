#include "replication/interest/views.hpp"

#include "base/recycle.hpp"
#include "base/scope_exit.hpp"

namespace tandem::replication {

Surroundings::Distance Views::Client::distance_to(std::uint32_t slot) const {
  constexpr float unknown = std::numeric_limits<float>::infinity();
  Distance closest{unknown, unknown};
  for (const Watches::Watch* watch : watches_) {
    if (watch->grid == nullptr) continue;
    const auto distance = static_cast<float>(std::sqrt(squared_distance(watch->centre, watch->grid->anchor(slot))));
    if (distance < closest.absolute) closest = {distance, distance / watch->radius};
  }
  return closest.absolute != unknown ? closest : Distance{};
}

void Views::add_client(ClientId id, Client& client, const Viewer& viewer) {
  auto place = std::find(clients_.begin(), clients_.end(), nullptr);
  if (place == clients_.end()) place = clients_.emplace(place);
  *place = &client;
  client.id_ = id;
  client.number_ = static_cast<std::uint32_t>(place - clients_.begin());
  client.viewer_ = &viewer;
  if (auto owned = unclaimed_.extract(id)) client.owned_ = std::move(owned.mapped());
  newest_client_ = id;
  scopes_changed_ = true;
  by_id_[id] = &client;
}

void Views::remove_client(ClientId id) {
  Client& client = *by_id_.at(id);
  while (!client.rooms_.empty()) leave(id, client.rooms_.back());
  for (Watches::Watch* watch : client.watches_) watches_.remove(*watch);
  client.shown_.for_each_slot([&](std::uint32_t slot) { std::erase(rules_.at(slot).clients, id); });
  by_id_.erase(id);
  clients_[client.number_] = nullptr;
  scopes_changed_ = true;
}

void Views::follow(const ChangeSet& changes) {
  if (std::exchange(scopes_changed_, false)) {
    everywhere_.clear();
    for (const auto& client : clients_) {
      if (client && sees_everywhere(*client)) everywhere_.push_back(client);
    }
    watching_ = by_id_.size() - everywhere_.size();
  }
  if (properties_followed_ != journal_.catalog().size().properties) follow_schema();
  const std::size_t entities = journal_.entity_count();
  if (mostly_placed_ ? placed_.size() < entities / 16 : placed_.size() > entities / 4 + 16) {
    mostly_placed_ = !mostly_placed_;
    for (Client* client : everywhere_) client->stale_ = true;
  }

  if (journal_.has_lifecycle_news())
    std::ranges::for_each(changes, [&](const Change& change) { follow_lifecycle(change); });
  if (!room_properties_.empty())
    std::ranges::for_each(changes, [&](const Change& change) { follow_named_rooms(change); });
  watches_.update(changes, bool(predicate_),
                  [this](std::uint32_t client, std::uint32_t slot) { mark(*clients_[client], slot); });
  for (const std::uint32_t slot : marked_for_all_) mark_possible_viewers(slot);
  recycle(marked_for_all_);
  if (watching_ != 0 || mostly_placed_) mark_news();
}

void Views::follow_schema() {
  const Schema& schema = entities_.schema();
  const std::size_t rooms_before = room_properties_.size();
  for (; properties_followed_ < journal_.catalog().size().properties; ++properties_followed_) {
    const PropertyInfo& info = schema.property(properties_followed_);
    if (info.options.audience == Audience::room && info.room_index == room_properties_.size())
      room_properties_.push_back(info.room);
  }
  if (room_properties_.size() != rooms_before)
    journal_.alive().for_each([&](std::uint32_t slot) { read_named_rooms(slot); });
  if (audiences_ != journal_.catalog().audiences()) start_all_afresh();
  audiences_ = journal_.catalog().audiences();
}

void Views::follow_lifecycle(const Change& change) {
  // Otherwise an open view takes in a spawn by itself, and so does a watch.
  if (change.created() && !everywhere_.empty() && (mostly_placed_ || predicate_))
    marked_for_all_.push_back(change.slot());
  if (!change.created() && !change.owner_changed() && !change.destroyed()) return;
  const auto note = [&](ClientId owner, bool owns) {
    const auto client = by_id_.find(owner);
    if (client == by_id_.end() && owner <= newest_client_) return;
    if (client != by_id_.end()) mark(*client->second, change.slot());
    SlotSet& owned = client != by_id_.end() ? client->second->owned_ : unclaimed_[owner];
    if (owns) {
      owned[change.slot()];
    } else {
      owned.erase(change.slot());
    }
  };
  if (change.old_owner()) note(change.old_owner(), false);
  if (change.entity().owner()) note(change.entity().owner(), !change.destroyed());
}

void Views::follow_named_rooms(const Change& change) {
  const auto touched = [&](PropertyId id) { return change.touched(id); };
  if (journal_.alive().contains(change.slot()) && std::ranges::any_of(room_properties_, touched))
    read_named_rooms(change.slot());
}

void Views::read_named_rooms(std::uint32_t slot) {
  const Entity& entity = journal_.entity(slot);
  for (std::size_t index = 0; index < room_properties_.size(); ++index) {
    const RoomId room(entity.get(room_properties_[index]).as<std::uint64_t>().value_or(0));
    if (!room && !ruled_.contains(slot)) continue;
    std::vector<RoomId>& named = rules_for(slot).named;
    named.resize(room_properties_.size());
    if (named[index] == room) continue;
    mark_members(std::exchange(named[index], room), slot);
    mark_members(room, slot);
  }
}

template <class Visit>
void Views::for_members(RoomId room, Visit visit) const {
  const auto found = rooms_.find(room);
  if (found == rooms_.end()) return;
  for (const std::uint32_t member : found->second.members) visit(*clients_[member]);
}

void Views::mark_members(RoomId room, std::uint32_t slot) {
  for_members(room, [&](Client& member) { mark(member, slot); });
}

// Those whose sight of it rests on the last rule of Interest. Others are marked by whatever concerns them.
void Views::mark_possible_viewers(std::uint32_t slot) {
  watches_.for_clients_covering(slot, [&](std::uint32_t client) { mark(*clients_[client], slot); });
  if (mostly_placed_ && placed_.contains(slot)) return mark_members(rules_.at(slot).room, slot);
  for (Client* client : everywhere_) mark(*client, slot);
}

template <class Visit>
void Views::for_possible_viewers(std::uint32_t slot, const std::vector<Client*>& everywhere, Visit visit) const {
  if (shown_to_all_.contains(slot)) {
    for (const auto& [id, client] : by_id_) visit(*client);
    return;
  }
  if (const ClientId owner = journal_.entity(slot).owner(); owner && by_id_.contains(owner)) visit(*by_id_.at(owner));
  if (ruled_.contains(slot)) {
    const Rules& rules = rules_.at(slot);
    for (const ClientId client : rules.clients) visit(*by_id_.at(client));
    for (const auto& [room, shown] : rules.for_rooms) for_members(room, visit);
    if (rules.room) return for_members(rules.room, visit);
  }
  watches_.for_clients_covering(slot, [&](std::uint32_t client) { visit(*clients_[client]); });
  for (Client* client : everywhere) visit(*client);
}

// Spares each view that is not open a search of all that it holds.
void Views::mark_news() {
  const std::vector<Client*> nobody;
  for (const auto* tracks : {&journal_.opened(), &journal_.destroyed()}) {
    for (const std::uint32_t track : *tracks) {
      const std::uint32_t slot = journal_.track(track).slot;
      for_possible_viewers(slot, mostly_placed_ ? everywhere_ : nobody, [&](Client& client) {
        if (!is_open(client)) mark(client, slot, Marks::Reason::news);
      });
    }
  }
}

void Views::add_possible_viewers(std::uint32_t slot, std::vector<ClientId>& clients) const {
  for_possible_viewers(slot, everywhere_, [&](const Client& client) { clients.push_back(client.id_); });
}

void Views::add_members(RoomId room, std::vector<ClientId>& clients) const {
  for_members(room, [&](const Client& member) { clients.push_back(member.id_); });
}

bool Views::has_news() const {
  const auto is_marked = [](const auto& client) {
    return client && client->has_looked_ && (client->stale_ || !client->marked_.empty());
  };
  return !marked_for_all_.empty() || watches_.has_moved() || std::ranges::any_of(clients_, is_marked);
}

void Views::start_all_afresh() {
  for (const auto& [id, client] : by_id_) client->stale_ = true;
}

// Lists whatever the client might see otherwise than its kind of view assumes.
void Views::sight_all_of(const Client& client) {
  const auto list = [&](std::uint32_t slot) { update_.sightings.push_back({slot}); };
  if (is_open(client)) {
    (predicate_ ? journal_.alive() : ruled_).for_each(list);
  } else {
    if (sees_everywhere(client)) journal_.alive().for_each_except(placed_, list);
    shown_to_all_.for_each(list);
    client.shown_.for_each_slot(list);
    for (const RoomId id : client.rooms_) {
      const Room& room = rooms_.at(id);
      std::ranges::for_each(room.shown, list);
      if (sees_everywhere(client)) std::ranges::for_each(room.placed, list);
    }
  }
  client.owned_.for_each_slot(list);
  for (const Watches::Watch* watch : client.watches_) {
    watch->grid->for_slots_around(*watch, [&](std::uint32_t slot, const Point& anchor) {
      if (watch->covers(anchor)) list(slot);
    });
  }
}

const ViewUpdate& Views::look(Client& client) {
  ViewUpdate& update = update_;
  update.open = is_open(client);
  update.replaces = std::exchange(client.stale_, false);
  update.sightings.clear();
  update.news.clear();
  if (client.marked_.empty() && !update.replaces) return update;
  marks_.take(client.marked_, [&](std::uint32_t slot, Marks::Reason reason) {
    if (!update.open) update.news.push_back(slot);
    if (reason == Marks::Reason::sight) update.sightings.push_back({slot});
  });
  if (update.replaces) {
    client.has_looked_ = true;
    has_shown_everything_ |= scope_of(client) == Scope::automatic;
    sight_all_of(client);
  }
  std::erase_if(update.sightings, [&](const auto& sighting) { return !journal_.alive().contains(sighting.slot); });
  for (const ViewUpdate::Sighting& sighting : update.sightings) journal_.warm_slot(sighting.slot);
  for (const ViewUpdate::Sighting& sighting : update.sightings) journal_.warm_entity(sighting.slot);
  for (ViewUpdate::Sighting& sighting : update.sightings) sighting.reach = reach_of(client, sighting.slot);
  return update;
}

Visibility Views::overridden(const Client& client, const Rules& rules, std::uint32_t slot) {
  if (const bool* shown = client.shown_.find(slot)) return *shown ? Visibility::shown : Visibility::hidden;
  Visibility visibility = rules.for_everyone;
  for (const auto& [room, shown] : rules.for_rooms) {
    if (!client.is_in(room)) continue;
    if (!shown) return Visibility::hidden;
    visibility = Visibility::shown;
  }
  return visibility;
}

bool Views::passes_predicate(const Client& client, std::uint32_t slot) const {
  if (journal_.is_destroyed(slot)) return client.viewer_->reach(slot) != 0;
  asking_ = true;
  const detail::ScopeExit done([&] { asking_ = false; });
  try {
    return predicate_(client.id_, journal_.entity(slot));
  } catch (...) {
    // Letting it through would leave the later clients a tick behind.
    logger_.write(LogLevel::error, "the interest predicate threw, which counts as false");
    return false;
  }
}

Reach Views::reach_of(const Client& client, std::uint32_t slot) const {
  const Entity& entity = journal_.entity(slot);
  const Rules* rules = ruled_.contains(slot) ? &rules_.at(slot) : nullptr;
  const bool owns = entity.owner() == client.id_;
  const bool nearby =
      owns || std::ranges::any_of(client.watches_, [&](const auto* watch) { return Watches::covers(*watch, slot); });
  const Visibility visibility =
      owns ? Visibility::shown : (rules != nullptr ? overridden(client, *rules, slot) : Visibility::by_rules);
  if (visibility == Visibility::hidden) return 0;
  if (visibility == Visibility::by_rules) {
    if (!nearby && !sees_everywhere(client)) return 0;
    if (rules != nullptr && rules->room && !client.is_in(rules->room)) return 0;
    if (predicate_ && !passes_predicate(client, slot)) return 0;
  }
  Reach reach = reach::everyone | (owns ? reach::owner : reach::others) | (nearby ? reach::nearby : 0);
  for (unsigned index = 0; rules != nullptr && index < rules->named.size(); ++index) {
    if (client.is_in(rules->named[index])) reach |= reach::room(index);
  }
  // Audiences that no property has would only keep the client from sharing bytes with others.
  return (reach & audiences_) | (reach::onlooker & ~audiences_);
}

void Views::forget_destroyed(const ChangeSet& changes) {
  marks_.clear();
  watches_.forget_destroyed();
  for (std::size_t i = 0; journal_.has_lifecycle_news() && !ruled_.empty() && i < changes.size(); ++i) {
    const std::uint32_t slot = changes[i].slot();
    if (!changes[i].destroyed() || !ruled_.contains(slot)) continue;
    set_room(slot, {});
    const Rules& rules = rules_.at(slot);
    for (const ClientId client : rules.clients) by_id_.at(client)->shown_.erase(slot);
    for (const auto& [room, shown] : rules.for_rooms) {
      rooms_[room].shown.erase(slot);
      tidy(room);
    }
    rules_.erase(slot);
    ruled_.erase(slot);
    shown_to_all_.erase(slot);
  }
}

}  // namespace tandem::replication
