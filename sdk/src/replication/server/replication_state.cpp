#include "replication/server/replication_state.hpp"

#include <cassert>

namespace tandem::replication {

void ReplicationState::update(const ViewUpdate& view) {
  const Tick now = history_->now();
  is_first_view_ |= !has_started_ || (view.replaces && !has_first_view());
  if (!std::exchange(has_started_, true)) {
    per_client_.baselines().start_at(now - 1);
    shared_page_baselines_.start_at(now - 1);
  }
  per_client_.free_finished([&](const PerClientIndexes::Entry& net_index) {
    if (net_index.slot != none) relevant_.set(net_index.slot, {net_index.audience_mask});
  });
  if (is_sharing()) shared_page_baselines_.resize(history_->pages());
  if (relevant_.is_global()) {
    for (const std::uint32_t slot : history_->mass_spawns()) waiting_.insert(slot);
  }
  if (!history_->activated().empty()) index_activated(view);
  for (std::size_t page = 0; history_->unbinds() && page < shared_page_baselines_.pages(); ++page) {
    shared_page_baselines_.unbind(page, history_->page(page).unbound);
  }
  shared_page_baselines_.advance(now, history_->changes());
  per_client_.advance(*history_);

  if (sparsest_ != 0) review_sharing(view);
  if (is_paused() && history_->collection_edited_at() >= paused_at_) resend_edited(view);
  evaluated_in_pause_.clear();
  if (view.is_paused) {
    for (const ViewUpdate::Entry& entry : view.entries) evaluated_in_pause_.push_back(entry.slot);
    std::ranges::sort(evaluated_in_pause_);
  }
  if (view.replaces) replace(view);
  for (const ViewUpdate::Entry& entry : view.entries) see(entry.slot, entry.audience_mask);
  // After the view has changed, so that an entity's final values go only to those who may still see them.
  if (!history_->destroyed().empty()) remove_destroyed(view);
  if (!history_->deactivated().empty()) follow_deactivated();
  if (per_client_.is_sparse()) compact();
  is_partial_ = view.is_partial;
  is_first_view_ &= is_partial_;
  if (view.is_paused != is_paused()) paused_at_ = view.is_paused ? now : 0;
  assert(is_consistent());
}

bool ReplicationState::is_consistent() const {
  bool consistent = shared_page_baselines_.is_consistent() && per_client_.baselines().is_consistent();
  std::size_t taken = 0;
  for (std::size_t page = 0; page < per_client_.pages(); ++page) {
    for_each_index(page, per_client_.baselines().page(page).members, [&](std::uint32_t number) {
      const auto [slot, active, audience_mask] = per_client_[number];
      ++taken;
      consistent &= slot == none ||
                    (history_->alive().contains(slot) && relevant_[slot] == RelevantSet::Entry{audience_mask, number});
      consistent &= active == none || (history_->active_of(slot) == active && !shared_page_baselines_.has(active));
    });
  }
  for (std::size_t page = 0; page < shared_page_baselines_.pages(); ++page)
    consistent &= (shared_page_baselines_.page(page).members & ~history_->page(page).occupied) == 0;
  return consistent && taken == per_client_.taken();
}

// Visits the entities that are both listed in the relevant set and among `actives`, going through whichever list is
// shortest. `mask` marks the same entities as `actives`, by page.
template <class Visit>
void ReplicationState::for_listed(const ViewUpdate& view, const std::vector<std::uint32_t>& actives,
                                  IndexMask ActivePage::*mask, Visit visit) {
  constexpr std::size_t steps_per_lookup = 16;
  const auto is_one = [&](std::uint32_t slot) {
    if (!history_->was_activated_or_destroyed(slot)) return false;
    const std::uint32_t active = history_->active_of(slot);
    return (history_->page(page_of(active)).*mask & bit_of(active)) != 0;
  };
  if (!view.is_global && !view.replaces && !view.is_paused) {
    for (const std::uint32_t slot : view.activated_or_destroyed) {
      if (is_one(slot) && relevant_.lists(slot)) visit(slot, history_->active_of(slot));
    }
    return;
  }
  if (actives.size() * steps_per_lookup <= relevant_.size()) {
    for (const std::uint32_t active : actives) {
      if (const std::uint32_t slot = history_->active(active).slot; relevant_.lists(slot)) visit(slot, active);
    }
    return;
  }
  std::vector<std::uint32_t> slots;
  relevant_.for_each([&](std::uint32_t slot) {
    if (is_one(slot)) slots.push_back(slot);
  });
  for (const std::uint32_t slot : slots) visit(slot, history_->active_of(slot));
}

void ReplicationState::index_activated(const ViewUpdate& view) {
  if (relevant_.is_global()) {
    for (std::size_t page = 0; page < history_->pages(); ++page) {
      const ActivePage& masks = history_->page(page);
      if (masks.activated == 0) continue;
      shared_page_baselines_.put(page, masks.activated & ~masks.spawned, AckState::up_to_date());
      shared_page_baselines_.put(page, masks.spawned, {});
    }
    for (std::size_t i = 0; i < history_->activated().size() && !waiting_.empty(); ++i) {
      const std::uint32_t active = history_->activated()[i];
      if (!waiting_.erase(history_->active(active).slot)) continue;
      shared_page_baselines_.release(page_of(active), bit_of(active));
      shared_page_baselines_.put(page_of(active), bit_of(active), {.initial = true});
    }
  }
  for_listed(view, history_->activated(), &ActivePage::activated, [&](std::uint32_t slot, std::uint32_t active) {
    if (relevant_.is_global()) shared_page_baselines_.release(page_of(active), bit_of(active));
    const RelevantSet::Entry entry = relevant_[slot];
    if (entry.audience_mask == 0) return;
    if (entry.net_index != none && per_client_.is_pinned(entry.net_index)) {
      per_client_.set_active(entry.net_index, active);
    } else {
      place(slot, entry.audience_mask, withdraw(slot));
    }
  });
}

void ReplicationState::replace(const ViewUpdate& view) {
  const bool becomes_global = view.is_global && !relevant_.is_global();
  if (becomes_global) become_global();
  if (!view.is_global && relevant_.is_global()) stop_being_global();
  if (relevant_.size() == 0) return;
  NumberSet listed;
  for (const ViewUpdate::Entry& entry : view.entries) listed.insert(entry.slot);
  std::vector<std::uint32_t> slots;
  relevant_.for_each([&](std::uint32_t slot) { slots.push_back(slot); });
  for (const std::uint32_t slot : slots) {
    if (becomes_global && shares(audience_mask(slot))) place(slot, audience::non_owner, withdraw(slot));
    if (!listed.contains(slot)) see(slot, relevant_.usual_audience_mask());
  }
}

void ReplicationState::become_global() {
  relevant_.set_global(true);
  shared_page_baselines_.resize(history_->pages());
  waiting_ = history_->alive();
  relevant_.for_each([&](std::uint32_t slot) { waiting_.erase(slot); });
  for (std::size_t page = 0; page < history_->pages(); ++page) {
    IndexMask active_ones = 0;
    for_each_index(page, history_->page(page).occupied, [&](std::uint32_t active) {
      if (waiting_.erase(history_->active(active).slot)) active_ones |= bit_of(active);
    });
    shared_page_baselines_.put(page, active_ones, {.initial = true});
  }
}

void ReplicationState::stop_being_global() {
  relevant_.set_global(false);
  history_->alive().for_each_except(std::exchange(waiting_, {}), [&](std::uint32_t slot) {
    if (!relevant_.lists(slot)) relevant_.set(slot, {audience::non_owner});
  });
  // What was listed only as hidden must go, since such a view hears of no entity that it does not hold.
  std::vector<std::uint32_t> slots;
  relevant_.for_each([&](std::uint32_t slot) { slots.push_back(slot); });
  for (const std::uint32_t slot : slots) relevant_.set(slot, relevant_[slot]);
  leave_shared_pages();
}

void ReplicationState::leave_shared_pages() {
  for (std::size_t page = 0; page < shared_page_baselines_.pages(); ++page) {
    for_each_index(page, shared_page_baselines_.page(page).members,
                   [&](std::uint32_t active) { move_to_per_client(active, true); });
  }
}

bool ReplicationState::is_dense(std::size_t indexes, unsigned sparsest) const {
  return indexes * sparsest >= std::max<std::size_t>(history_->active_count(), std::size_t{page_size} * 4);
}

void ReplicationState::share(std::uint16_t sparsest) {
  if (!could_share(sparsest)) return;
  std::vector<std::uint32_t> slots;
  for (std::size_t page = 0; page < per_client_.pages(); ++page) {
    for_each_index(page, per_client_.page(page).active_ones & ~per_client_.page(page).pinned,
                   [&](std::uint32_t number) {
                     if (per_client_[number].audience_mask == audience::non_owner)
                       slots.push_back(per_client_[number].slot);
                   });
  }
  if (!is_dense(slots.size(), sparsest)) return;
  sparsest_ = sparsest;
  shared_page_baselines_.resize(history_->pages());
  for (const std::uint32_t slot : slots) place(slot, audience::non_owner, withdraw(slot));
}

std::size_t ReplicationState::changes_in_partial_pages() const {
  std::size_t count = 0;
  for (std::size_t page = 0; sparsest_ != 0 && page < shared_page_baselines_.pages(); ++page) {
    const IndexMask changed = history_->changes()[history_->now()][page];
    const IndexMask held = changed & shared_page_baselines_.page(page).members;
    count += held != changed ? count_of(held) : 0;
  }
  return count;
}

void ReplicationState::review_sharing(const ViewUpdate& view) {
  if (!view.is_global && history_->now() % history_ticks != 0) return;
  std::size_t indexes = 0;
  for (const BaselineTable::Page& page : shared_page_baselines_.all_pages()) indexes += count_of(page.members);
  if (!view.is_global && is_dense(2 * indexes, sparsest_)) return;
  sparsest_ = 0;
  leave_shared_pages();
}

void ReplicationState::see(std::uint32_t slot, AudienceMask audience_mask) {
  const RelevantSet::Entry old = relevant_[slot];
  if (audience_mask == old.audience_mask) return;
  const bool same_values = old.audience_mask != 0 && audience_mask != 0 &&
                           (history_->audiences(slot) & (old.audience_mask ^ audience_mask)) == 0;
  if (same_values && old.net_index != none && !shares(audience_mask)) {
    per_client_[old.net_index].audience_mask = audience_mask;
    return relevant_.set(slot, {audience_mask, old.net_index});
  }
  AckState ack = withdraw(slot);
  if (!same_values) ack = {.offered = ack.offered, .initial = ack.initial || is_first_view_};
  place(slot, audience_mask, ack);
}

// An entity may have been hidden for a part of the pause, and the edits of a collection would tell what it held then.
void ReplicationState::resend_edited(const ViewUpdate& view) {
  std::vector<std::uint32_t> slots;
  if (view.is_paused) {
    for (const ViewUpdate::Entry& entry : view.entries) slots.push_back(entry.slot);
  } else {
    relevant_.for_each([&](std::uint32_t slot) { slots.push_back(slot); });
  }
  for (const std::uint32_t slot : slots) {
    const AudienceMask audience_mask = relevant_[slot].audience_mask;
    if (audience_mask == 0 || history_->changed_at(slot) < paused_at_) continue;
    if (std::ranges::binary_search(evaluated_in_pause_, slot)) continue;
    const RecordSource source = history_->source_of_slot(slot, audience_mask);
    const auto was_edited = [&](const detail::Column& column) {
      return is_collection(column.kind) && source.change_ticks->of(column.index) >= paused_at_;
    };
    if (std::ranges::none_of(detail::Access::layout(*source.entity).columns, was_edited)) continue;
    const AckState ack = withdraw(slot);
    place(slot, audience_mask, {.offered = ack.offered, .initial = ack.initial});
  }
}

void ReplicationState::remove_destroyed(const ViewUpdate& view) {
  for (std::size_t page = 0; is_sharing() && page < history_->pages(); ++page) {
    const IndexMask destroyed = history_->page(page).destroyed;
    if (destroyed != 0) shared_page_baselines_.release(page, destroyed & shared_page_baselines_.unheard_of(page));
  }
  per_client_.remove_destroyed_leavers(*history_, [&](std::uint32_t slot) { relevant_.erase(slot); });
  for_listed(view, history_->destroyed(), &ActivePage::destroyed, [&](std::uint32_t slot, std::uint32_t active) {
    const RelevantSet::Entry entry = relevant_[slot];
    relevant_.erase(slot);
    if (entry.net_index == none) return;
    per_client_.destroy(entry.net_index, history_->active(active).remains);
  });
}

void ReplicationState::follow_deactivated() {
  for (std::size_t page = 0; is_sharing() && page < history_->pages(); ++page) {
    const IndexMask deactivated = history_->page(page).deactivated & shared_page_baselines_.page(page).members;
    if (deactivated == 0) continue;
    shared_page_baselines_.release(page, deactivated & shared_page_baselines_.current(page));
    for_each_index(page, deactivated & shared_page_baselines_.page(page).members,
                   [&](std::uint32_t active) { move_to_per_client(active, false); });
  }
  for (std::size_t page = 0; page < per_client_.pages(); ++page) {
    for_each_index(page, per_client_.page(page).active_ones, [&](std::uint32_t number) {
      const std::uint32_t active = per_client_[number].active;
      if ((history_->page(page_of(active)).deactivated & bit_of(active)) != 0) per_client_.set_active(number, none);
    });
  }
}

// Moves the indexes of the last page to free ones further down. Scattered, they would cost bytes and memory for as long
// as their entities keep changing.
void ReplicationState::compact() {
  const std::size_t last = per_client_.pages() - 1;
  for_each_index(last, per_client_.page(last).active_ones & ~per_client_.page(last).pinned, [&](std::uint32_t number) {
    const PerClientIndexes::Entry net_index = per_client_[number];
    place(net_index.slot, net_index.audience_mask, withdraw(net_index.slot));
  });
}

void ReplicationState::trim() {
  if (!is_sharing()) shared_page_baselines_.resize(0);
  // A global view seldom needs per-client indexes. Any other soon needs a page again.
  per_client_.trim(relevant_.is_global() ? 0 : 1);
}

// Takes away whatever index the entity has. place() must follow.
AckState ReplicationState::withdraw(std::uint32_t slot) {
  const NetIndex net_index = index_of(slot);
  if (net_index.number != none)
    return net_index.space == IndexSpace::per_client ? per_client_.vacate(net_index.number)
                                                     : shared_page_baselines_.take(net_index.number);
  if (waiting_.erase(slot)) return {.initial = true};
  return audience_mask(slot) == 0 ? AckState{} : AckState::up_to_date();
}

void ReplicationState::place(std::uint32_t slot, AudienceMask audience_mask, AckState ack) {
  const std::uint32_t active = history_->active_of(slot);
  std::uint32_t net_index = none;
  if (audience_mask == 0) {
    if (ack.offered) net_index = per_client_.occupy({slot, none, 0}, {.offered = true, .initial = is_first_view_});
  } else if (active != none && shares(audience_mask)) {
    shared_page_baselines_.put(page_of(active), bit_of(active), ack);
  } else if (active != none || !ack.current) {
    net_index = per_client_.occupy({slot, active, audience_mask}, ack);
  }
  relevant_.set(slot, {audience_mask, net_index});
}

// Gives an entity a per-client index in place of its shared one.
std::uint32_t ReplicationState::move_to_per_client(std::uint32_t active, bool stays_active) {
  const ActiveEntity& moved = history_->active(active);
  const AckState ack = shared_page_baselines_.take(active);
  // While a view leaves the shared pages, those destroyed in this very tick have yet to be removed from it.
  if (moved.remains && (is_sharing() || moved.slot == none)) {
    if (ack.current || !ack.offered) return none;
    return per_client_.occupy_destroyed(audience::non_owner, ack, moved.remains);
  }
  const std::uint32_t net_index =
      per_client_.occupy({moved.slot, stays_active ? active : none, audience::non_owner}, ack);
  relevant_.set(moved.slot, {audience::non_owner, net_index});
  return net_index;
}

std::pair<std::size_t, IndexMask> ReplicationState::index_waiting(std::size_t most) {
  for (IndexMask indexes = 0;;) {
    const std::uint32_t slot = waiting_.lowest();
    waiting_.erase(slot);
    const std::uint32_t net_index = per_client_.occupy({slot, none, audience::non_owner}, {.initial = true});
    relevant_.set(slot, {audience::non_owner, net_index});
    indexes |= bit_of(net_index);
    const bool page_is_full = per_client_.baselines().page(page_of(net_index)).members == ~IndexMask{0};
    if (--most == 0 || waiting_.empty() || page_is_full) return {page_of(net_index), indexes};
  }
}

std::uint32_t ReplicationState::pin(NetIndex net_index) {
  const std::uint32_t number =
      net_index.space == IndexSpace::per_client ? net_index.number : move_to_per_client(net_index.number, true);
  per_client_.pin(number);
  return number;
}

ReplicationState::NetIndex ReplicationState::index_of(std::uint32_t slot) const {
  if (const std::uint32_t own = relevant_[slot].net_index; own != none) return {IndexSpace::per_client, own};
  const std::uint32_t active = history_->active_of(slot);
  return {IndexSpace::shared, shared_page_baselines_.has(active) ? active : none};
}

ReplicationState::NetIndex ReplicationState::ensure_index(std::uint32_t slot) {
  if (is_waiting(slot)) place(slot, audience::non_owner, withdraw(slot));
  return index_of(slot);
}

std::vector<std::pair<Life, ReplicationState::NetIndex>> ReplicationState::removed_entities() const {
  std::vector<std::pair<Life, NetIndex>> indexes;
  per_client_.for_each_removed([&](std::uint32_t number, const PerClientIndexes::Removed& removed) {
    indexes.emplace_back(removed.life, NetIndex{IndexSpace::per_client, number});
  });
  for (std::size_t page = 0; page < shared_page_baselines_.pages(); ++page) {
    for_each_index(page, history_->page(page).dead & shared_page_baselines_.page(page).members,
                   [&](std::uint32_t active) {
                     indexes.emplace_back(history_->active(active).remains->life, NetIndex{IndexSpace::shared, active});
                   });
  }
  return indexes;
}

RecordSource ReplicationState::source(NetIndex net_index) const {
  if (net_index.space == IndexSpace::shared) return history_->source_of_active(net_index.number, audience::non_owner);
  const PerClientIndexes::Entry& own = per_client_[net_index.number];
  if (own.active != none) return history_->source_of_active(own.active, own.audience_mask);
  if (own.slot != none)
    return own.audience_mask != 0 ? history_->source_of_slot(own.slot, own.audience_mask)
                                  : RecordSource{history_->life(own.slot)};
  const PerClientIndexes::Removed& removed = per_client_.removed(net_index.number);
  return removed.remains ? removed.remains->source(own.audience_mask) : RecordSource{removed.life};
}

Tick ReplicationState::changed_at(NetIndex net_index) const {
  if (net_index.space == IndexSpace::shared) return history_->active(net_index.number).changed_at;
  const PerClientIndexes::Entry& own = per_client_[net_index.number];
  if (own.audience_mask == 0) return 0;
  return own.slot != none ? history_->changed_at(own.slot)
                          : per_client_.removed(net_index.number).remains->destroyed_at;
}

void ReplicationState::await_view() {
  is_first_view_ = is_partial_;
  for (const IndexSpace space : index_spaces) {
    BaselineTable& table = baselines(space);
    for (std::size_t page = 0; page < table.pages(); ++page) table.add_to_first_view(page, table.page(page).absent);
  }
  for (const auto& [life, removed] : removed_entities())
    baselines(removed.space).add_to_first_view(page_of(removed.number), bit_of(removed.number));
}

bool ReplicationState::holds_exactly_its_view() const {
  const auto lacks_some = [](const BaselineTable::Page& page) { return page.absent != 0; };
  if (!waiting_.empty() || per_client_.pending_removals() != 0 ||
      std::ranges::any_of(per_client_.baselines().all_pages(), lacks_some))
    return false;
  for (std::size_t page = 0; page < shared_page_baselines_.pages(); ++page) {
    const IndexMask dying =
        history_->page(page).dead & shared_page_baselines_.page(page).members & ~shared_page_baselines_.current(page);
    if (dying != 0 || lacks_some(shared_page_baselines_.page(page))) return false;
  }
  return true;
}

std::uint32_t ReplicationState::next_visible() {
  const std::uint32_t slot = relevant_.is_global() ? history_->alive().next(cursor_) : relevant_.next(cursor_);
  return slot != none && audience_mask(slot) != 0 && !history_->is_destroyed(slot) ? slot : none;
}

}  // namespace tandem::replication
