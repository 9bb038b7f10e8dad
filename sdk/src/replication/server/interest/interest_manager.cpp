#include "replication/server/interest/interest_manager.hpp"

#include "base/recycle.hpp"
#include "base/scope_exit.hpp"
#include "replication/server/prefetch.hpp"

namespace tandem::replication {

namespace {

// The rules of Interest that come before distance, rooms and the predicate.
Visibility overridden(const ClientRules& client, const RuleSet::EntityRules& rules, std::uint32_t slot) {
  if (const bool* shown = client.shown.find(slot)) return *shown ? Visibility::shown : Visibility::hidden;
  Visibility visibility = rules.for_everyone;
  for (const auto& [room, shown] : rules.for_rooms) {
    if (!client.is_in(room)) continue;
    if (!shown) return Visibility::hidden;
    visibility = Visibility::shown;
  }
  return visibility;
}

}  // namespace

void InterestManager::add_client(ClientRules& client) {
  rules_.add(client);
  if (auto owned = unclaimed_.extract(client.id)) client.owned = std::move(owned.mapped());
  newest_client_ = client.id;
  evaluations_.resize(rules_.clients.size());
}

void InterestManager::follow_scopes() {
  // Its subscription may have been cancelled.
  if (std::exchange(had_predicate_, bool(rules_.predicate)) && !rules_.predicate) rules_.mark_all_stale();
  if (!std::exchange(rules_.scopes_changed, false)) return;
  everywhere_.clear();
  for (ClientRules* client : rules_.clients) {
    if (client != nullptr && sees_everywhere(*client)) everywhere_.push_back(client);
  }
}

void InterestManager::follow(const ChangeSet& changes) {
  follow_scopes();
  if (properties_followed_ != history_.catalog().size().properties) follow_schema();
  const std::size_t entities = history_.entity_count();
  if (mostly_placed_ ? rules_.placed.size() < entities / 16 : rules_.placed.size() > entities / 4 + 16) {
    mostly_placed_ = !mostly_placed_;
    for (ClientRules* client : everywhere_) client->stale = true;
  }

  if (history_.has_lifecycle_changes())
    std::ranges::for_each(changes, [&](const Change& change) { follow_lifecycle(change); });
  if (!room_properties_.empty())
    std::ranges::for_each(changes, [&](const Change& change) { follow_named_rooms(change); });
  follow_riders(changes);
  rules_.watches.update(changes, bool(rules_.predicate), [this](std::uint32_t client, std::uint32_t slot) {
    rules_.mark(*rules_.clients[client], slot);
  });
  for (const std::uint32_t slot : rules_.marked_for_all) mark_possible_viewers(slot);
  recycle(rules_.marked_for_all);
  if (rules_.by_id.size() != everywhere_.size() || mostly_placed_) mark_lifecycles();
  for (ClientRules* spectator : rules_.spectators) spectator->stale |= spectator->spectated->stale;
}

void InterestManager::follow_schema() {
  const Schema& schema = entities_.schema();
  const std::size_t rooms_before = room_properties_.size();
  for (; properties_followed_ < history_.catalog().size().properties; ++properties_followed_) {
    const PropertyInfo& info = schema.property(properties_followed_);
    if (info.options.audience == Audience::room && info.room_index == room_properties_.size())
      room_properties_.push_back(info.room);
  }
  if (room_properties_.size() != rooms_before)
    history_.alive().for_each([&](std::uint32_t slot) { read_named_rooms(slot); });
  if (audiences_ != history_.catalog().audiences()) rules_.mark_all_stale();
  audiences_ = history_.catalog().audiences();
}

void InterestManager::follow_riders(const ChangeSet& changes) {
  const AttachmentInfo* attachment = entities_.schema().attachment();
  if (attachment == nullptr) return;
  rules_.hierarchy.follow(changes, history_, attachment->parent);
  // A client may see a parent for its rider's sake alone.
  for (const auto& [rider, old_parent] : rules_.hierarchy.moves()) {
    for (const std::uint32_t parent : {old_parent, rules_.hierarchy.parent_of(rider)}) {
      if (parent != none) rules_.mark_everyone(parent);
    }
  }
}

void InterestManager::follow_lifecycle(const Change& change) {
  // Otherwise a global view takes in a spawn by itself, and so does a watch.
  if (change.created() && !everywhere_.empty() && (mostly_placed_ || rules_.predicate))
    rules_.marked_for_all.push_back(change.slot());
  if (!change.created() && !change.owner_changed() && !change.destroyed()) return;
  const auto note = [&](ClientId owner, bool owns) {
    const auto client = rules_.by_id.find(owner);
    if (client == rules_.by_id.end() && owner <= newest_client_) return;
    if (client != rules_.by_id.end()) rules_.mark(*client->second, change.slot());
    SlotSet& owned = client != rules_.by_id.end() ? client->second->owned : unclaimed_[owner];
    if (owns) {
      owned[change.slot()];
    } else {
      owned.erase(change.slot());
    }
  };
  if (change.old_owner()) note(change.old_owner(), false);
  if (change.entity().owner()) note(change.entity().owner(), !change.destroyed());
}

void InterestManager::follow_named_rooms(const Change& change) {
  const auto touched = [&](PropertyId id) { return change.touched(id); };
  if (history_.alive().contains(change.slot()) && std::ranges::any_of(room_properties_, touched))
    read_named_rooms(change.slot());
}

void InterestManager::read_named_rooms(std::uint32_t slot) {
  const Entity& entity = history_.entity(slot);
  for (std::size_t index = 0; index < room_properties_.size(); ++index) {
    const RoomId room(entity.get(room_properties_[index]).as<std::uint64_t>().value_or(0));
    if (!room && !rules_.ruled.contains(slot)) continue;
    std::vector<RoomId>& named = rules_.rules_for(slot).named;
    named.resize(room_properties_.size());
    if (named[index] == room) continue;
    rules_.mark_members(std::exchange(named[index], room), slot);
    rules_.mark_members(room, slot);
  }
}

// Marks the clients that may see it by distance, room and predicate. A rule that names a client marks it by itself.
void InterestManager::mark_possible_viewers(std::uint32_t slot) {
  rules_.watches.for_clients_covering(slot, [&](std::uint32_t client) { rules_.mark(*rules_.clients[client], slot); });
  if (mostly_placed_ && rules_.placed.contains(slot)) return rules_.mark_members(rules_.entities.at(slot).room, slot);
  for (ClientRules* client : everywhere_) rules_.mark(*client, slot);
}

template <class Visit>
void InterestManager::for_possible_viewers(std::uint32_t slot, const std::vector<ClientRules*>& everywhere,
                                           Visit visit) const {
  for_direct_viewers(slot, everywhere, visit);
  rules_.hierarchy.for_riders_of(slot, [&](std::uint32_t rider) { for_direct_viewers(rider, everywhere, visit); });
}

template <class Visit>
void InterestManager::for_direct_viewers(std::uint32_t slot, const std::vector<ClientRules*>& everywhere,
                                         Visit visit) const {
  if (rules_.shown_to_all.contains(slot) || rules_.hierarchy.has_dropped_riders(slot)) {
    for (const auto& [id, client] : rules_.by_id) visit(*client);
    return;
  }
  if (const ClientId owner = history_.entity(slot).owner(); owner && rules_.by_id.contains(owner))
    visit(*rules_.by_id.at(owner));
  if (rules_.ruled.contains(slot)) {
    const RuleSet::EntityRules& rules = rules_.entities.at(slot);
    const auto visit_member = [&](ClientRules* member) { visit(*member); };
    for (const ClientId client : rules.clients) visit(*rules_.by_id.at(client));
    for (const auto& [room, shown] : rules.for_rooms) std::ranges::for_each(rules_.members(room), visit_member);
    if (rules.room) return void(std::ranges::for_each(rules_.members(rules.room), visit_member));
  }
  rules_.watches.for_clients_covering(slot, [&](std::uint32_t client) { visit(*rules_.clients[client]); });
  for (ClientRules* client : everywhere) visit(*client);
}

// Tells each view that is not global which of its entities became active or were destroyed, to spare it a search.
void InterestManager::mark_lifecycles() {
  const std::vector<ClientRules*> nobody;
  for (const auto* actives : {&history_.activated(), &history_.destroyed()}) {
    for (const std::uint32_t active : *actives) {
      const std::uint32_t slot = history_.active(active).slot;
      for_possible_viewers(slot, mostly_placed_ ? everywhere_ : nobody, [&](ClientRules& client) {
        if (!is_global(client)) rules_.mark(client, slot, DirtyLists::Reason::lifecycle);
      });
    }
  }
}

void InterestManager::add_possible_viewers(std::uint32_t slot, std::vector<ClientId>& clients) const {
  for_possible_viewers(slot, everywhere_, [&](const ClientRules& client) {
    clients.push_back(client.id);
    for (const ClientRules* spectator : client.spectators) clients.push_back(spectator->id);
  });
}

bool InterestManager::has_dirty_rules() const {
  const auto is_marked = [](const auto& client) {
    return client && client->has_view && (client->stale || !client->marked.empty());
  };
  return had_predicate_ != bool(rules_.predicate) || !rules_.marked_for_all.empty() || rules_.watches.has_moved() ||
         std::ranges::any_of(rules_.clients, is_marked);
}

// Lists every entity that the client may see, or for a global view, every one that may be an exception.
void InterestManager::list_whole_view(const ClientRules& client) {
  const auto list = [&](std::uint32_t slot) {
    if (history_.alive().contains(slot)) entries_.push_back({slot});
  };
  if (is_global(client)) {
    (rules_.predicate ? history_.alive() : rules_.ruled).for_each(list);
  } else {
    if (sees_everywhere(client)) history_.alive().for_each_except(rules_.placed, list);
    rules_.shown_to_all.for_each(list);
    client.shown.for_each_slot(list);
    for (const RoomId id : client.rooms) {
      const RuleSet::Room& room = rules_.rooms.at(id);
      std::ranges::for_each(room.shown, list);
      if (sees_everywhere(client)) std::ranges::for_each(room.placed, list);
    }
  }
  client.owned.for_each_slot(list);
  for (const Watches::Watch* watch : client.watches) {
    watch->grid->for_slots_around(*watch, [&](std::uint32_t slot, const Point& anchor) {
      if (watch->covers(anchor)) list(slot);
    });
  }
}

// What is seen of a rider decides what is seen of its parents.
void InterestManager::list_parents(std::size_t first_entry) {
  std::unordered_set<std::uint32_t> listed;
  for (std::size_t i = first_entry; i < entries_.size(); ++i) {
    const std::uint32_t parent = rules_.hierarchy.parent_of(entries_[i].slot);
    if (parent != none && listed.insert(parent).second) entries_.push_back({parent});
  }
}

void InterestManager::evaluate(ClientRules& client) {
  Evaluation& result = evaluations_[client.number];
  result = {std::exchange(client.stale, false), entries_.size(), 0, lifecycles_.size()};
  rules_.marks.take(client.marked, [&](std::uint32_t slot, DirtyLists::Reason reason) {
    if (!is_global(client)) lifecycles_.push_back(slot);
    if (reason == DirtyLists::Reason::visibility && history_.alive().contains(slot)) entries_.push_back({slot});
  });
  if (result.replaces) {
    client.has_view = true;
    rules_.has_shown_everything |= rules_.scope_of(client) == Scope::automatic;
    list_whole_view(client.viewpoint());
    if (client.spectated != nullptr)
      client.owned.for_each_slot([&](std::uint32_t slot) { entries_.push_back({slot}); });
  }
  if (!rules_.hierarchy.empty()) list_parents(result.first_entry);
  result.entries = entries_.size() - result.first_entry;
  result.lifecycles = lifecycles_.size() - result.first_lifecycle;
  const std::span entries = std::span(entries_).last(result.entries);
  Prefetch::entities(history_, [&](auto visit) { std::ranges::for_each(entries, visit, &ViewUpdate::Entry::slot); });
  for (ViewUpdate::Entry& entry : entries) entry.audience_mask = audience_mask_of(client, entry.slot);
}

ViewUpdate InterestManager::update_of(const ClientRules& client) const {
  const Evaluation& result = evaluations_[client.number];
  return {is_global(client), result.replaces, std::span(entries_).subspan(result.first_entry, result.entries),
          std::span(lifecycles_).subspan(result.first_lifecycle, result.lifecycles)};
}

bool InterestManager::passes_predicate(const ClientRules& client, std::uint32_t slot) {
  if (history_.is_destroyed(slot)) return client.state.audience_mask(slot) != 0;
  rules_.is_locked = true;
  const detail::ScopeExit done([&] { rules_.is_locked = false; });
  try {
    return rules_.predicate(client.viewpoint().id, history_.entity(slot));
  } catch (...) {
    // Letting it through would leave the later clients a tick behind.
    logger_.write(LogLevel::error, "the interest predicate threw, which counts as false");
    return false;
  }
}

// Leaving its riders aside.
InterestManager::Sight InterestManager::own_sight_of(const ClientRules& recipient, std::uint32_t slot) {
  const Entity& entity = history_.entity(slot);
  const ClientRules& client = entity.owner() == recipient.id ? recipient : recipient.viewpoint();
  const RuleSet::EntityRules* rules = rules_.ruled.contains(slot) ? &rules_.entities.at(slot) : nullptr;
  const bool owns = entity.owner() == client.id;
  const bool nearby =
      owns || std::ranges::any_of(client.watches, [&](const auto* watch) { return Watches::covers(*watch, slot); });
  const Visibility visibility =
      owns ? Visibility::shown : (rules != nullptr ? overridden(client, *rules, slot) : Visibility::by_rules);
  if (visibility == Visibility::hidden) return Sight::unseen;
  if (visibility == Visibility::by_rules) {
    if (!nearby && !sees_everywhere(client)) return Sight::unseen;
    if (rules != nullptr && rules->room && !client.is_in(rules->room)) return Sight::unseen;
    if (rules_.predicate && !passes_predicate(recipient, slot)) return Sight::unseen;
  }
  return nearby ? Sight::nearby : Sight::seen;
}

AudienceMask InterestManager::audience_mask_of(const ClientRules& recipient, std::uint32_t slot) {
  Sight sight = own_sight_of(recipient, slot);
  const Sight enough = (audiences_ & audience::nearby) != 0 ? Sight::nearby : Sight::seen;
  if (sight < enough) {
    rules_.hierarchy.find_among_riders(
        slot, [&](std::uint32_t rider) { return (sight = std::max(sight, own_sight_of(recipient, rider))) >= enough; });
  }
  // Those who saw it for its riders' sake see its end too.
  if (sight == Sight::unseen)
    return rules_.hierarchy.has_dropped_riders(slot) ? recipient.state.audience_mask(slot) : 0;
  const RuleSet::EntityRules* rules = rules_.ruled.contains(slot) ? &rules_.entities.at(slot) : nullptr;
  const ClientId owner = history_.entity(slot).owner();
  const ClientRules& client = owner == recipient.id ? recipient : recipient.viewpoint();
  const bool owns = owner == client.id;
  const bool nearby = sight == Sight::nearby;
  AudienceMask audience_mask =
      audience::everyone | (owns ? audience::owner : audience::others) | (nearby ? audience::nearby : 0);
  for (unsigned index = 0; rules != nullptr && index < rules->named.size(); ++index) {
    if (client.is_in(rules->named[index])) audience_mask |= audience::room(index);
  }
  // Audiences that no property has would only keep the client from sharing bytes with others.
  return (audience_mask & audiences_) | (audience::non_owner & ~audiences_);
}

void InterestManager::end_tick(const ChangeSet& changes) {
  recycle(entries_);
  recycle(lifecycles_);
  rules_.marks.clear();
  rules_.watches.forget_destroyed();
  if (!history_.has_lifecycle_changes() || rules_.ruled.empty()) return;
  for (const Change& change : changes) {
    if (change.destroyed() && rules_.ruled.contains(change.slot())) rules_.forget_entity(change.slot());
  }
}

}  // namespace tandem::replication
