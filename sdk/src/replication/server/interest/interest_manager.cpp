#include "replication/server/interest/interest_manager.hpp"

#include "base/recycle.hpp"
#include "base/scope_exit.hpp"

namespace tandem::replication {

void InterestManager::add_client(ClientRules& client) {
  rules_.add(client);
  if (auto owned = unclaimed_.extract(client.id)) client.owned = std::move(owned.mapped());
  newest_client_ = client.id;
}

void InterestManager::follow_scopes() {
  // Its subscription may have been cancelled.
  if (std::exchange(had_predicate_, bool(rules_.predicate)) && !rules_.predicate) rules_.mark_all_stale();
  if (!std::exchange(rules_.scopes_changed, false)) return;
  everywhere_.clear();
  for (ClientRules* client : rules_.clients) {
    if (client != nullptr && rules_.sees_everywhere(*client)) everywhere_.push_back(client);
  }
}

void InterestManager::follow(const ChangeSet& changes, const ParallelFor& parallel_for) {
  follow_scopes();
  if (properties_followed_ != history_.catalog().size().properties) follow_schema();
  const std::size_t entities = history_.entity_count();
  if (rules_.mostly_placed ? rules_.placed.size() < entities / 16 : rules_.placed.size() > entities / 4 + 16) {
    rules_.mostly_placed = !rules_.mostly_placed;
    for (ClientRules* client : everywhere_) client->stale = true;
  }

  if (history_.has_lifecycle_changes())
    std::ranges::for_each(changes, [&](const Change& change) { follow_lifecycle(change); });
  if (!room_properties_.empty())
    std::ranges::for_each(changes, [&](const Change& change) { follow_named_rooms(change); });
  if (const AttachmentInfo* attachment = entities_.schema().attachment())
    rules_.hierarchy.follow(changes, history_, attachment->parent);
  rules_.watches.update(
      changes, parallel_for, had_predicate_, [this](const Sweep& sweep) { follow_sweep(sweep); },
      [this](std::uint32_t client, std::uint32_t slot) { rules_.mark(*rules_.clients[client], slot); });
  for (const std::uint32_t slot : rules_.marked_for_all) mark_possible_viewers(slot);
  recycle(rules_.marked_for_all);
  if (!rules_.ruled.empty() || rules_.predicate) mark_moved_riders();
  if (rules_.by_id.size() != everywhere_.size() || rules_.mostly_placed) mark_lifecycles();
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
  if (rules_.audiences != history_.catalog().audiences()) rules_.mark_all_stale();
  rules_.audiences = history_.catalog().audiences();
}

// The client's own work will look at what the watch passed over. After a jump it is quicker to start afresh.
void InterestManager::follow_sweep(const Sweep& sweep) {
  ClientRules& client = *rules_.clients[sweep.to.client];
  if (client.sweeps.empty()) swept_.push_back(client.number);
  client.sweeps.push_back(sweep);
  if (rules_.sees_everywhere(client)) return;
  client.turnover += sweep.share_lost() / static_cast<float>(client.watches.size());
  client.stale |= client.turnover >= 1;
}

void InterestManager::follow_lifecycle(const Change& change) {
  // Otherwise a global view takes in a spawn by itself, and so does a watch.
  if (change.created() && !everywhere_.empty() && (rules_.mostly_placed || rules_.predicate))
    rules_.marked_for_all.push_back(change.slot());
  if (!change.created() && !change.owner_changed() && !change.destroyed()) return;
  const auto note = [&](ClientId owner, bool owns) {
    const auto client = rules_.by_id.find(owner);
    if (client == rules_.by_id.end() && owner <= newest_client_) return;
    if (client != rules_.by_id.end())
      rules_.hierarchy.for_it_and_its_riders(change.slot(),
                                             [&](std::uint32_t slot) { rules_.mark(*client->second, slot); });
    SlotSet& owned = client != rules_.by_id.end() ? client->second->owned : unclaimed_[owner];
    if (owns) {
      owned[change.slot()];
    } else {
      owned.erase(change.slot());
    }
  };
  rules_.set_owner(change.slot(), change.entity().owner());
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
  if (rules_.mostly_placed && rules_.placed.contains(slot))
    return rules_.mark_members(rules_.entities.at(slot).room, slot);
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
  if (const ClientId owner = rules_.owner_of(slot); owner && rules_.by_id.contains(owner))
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

// A rule that hides a parent hides its riders.
void InterestManager::mark_moved_riders() {
  for (const Hierarchy::Move& move : rules_.hierarchy.moves()) {
    rules_.hierarchy.for_it_and_its_riders(move.rider, [&](std::uint32_t slot) {
      for_direct_viewers(slot, everywhere_, [&](ClientRules& client) { rules_.mark(client, slot); });
    });
  }
}

// Tells each view that is not global which of its entities became active or were destroyed, to spare it a search.
void InterestManager::mark_lifecycles() {
  const std::vector<ClientRules*> nobody;
  for (const auto* actives : {&history_.activated(), &history_.destroyed()}) {
    for (const std::uint32_t active : *actives) {
      const std::uint32_t slot = history_.active(active).slot;
      for_possible_viewers(slot, rules_.mostly_placed ? everywhere_ : nobody, [&](ClientRules& client) {
        if (!rules_.is_global(client)) rules_.mark(client, slot, DirtyLists::Reason::lifecycle);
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
    return client && client->has_view && (client->stale || !client->marked.empty() || !client->arrivals.empty());
  };
  return had_predicate_ != bool(rules_.predicate) || !rules_.marked_for_all.empty() || rules_.watches.has_moved() ||
         std::ranges::any_of(rules_.clients, is_marked);
}

void InterestManager::plan(std::size_t changes_per_tick, std::size_t unshared_deltas) {
  budget_.share_out(changes_per_tick, unshared_deltas);
  if (rules_.usual_scope == Scope::automatic) {
    budget_.for_each_client([&](const ClientRules& client) {
      rules_.has_shown_everything |= client.has_view && rules_.scope_of(client) == Scope::automatic;
    });
  }
  if (had_predicate_) evaluate_with_predicate();
  budget_.clear();
}

void InterestManager::evaluate_with_predicate() {
  const PairTest passes = [this](const ClientRules& client, std::uint32_t slot) {
    return passes_predicate(client, slot);
  };
  kept_.resize(rules_.clients.size());
  budget_.for_each_client([&](ClientRules& client) {
    if (!client.has_view) return;  // The predicate may have ended it.
    const ViewUpdate update = evaluator_.evaluate(client, passes);
    kept_[client.number] = {update, entries_.size(), lifecycles_.size()};
    entries_.insert(entries_.end(), update.entries.begin(), update.entries.end());
    lifecycles_.insert(lifecycles_.end(), update.activated_or_destroyed.begin(), update.activated_or_destroyed.end());
  });
}

ViewUpdate InterestManager::update_of(ClientRules& client, ViewEvaluator& evaluator) const {
  if (!had_predicate_) return evaluator.evaluate(client, {});
  auto [update, first_entry, first_lifecycle] = kept_[client.number];
  update.entries = std::span(entries_).subspan(first_entry, update.entries.size());
  update.activated_or_destroyed = std::span(lifecycles_).subspan(first_lifecycle, update.activated_or_destroyed.size());
  return update;
}

bool InterestManager::passes_predicate(const ClientRules& client, std::uint32_t slot) {
  if (history_.is_destroyed(slot)) return last_audience_mask(client, slot) != 0;
  if (!rules_.predicate) return true;  // It has cancelled itself.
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

void InterestManager::end_tick(const ChangeSet& changes) {
  recycle(entries_);
  recycle(lifecycles_);
  rules_.marks.clear();
  for (const std::uint32_t number : swept_) {
    if (ClientRules* client = rules_.clients[number]) recycle(client->sweeps, Watches::few);
  }
  swept_.clear();
  rules_.watches.forget_destroyed();
  if (!history_.has_lifecycle_changes() || rules_.ruled.empty()) return;
  for (const Change& change : changes) {
    if (change.destroyed() && rules_.ruled.contains(change.slot())) rules_.forget_entity(change.slot());
  }
}

}  // namespace tandem::replication
