#include "replication/server/snapshot_history.hpp"

#include <cassert>

#include "base/recycle.hpp"

namespace tandem::replication {
namespace {

using detail::Access;

constexpr AudienceMask all = ~AudienceMask{0};
// More spawns than this in a tick reach clients as a first view does, and leave the shared pages dense.
constexpr std::size_t most_tracked_spawns = 1024;

bool same_words(const wire::Format& format, const std::byte* a, const std::byte* b) {
  std::array<Word, wire::max_value_words> first{};
  std::array<Word, wire::max_value_words> second{};
  format.quantize(format.type.kind, a, first.data());
  format.quantize(format.type.kind, b, second.data());
  return first == second;
}

}  // namespace

SnapshotHistory::SnapshotHistory(const EntityManager& manager, Tick first)
    : manager_(manager), slots_(Access::slots(manager)) {
  tuples_.advance(first - 1);
}

void SnapshotHistory::commit(const ChangeSet& changes, const ParallelFor& parallel_for) {
  assert(changes.tick() == now() + 1);
  retire_last_tick();
  catalog_.follow(manager_.schema());
  tuples_.advance(changes.tick());
  std::fill_n(changes_[now()], pages(), 0);
  if (active_of_slot_.size() < slots_.size()) {
    grow(active_of_slot_, slots_.size(), none);
    grow(activated_or_destroyed_, slots_.size() / page_size + 1);
  }
  if (std::exchange(has_begun_, true) || now() == 1) {
    commit_all(changes, parallel_for);
  } else {
    for (Entity* entity : slots_) {
      // One that is dirty was created after the tick ended.
      if (entity != nullptr && !is_local(entity->id()) && Access::dirty(*entity) == 0)
        mass_spawns_.push_back(entity->slot());
    }
  }
  admit_spawns();
  sweep();
  note_unused_ids();
}

void SnapshotHistory::commit_all(const ChangeSet& changes, const ParallelFor& parallel_for) {
  recycle(refills_);
  refills_.resize(changes.size());
  parallel_for(changes.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) refills_[i] = refill(changes[i]);
  });
  if (changes.size() > actives_.capacity()) {
    // Growing step by step would take a burst longer than all else.
    const auto wakes = [&](const Change& change) { return !change.created() && active_of(change.slot()) == none; };
    const std::size_t most = active_count_ + std::ranges::count_if(changes, wakes) + page_size;
    reserve(actives_, most);
    reserve(active_change_ticks_, most);
  }
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (const Refill done = refills_[i]; done.is_done != 0) {
      pages_[page_of(done.number)].touched_lately |= bit_of(done.number);
      changes_[now()][page_of(done.number)] |= done.changed_for_non_owners != 0 ? bit_of(done.number) : 0;
    } else if (!changes[i].created()) {
      commit_any(changes, changes[i]);
    } else {
      has_lifecycle_changes_ = true;
      if (!changes[i].destroyed()) note_birth(changes[i]);
    }
  }
}

// Does the usual change, of numbers that are in the tuple. It writes only what is the entity's own, so any thread may.
SnapshotHistory::Refill SnapshotHistory::refill(const Change& change) {
  if (change.created() || change.destroyed() || change.reshaped() || change.owner_changed()) return {};
  const std::uint32_t number = active_of_slot_[change.slot()];
  const TupleLayout* tuple_layout = number != none ? actives_[number].tuple_layout.get() : nullptr;
  if (tuple_layout == nullptr || (change.dirty() & ~tuple_layout->dirty) != 0) return {};
  const AudienceMask changed_for = refill_tuple(actives_[number], change.entity(), change.dirty());
  note_change(actives_[number], changed_for, 0);
  return {number & ~0U >> 2, 1, (changed_for & audience::non_owner) != 0 ? 1U : 0U};
}

void SnapshotHistory::note_birth(const Change& change) {
  const EntityId id = change.entity().id();
  const bool was_unused = first_unused_ <= id && id < end_of_unused_;
  if (id <= highest_destroyed_ && !was_unused) born_[change.slot()] = now();
  mass_spawns_.push_back(change.slot());
}

void SnapshotHistory::note_unused_ids() {
  const IdRange free = manager_.free_ids();
  const EntityId end(free.first.value() + free.count);
  // A new range may cover IDs that were restored and destroyed before.
  if (std::exchange(end_of_unused_, end) != end) first_unused_ = EntityId(highest_destroyed_.value() + 1);
  first_unused_ = std::max(first_unused_, free.first);
}

void SnapshotHistory::retire_last_tick() {
  for (const auto* list : {&activated_, &destroyed_}) {
    for (const std::uint32_t number : *list) activated_or_destroyed_[page_of(actives_[number].slot)] = 0;
  }
  for (const std::uint32_t number : destroyed_) {
    const std::uint32_t slot = std::exchange(actives_[number].slot, none);
    alive_.erase(slot);
    born_.erase(slot);
    active_of_slot_[slot] = none;
  }
  for (const std::uint32_t number : deactivated_) {
    if (const std::uint32_t slot = actives_[number].slot; slot != none) {
      active_of_slot_[slot] = none;
      if (!active_change_ticks_[number].empty())
        resting_change_ticks_[slot] = std::exchange(active_change_ticks_[number], {});
    }
    actives_[number] = {};
    first_free_page_ = std::min<std::size_t>(first_free_page_, page_of(number));
  }
  active_count_ -= deactivated_.size();
  for (ActivePage& page : pages_)
    page = {page.occupied & ~page.deactivated, page.touched, page.touched_lately, page.dead & ~page.deactivated,
            page.with_tuples};
  if (!deactivated_.empty()) {
    while (!pages_.empty() && pages_.back().occupied == 0) pages_.pop_back();
    first_free_page_ = std::min(first_free_page_, pages());
    changes_.resize(pages());
    actives_.resize(pages() * page_size);
    active_change_ticks_.resize(actives_.size());
    if (actives_.capacity() > 4 * actives_.size() + 1024) {
      actives_.shrink_to_fit();
      active_change_ticks_.shrink_to_fit();
    }
    if (tuple_layouts_.size() > 2 * active_count_ + 64)
      std::erase_if(tuple_layouts_, [](const auto& tuple_layout) { return tuple_layout.second.use_count() == 1; });
  }
  for (std::vector<std::uint32_t>* list : {&activated_, &destroyed_, &deactivated_, &mass_spawns_}) recycle(*list);
  unbinds_ = has_lifecycle_changes_ = false;
}

void SnapshotHistory::admit_spawns() {
  for (const std::uint32_t slot : mass_spawns_) alive_.insert(slot);
  if (mass_spawns_.size() > most_tracked_spawns) return;
  for (const std::uint32_t slot : mass_spawns_) {
    const std::uint32_t number = activate(slot);
    pages_[page_of(number)].spawned |= bit_of(number);
    // If others of its layout are moving, it probably will too, so its spawn may as well carry a tuple.
    const auto tuple_layout = tuple_layouts_.find(Access::layout(*slots_[slot]).serial);
    if (tuple_layout != tuple_layouts_.end() && tuple_layout->second.use_count() > 1) {
      lay_out_tuple(actives_[number]);
      if (actives_[number].tuple_layout) refill_tuple(actives_[number], *slots_[slot], ~std::uint64_t{0});
    }
    announce(number, all, 0);
  }
  mass_spawns_.clear();
}

// Any change but a spawn, and those that refill() does.
void SnapshotHistory::commit_any(const ChangeSet& changes, const Change& change) {
  has_lifecycle_changes_ |= change.destroyed() || change.owner_changed();
  std::uint32_t number = active_of_slot_[change.slot()];
  const bool was_active = number != none;
  // First, so that only the numbers that change in its last tick are stamped with that.
  if (was_active && change.destroyed()) drop_tuple(actives_[number], actives_[number].changed_at);
  const Changed changed = stamp(changes, change, was_active ? actives_[number].tuple_layout.get() : nullptr);
  number = active_of_slot_[change.slot()];
  if (change.destroyed()) return note_destroyed(number != none ? number : activate(change.slot()), change);
  if (number == none) return;

  ActiveEntity& active = actives_[number];
  if (active.tuple_layout && changed.audiences != 0 && !change.reshaped() &&
      active.changed_at + history_ticks < now()) {
    // It was at rest, and a record that binds it again would repeat all of its numbers.
    const AudienceMask moved_for = refill_tuple(active, change.entity(), ~std::uint64_t{0});
    drop_tuple(active, moved_for != 0 ? now() : active.changed_at);
    return announce(number, changed.audiences | moved_for, all);
  }
  AudienceMask unbound_for = changed.audiences;
  if (active.tuple_layout || (was_active && changed.numbers_changed)) unbound_for |= lay_out_tuple(active);
  const AudienceMask changed_for =
      unbound_for | (active.tuple_layout ? refill_tuple(active, change.entity(), ~std::uint64_t{0}) : 0);
  announce(number, changed_for, was_active ? unbound_for : 0);
}

// Notes the tick of what changed outside the entity's tuple. If that is anything, the entity becomes active.
SnapshotHistory::Changed SnapshotHistory::stamp(const ChangeSet& changes, const Change& change,
                                                const TupleLayout* tuple_layout) {
  const Entity& entity = change.entity();
  const detail::Layout& layout = Access::layout(entity);
  const detail::Layout& old_layout = *Access::old_layout(change);
  Changed changed;
  const auto note = [&](std::uint32_t property, AudienceMask audience) {
    if (audience == 0) return;
    if (active_of_slot_[change.slot()] == none) activate(change.slot());
    active_change_ticks_[active_of_slot_[change.slot()]].set(property, now());
    changed.audiences |= audience;
  };
  if (change.owner_changed() && change.old_owner() != entity.owner()) note(ChangeTicks::owner, all);
  for (const detail::Column& column : layout.columns) {
    const wire::Format& format = catalog_[column.index];
    if (format.audience == 0 || !change.touched(layout.number_of(column))) continue;
    const detail::Column* old = change.reshaped() ? old_layout.find(column.info->id) : &column;
    if (old == nullptr) {
      note(ChangeTicks::shape, format.audience);
    } else if (is_fixed(column.kind)) {
      if (tuple_layout != nullptr && tuple_layout->has(column.index)) continue;
      if (same_words(format, Access::values(entity) + column.offset, Access::old_values(changes, change) + old->offset))
        continue;
      changing_.insert(column.index);
      changed.numbers_changed = true;
    }
    if (is_collection(column.kind)) collection_edited_at_ = now();
    note(column.index, format.audience);
  }
  if (!change.reshaped()) return changed;
  for (const detail::Column& old : old_layout.columns) {
    if (layout.find(old.info->id) == nullptr) note(ChangeTicks::shape, catalog_[old.index].audience);
  }
  return changed;
}

// Chooses anew which properties the tuple holds. Gives all audiences if that changed, and otherwise none.
AudienceMask SnapshotHistory::lay_out_tuple(ActiveEntity& active) {
  std::shared_ptr<const TupleLayout> tuple_layout = tuple_layout_for(Access::layout(*active.entity));
  if (active.tuple_layout && active.tuple_layout->properties == tuple_layout->properties) {
    active.tuple_layout = std::move(tuple_layout);
    return 0;
  }
  drop_tuple(active, now());
  if (tuple_layout->fields.empty()) return all;
  pages_[page_of(number_of(active))].with_tuples |= bit_of(number_of(active));
  active.tuple = tuples_.allocate(tuple_layout->columns.size(), now());
  for (const std::uint32_t property : tuple_layout->properties) active_change_ticks_[number_of(active)].erase(property);
  active.tuple_layout = std::move(tuple_layout);
  return all;
}

// Gives the audiences of the words that changed.
AudienceMask SnapshotHistory::refill_tuple(const ActiveEntity& active, const Entity& entity, std::uint64_t dirty) {
  const std::byte* const values = Access::values(entity);
  Word* const tuple = tuples_.snapshot(now()) + active.tuple;
  AudienceMask changed_for = 0;
  for (const TupleLayout::Field& field : active.tuple_layout->fields) {
    if ((field.dirty & dirty) == 0) continue;
    Word* word = tuple + field.first_word;
    Word differences = 0;
    field.format->for_each_word(field.kind, values + field.offset, [&](Word value) {
      differences |= *word ^ value;
      *word++ = value;
    });
    changed_for |= field.audience & wire::mask_if(differences != 0);
  }
  return changed_for;
}

void SnapshotHistory::drop_tuple(ActiveEntity& active, Tick stamp) {
  if (!active.tuple_layout) return;
  for (const std::uint32_t property : active.tuple_layout->properties)
    active_change_ticks_[number_of(active)].set(property, stamp);
  pages_[page_of(number_of(active))].with_tuples &= ~bit_of(number_of(active));
  tuples_.release(active.tuple, active.tuple_layout->columns.size());
  active.tuple_layout.reset();
}

std::shared_ptr<const TupleLayout> SnapshotHistory::tuple_layout_for(const detail::Layout& layout) {
  std::shared_ptr<const TupleLayout>& known = tuple_layouts_[layout.serial];
  if (known && known->changing == changing_.size()) return known;
  TupleLayout tuple_layout{.changing = changing_.size()};
  for (const detail::Column& column : layout.columns) {
    const wire::Format& format = catalog_[column.index];
    const std::uint32_t number = layout.number_of(column);
    const std::uint64_t dirty = std::uint64_t{1} << std::min(number, detail::first_wide_column);
    const bool in_tuple = changing_.contains(column.index) &&
                          tuple_layout.columns.size() + wire::words_in(column.kind) <= wire::max_tuple_words;
    if (in_tuple) {
      tuple_layout.fields.push_back({&format, is_real(column.kind) ? ~std::uint64_t{0} : dirty,
                                     static_cast<std::uint32_t>(tuple_layout.columns.size()), column.offset,
                                     format.audience, column.kind});
      tuple_layout.properties.push_back(column.index);
      format.append_columns(tuple_layout.columns);
    }
    if ((in_tuple || format.audience == 0) && number < detail::first_wide_column) tuple_layout.dirty |= dirty;
  }
  return known = std::make_shared<const TupleLayout>(std::move(tuple_layout));
}

void SnapshotHistory::note_destroyed(std::uint32_t number, const Change& change) {
  ActiveEntity& active = actives_[number];
  const Life life{change.entity().id(), born(active.slot)};
  highest_destroyed_ = std::max(highest_destroyed_, life.id);
  active.remains = std::make_shared<const Remains>(
      Remains{change.remains(), std::exchange(active_change_ticks_[number], {}), life, now()});
  active.entity = change.remains().get();
  pages_[page_of(number)].destroyed |= bit_of(number);
  pages_[page_of(number)].dead |= bit_of(number);
  destroyed_.push_back(number);
  activated_or_destroyed_[page_of(active.slot)] |= bit_of(active.slot);
  announce(number, all, all);
}

std::uint32_t SnapshotHistory::activate(std::uint32_t slot) {
  assert(alive_.contains(slot) && active_of_slot_[slot] == none);
  while (first_free_page_ < pages() && pages_[first_free_page_].occupied == ~IndexMask{0}) ++first_free_page_;
  if (first_free_page_ == pages()) {
    pages_.emplace_back();
    grow(actives_, pages() * page_size);
    grow(active_change_ticks_, actives_.size());
    changes_.resize(pages());
    changes_[now()][first_free_page_] = 0;
  }
  ActivePage& page = pages_[first_free_page_];
  const auto number = static_cast<std::uint32_t>(first_free_page_ * page_size + std::countr_one(page.occupied));
  page.occupied |= bit_of(number);
  page.activated |= bit_of(number);
  actives_[number].slot = slot;
  actives_[number].entity = slots_[slot];
  active_of_slot_[slot] = number;
  if (ChangeTicks* change_ticks = resting_change_ticks_.find(slot)) {
    active_change_ticks_[number] = std::move(*change_ticks);
    resting_change_ticks_.erase(slot);
  }
  activated_.push_back(number);
  activated_or_destroyed_[page_of(slot)] |= bit_of(slot);
  ++active_count_;
  return number;
}

void SnapshotHistory::note_change(ActiveEntity& active, AudienceMask changed_for, AudienceMask unbound_for) const {
  if (changed_for == 0) return;
  active.changed_at = now();
  active.changed_for = changed_for;
  active.unbound_for = unbound_for;
}

void SnapshotHistory::announce(std::uint32_t number, AudienceMask changed_for, AudienceMask unbound_for) {
  ActivePage& page = pages_[page_of(number)];
  page.touched_lately |= bit_of(number);
  if (changed_for == 0) return;
  note_change(actives_[number], changed_for, unbound_for);
  if ((changed_for & audience::non_owner) != 0) changes_[now()][page_of(number)] |= bit_of(number);
  if ((unbound_for & audience::non_owner) != 0) {
    page.unbound |= bit_of(number);
    unbinds_ = true;
  }
}

// Deactivates the entities that have come to rest. It also empties pages that a past burst left sparse; those of their
// entities that are still changing become active again under lower numbers.
void SnapshotHistory::sweep() {
  constexpr unsigned ticks_per_visit = history_ticks / 4;
  for (std::size_t index = now() % ticks_per_visit; index < pages(); index += ticks_per_visit) {
    ActivePage& page = pages_[index];
    // An entity with no tuple gets no deltas, yet its index is a gap that every chunk of the page must encode. So it is
    // deactivated sooner.
    page.touched |= page.touched_lately;
    page.deactivated = page.occupied & ~page.with_tuples & ~std::exchange(page.touched_lately, 0);
    if (index % history_ticks == now() % history_ticks) {
      if (pages() <= lasting_pages) page.touched |= page.with_tuples;  // There is room for them to rest where they are.
      const bool is_outlying = index * page_size > 3 * active_count_ + page_size;
      page.deactivated |= page.occupied & (is_outlying ? ~IndexMask{0} : ~std::exchange(page.touched, 0));
    }
    for_each_index(index, page.deactivated, [&](std::uint32_t number) {
      drop_tuple(actives_[number], actives_[number].changed_at);
      deactivated_.push_back(number);
    });
  }
}

const ChangeTicks& SnapshotHistory::change_ticks_of(std::uint32_t slot) const {
  if (active_of(slot) != none) return active_change_ticks_[active_of(slot)];
  const ChangeTicks* change_ticks = resting_change_ticks_.find(slot);
  return change_ticks != nullptr ? *change_ticks : no_changes_;
}

AudienceMask SnapshotHistory::audiences(std::uint32_t slot) const {
  AudienceMask audiences = 0;
  for (const detail::Column& column : Access::layout(entity(slot)).columns)
    audiences |= catalog_[column.index].audience;
  return audiences;
}

Tick SnapshotHistory::changed_at(std::uint32_t slot) const {
  return active_of(slot) != none ? actives_[active_of(slot)].changed_at : change_ticks_of(slot).latest();
}

RecordSource SnapshotHistory::source_of_active(std::uint32_t active, AudienceMask audience_mask) const {
  const ActiveEntity& found = actives_[active];
  if (found.remains) return found.remains->source(audience_mask);
  return {life(found.slot),         found.entity, &active_change_ticks_[active],
          found.tuple_layout.get(), found.slot,   audience_mask};
}

RecordSource SnapshotHistory::source_of_slot(std::uint32_t slot, AudienceMask audience_mask) const {
  if (active_of(slot) != none) return source_of_active(active_of(slot), audience_mask);
  return {life(slot), slots_[slot], &change_ticks_of(slot), nullptr, slot, audience_mask};
}

}  // namespace tandem::replication
