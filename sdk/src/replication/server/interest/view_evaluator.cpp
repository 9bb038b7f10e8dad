#include "replication/server/interest/view_evaluator.hpp"

#include "base/recycle.hpp"

namespace tandem::replication {

ViewUpdate ViewEvaluator::evaluate(ClientRules& client, const PairTest& passes) {
  constexpr std::size_t few_arrivals = 16;  // These go in one packet, so their order does not matter.
  const bool is_paused = client.paused_at != 0;
  const bool is_global = !is_paused && rules_.is_global(client);
  const bool replaces = !is_paused && std::exchange(client.stale, false);
  recycle(entries_);
  recycle(lifecycles_);

  if (is_paused || replaces) {
    client.marked = {};
    client.arrivals = {};
    list_owned(client);
  }
  if (is_paused) list_destroyed(client);
  if (is_paused) list_needed(client);
  if (!is_paused && !replaces) list_changes(client);
  if (replaces) list_whole_view(client.viewpoint());
  list_parents();
  for (const ViewUpdate::Entry& entry : entries_) client.state.warm(entry.slot);

  const bool all_fit = client.arrivals.empty() && entries_.size() <= std::min(few_arrivals, client.quota);
  if (!is_paused && !is_global && !all_fit) {
    hold_back_arrivals(client);
    list_needed(client);
    admit_arrivals(client);
    list_parents();
  }
  recycle(client.needed, 64);

  const bool follows_riders = passes && !replaces && !rules_.hierarchy.empty();
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const std::uint32_t slot = entries_[i].slot;
    const bool is_seen = (entries_[i].audience_mask = audience_mask_of(rules_, client, slot, passes)) != 0;
    if (history_.was_activated_or_destroyed(slot)) lifecycles_.push_back(slot);
    if (follows_riders && is_seen != (client.state.audience_mask(slot) != 0)) list_riders(client, slot);
  }
  for (const ViewUpdate::Entry& entry : entries_) unlist(entry.slot);
  return {is_global, replaces, entries_, lifecycles_, is_paused || !client.arrivals.empty(), is_paused};
}

void ViewEvaluator::list(std::uint32_t slot) {
  if (!history_.alive().contains(slot)) return;
  if (page_of(slot) >= listed_.size()) grow(listed_, page_of(slot) + std::size_t{1});
  if ((listed_[page_of(slot)] & bit_of(slot)) != 0) return;
  listed_[page_of(slot)] |= bit_of(slot);
  entries_.push_back({slot});
}

// What is seen of a rider decides what is seen of its parents.
void ViewEvaluator::list_parents() {
  if (rules_.hierarchy.empty()) return;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t i = 0; i < entries_.size(); ++i) list(rules_.hierarchy.parent_of(entries_[i].slot));
}

// The predicate can change its answer about a parent whenever it is asked, and the riders come and go with it.
void ViewEvaluator::list_riders(ClientRules& client, std::uint32_t parent) {
  rules_.hierarchy.for_riders_of(parent, [&](std::uint32_t rider) {
    if (client.state.audience_mask(rider) != 0) return list(rider);
    if (client.paused_at == 0) client.arrivals.empty() ? list(rider) : hold_back(client, rider);
  });
}

void ViewEvaluator::list_needed(const ClientRules& client) {
  for (const EntityId id : client.needed) list(history_.slot_of(id));
}

void ViewEvaluator::list_owned(const ClientRules& client) {
  client.owned.for_each_slot([&](std::uint32_t slot) { list(slot); });
}

// Their final values go only to those who may see them now, and later it will be too late to ask.
void ViewEvaluator::list_destroyed(const ClientRules& client) {
  if (history_.destroyed().size() < client.state.listed()) {
    for (const std::uint32_t active : history_.destroyed()) {
      if (const std::uint32_t slot = history_.active(active).slot; client.state.audience_mask(slot) != 0) list(slot);
    }
    return;
  }
  client.state.for_each_listed([&](std::uint32_t slot) {
    if (history_.was_activated_or_destroyed(slot) && history_.is_destroyed(slot)) list(slot);
  });
}

void ViewEvaluator::list_changes(ClientRules& client) {
  rules_.marks.take(client.marked, [&](std::uint32_t slot, DirtyLists::Reason reason) {
    reason == DirtyLists::Reason::visibility ? list(slot) : lifecycles_.push_back(slot);
  });
  // A rider that the client has cannot wait for its new parent, and the client may have had the old ones for its sake.
  for (const std::uint32_t slot : rules_.hierarchy.disturbed()) {
    if (client.state.audience_mask(slot) != 0) list(slot);
  }
  // The predicate is asked again about all that a moved watch covers.
  const bool lists_covered = bool(rules_.predicate);
  for (const Sweep& sweep : client.viewpoint().sweeps)
    sweep.for_slots(lists_covered, [&](std::uint32_t slot) { list(slot); });
}

// Lists every entity that the client may see, or for a global view, every one that may be an exception.
void ViewEvaluator::list_whole_view(const ClientRules& client) {
  const auto add = [&](std::uint32_t slot) { list(slot); };
  if (rules_.is_global(client)) {
    (rules_.predicate ? history_.alive() : rules_.ruled).for_each(add);
    if (!rules_.ruled.empty()) rules_.hierarchy.for_each_rider(add);
  } else {
    if (rules_.sees_everywhere(client)) history_.alive().for_each_except(rules_.placed, add);
    rules_.shown_to_all.for_each(add);
    client.shown.for_each_slot(add);
    for (const RoomId id : client.rooms) {
      const RuleSet::Room& room = rules_.rooms.at(id);
      std::ranges::for_each(room.shown, add);
      if (rules_.sees_everywhere(client)) std::ranges::for_each(room.placed, add);
    }
  }
  list_owned(client);
  for (const Watches::Watch* watch : client.watches) Watches::for_covered(*watch, add);
}

// Moves the entries for entities that the client neither sees nor owns to its arrivals.
void ViewEvaluator::hold_back_arrivals(ClientRules& client) {
  std::erase_if(entries_, [&](const ViewUpdate::Entry& entry) {
    const std::uint32_t slot = entry.slot;
    if (client.state.audience_mask(slot) != 0 || rules_.owner_of(slot) == client.id) return false;
    unlist(slot);
    if (history_.was_activated_or_destroyed(slot)) lifecycles_.push_back(slot);  // It may still be leaving.
    hold_back(client, slot);
    return true;
  });
}

void ViewEvaluator::hold_back(ClientRules& client, std::uint32_t slot) {
  if (audience_mask_of(rules_, client, slot, PairTest()) != 0)
    client.arrivals.add(slot, rules_.watches.closest_around(client.viewpoint().watches, slot).relative);
}

void ViewEvaluator::admit_arrivals(ClientRules& client) {
  // Some have gone again, or came twice. They do not use up the quota, but nor are they free.
  constexpr std::size_t skipped_per_admitted = 4;
  const PairTest no_predicate;
  for (std::size_t spent = 0; spent / skipped_per_admitted < client.quota && !client.arrivals.empty();) {
    // Several at a time, so that the waits for memory overlap.
    taken_.clear();
    while (taken_.size() < client.quota - spent / skipped_per_admitted && !client.arrivals.empty())
      client.state.warm(taken_.emplace_back(client.arrivals.take()));
    for (const std::uint32_t slot : taken_) {
      const bool arrives = history_.alive().contains(slot) && client.state.audience_mask(slot) == 0 &&
                           audience_mask_of(rules_, client, slot, no_predicate) != 0;
      if (arrives) list(slot);
      spent += arrives ? skipped_per_admitted : 1;
    }
  }
}

}  // namespace tandem::replication
