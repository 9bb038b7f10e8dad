#include "replication/journal.hpp"

#include <cassert>

#include "base/recycle.hpp"

namespace tandem::replication {
namespace {

using detail::Access;

constexpr Reach all = ~Reach{0};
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

TANDEM_WHOLE void Journal::commit(const ChangeSet& changes) {
  retire_last_tick();
  assert(changes.tick() == now() + 1);
  catalog_.follow(manager_.schema());
  history_.advance(changes.tick());
  std::fill_n(changes_[now()], pages(), 0);
  if (track_of_slot_.size() < slots_.size()) {
    grow(track_of_slot_, slots_.size(), none);
    grow(news_, slots_.size() / page_seats + 1);
  }

  for (const Change& change : changes) {
    if (change.created()) {
      has_lifecycle_news_ = true;
      if (!change.destroyed()) note_birth(change);
      continue;
    }
    const std::uint32_t number = track_of_slot_[change.slot()];
    // Changes tend to come in the order of their tracks.
    warm_track(number + 16);
    const RowPlan* plan = number != none ? tracks_[number].plan.get() : nullptr;
    const bool only_values = !change.destroyed() && !change.reshaped() && !change.owner_changed();
    if (plan != nullptr && only_values && (change.dirty() & ~plan->dirty) == 0) {
      announce(number, refill_row(tracks_[number], change.entity(), change.dirty()), 0);
    } else {
      commit_any(changes, change);
    }
  }
  admit_spawns();
  sweep();
  note_unused_ids();
}

void Journal::note_birth(const Change& change) {
  const EntityId id = change.entity().id();
  const bool was_unused = first_unused_ <= id && id < end_of_unused_;
  if (id <= highest_destroyed_ && !was_unused) born_[change.slot()] = now();
  flood_.push_back(change.slot());
}

void Journal::note_unused_ids() {
  const IdRange free = manager_.free_ids();
  const EntityId end(free.first.value() + free.count);
  // A new range may cover IDs that were restored and destroyed before.
  if (std::exchange(end_of_unused_, end) != end) first_unused_ = EntityId(highest_destroyed_.value() + 1);
  first_unused_ = std::max(first_unused_, free.first);
}

TANDEM_SELDOM void Journal::retire_last_tick() {
  for (const auto* news : {&opened_, &destroyed_}) {
    for (const std::uint32_t number : *news) news_[page_of(tracks_[number].slot)] = 0;
  }
  for (const std::uint32_t number : destroyed_) {
    const std::uint32_t slot = std::exchange(tracks_[number].slot, none);
    alive_.erase(slot);
    born_.erase(slot);
    track_of_slot_[slot] = none;
  }
  for (const std::uint32_t number : closing_) {
    if (tracks_[number].slot != none) track_of_slot_[tracks_[number].slot] = none;
    tracks_[number] = {};
    first_free_page_ = std::min<std::size_t>(first_free_page_, page_of(number));
  }
  track_count_ -= closing_.size();
  for (TrackPage& page : pages_)
    page = {page.occupied & ~page.closing, page.touched, page.touched_lately, page.dead & ~page.closing,
            page.with_rows};
  if (!closing_.empty()) {
    while (!pages_.empty() && pages_.back().occupied == 0) pages_.pop_back();
    first_free_page_ = std::min(first_free_page_, pages());
    changes_.resize(pages());
    tracks_.resize(pages() * page_seats);
    if (tracks_.capacity() > 4 * tracks_.size() + 1024) tracks_.shrink_to_fit();
    if (plans_.size() > 2 * track_count_ + 64)
      std::erase_if(plans_, [](const auto& plan) { return plan.second.use_count() == 1; });
  }
  for (std::vector<std::uint32_t>* news : {&opened_, &destroyed_, &closing_, &flood_}) recycle(*news);
  unbinds_ = has_lifecycle_news_ = false;
}

TANDEM_SELDOM void Journal::admit_spawns() {
  for (const std::uint32_t slot : flood_) alive_.insert(slot);
  if (flood_.size() > most_tracked_spawns) return;
  for (const std::uint32_t slot : flood_) {
    const std::uint32_t number = open_track(slot);
    pages_[page_of(number)].spawned |= bit_of(number);
    // If its like are moving, it probably will, and its spawn may as well bind its seat.
    const auto plan = plans_.find(Access::layout(*slots_[slot]).serial);
    if (plan != plans_.end() && plan->second.use_count() > 1) {
      replan(tracks_[number]);
      if (tracks_[number].plan) refill_row(tracks_[number], *slots_[slot], ~std::uint64_t{0});
    }
    announce(number, all, 0);
  }
  flood_.clear();
}

TANDEM_SELDOM void Journal::commit_any(const ChangeSet& changes, const Change& change) {
  has_lifecycle_news_ |= change.destroyed() || change.owner_changed();
  std::uint32_t number = track_of_slot_[change.slot()];
  const bool was_tracked = number != none;
  const News news = stamp(changes, change, was_tracked ? tracks_[number].plan.get() : nullptr);
  if (!was_tracked && news.audiences == 0 && !change.destroyed()) return;
  if (!was_tracked) number = open_track(change.slot());
  if (change.destroyed()) return bury(number, change);

  Track& track = tracks_[number];
  Reach unbound_for = news.audiences;
  if (track.plan || (was_tracked && news.numbers_changed)) unbound_for |= replan(track);
  const Reach changed_for = unbound_for | (track.plan ? refill_row(track, change.entity(), ~std::uint64_t{0}) : 0);
  announce(number, changed_for, was_tracked ? unbound_for : 0);
}

// Stamps what changed outside the entity's row.
Journal::News Journal::stamp(const ChangeSet& changes, const Change& change, const RowPlan* plan) {
  const Entity& entity = change.entity();
  const detail::Layout& layout = Access::layout(entity);
  const detail::Layout& old_layout = *Access::old_layout(change);
  News news;
  const auto note = [&](std::uint32_t property, Reach audience) {
    if (audience != 0) stamps_[change.slot()].set(property, now());
    news.audiences |= audience;
  };
  if (change.owner_changed() && change.old_owner() != entity.owner()) note(Stamps::owner, all);
  for (const detail::Column& column : layout.columns) {
    const wire::Format& format = catalog_[column.index];
    if (format.audience == 0 || !change.touched(layout.number_of(column))) continue;
    const detail::Column* old = change.reshaped() ? old_layout.find(column.info->id) : &column;
    if (old == nullptr) {
      note(Stamps::shape, format.audience);
    } else if (is_fixed(column.kind)) {
      if (plan != nullptr && plan->has(column.index)) continue;
      if (same_words(format, Access::values(entity) + column.offset, Access::old_values(changes, change) + old->offset))
        continue;
      lively_.insert(column.index);
      news.numbers_changed = true;
    }
    note(column.index, format.audience);
  }
  if (!change.reshaped()) return news;
  for (const detail::Column& old : old_layout.columns) {
    if (layout.find(old.info->id) == nullptr) note(Stamps::shape, catalog_[old.index].audience);
  }
  return news;
}

// Gives the audiences whose rows no longer fit.
Reach Journal::replan(Track& track) {
  std::shared_ptr<const RowPlan> plan = plan_for(Access::layout(*track.entity));
  if (track.plan && track.plan->properties == plan->properties) {
    track.plan = std::move(plan);
    return 0;
  }
  drop_row(track, now());
  if (plan->fields.empty()) return all;
  pages_[page_of(number_of(track))].with_rows |= bit_of(number_of(track));
  track.row = history_.allocate(plan->columns.size(), now());
  if (Stamps* stamps = stamps_.find(track.slot)) {
    for (const std::uint32_t property : plan->properties) stamps->erase(property);
    if (stamps->empty()) stamps_.erase(track.slot);
  }
  track.plan = std::move(plan);
  return all;
}

// Gives the audiences of the words that changed.
Reach Journal::refill_row(const Track& track, const Entity& entity, std::uint64_t dirty) {
  const std::byte* const values = Access::values(entity);
  Word* const row = history_.frame(now()) + track.row;
  Reach changed_for = 0;
  for (const RowPlan::Field& field : track.plan->fields) {
    if ((field.dirty & dirty) == 0) continue;
    Word* word = row + field.first_word;
    Word differences = 0;
    field.format->for_each_word(field.kind, values + field.offset, [&](Word value) {
      differences |= *word ^ value;
      *word++ = value;
    });
    changed_for |= field.audience & wire::mask_if(differences != 0);
  }
  return changed_for;
}

void Journal::drop_row(Track& track, Tick stamp) {
  if (!track.plan) return;
  for (const std::uint32_t property : track.plan->properties) stamps_[track.slot].set(property, stamp);
  pages_[page_of(number_of(track))].with_rows &= ~bit_of(number_of(track));
  history_.release(track.row, track.plan->columns.size());
  track.plan.reset();
}

std::shared_ptr<const RowPlan> Journal::plan_for(const detail::Layout& layout) {
  std::shared_ptr<const RowPlan>& known = plans_[layout.serial];
  if (known && known->lively == lively_.size()) return known;
  RowPlan plan{.lively = lively_.size()};
  for (const detail::Column& column : layout.columns) {
    const wire::Format& format = catalog_[column.index];
    const std::uint32_t number = layout.number_of(column);
    const std::uint64_t dirty = std::uint64_t{1} << std::min(number, detail::first_wide_column);
    const bool in_row =
        lively_.contains(column.index) && plan.columns.size() + wire::max_value_words <= wire::max_row_words;
    if (in_row) {
      plan.fields.push_back({&format, is_real(column.kind) ? ~std::uint64_t{0} : dirty,
                             static_cast<std::uint32_t>(plan.columns.size()), column.offset, format.audience,
                             column.kind});
      plan.properties.push_back(column.index);
      format.append_columns(plan.columns);
    }
    if ((in_row || format.audience == 0) && number < detail::first_wide_column) plan.dirty |= dirty;
  }
  return known = std::make_shared<const RowPlan>(std::move(plan));
}

void Journal::bury(std::uint32_t number, const Change& change) {
  Track& track = tracks_[number];
  const Life life{change.entity().id(), born(track.slot)};
  highest_destroyed_ = std::max(highest_destroyed_, life.id);
  drop_row(track, change.dirty() != 0 ? now() : track.changed_at);
  track.remains = std::make_shared<const Remains>(Remains{change.remains(), stamps_of(track.slot), life});
  track.entity = change.remains().get();
  stamps_.erase(track.slot);
  pages_[page_of(number)].destroyed |= bit_of(number);
  pages_[page_of(number)].dead |= bit_of(number);
  destroyed_.push_back(number);
  news_[page_of(track.slot)] |= bit_of(track.slot);
  announce(number, all, all);
}

std::uint32_t Journal::open_track(std::uint32_t slot) {
  assert(alive_.contains(slot) && track_of_slot_[slot] == none);
  while (first_free_page_ < pages() && pages_[first_free_page_].occupied == ~Seats{0}) ++first_free_page_;
  if (first_free_page_ == pages()) {
    pages_.emplace_back();
    grow(tracks_, pages() * page_seats);
    changes_.resize(pages());
    changes_[now()][first_free_page_] = 0;
  }
  TrackPage& page = pages_[first_free_page_];
  const auto number = static_cast<std::uint32_t>(first_free_page_ * page_seats + std::countr_one(page.occupied));
  page.occupied |= bit_of(number);
  page.opened |= bit_of(number);
  tracks_[number].slot = slot;
  tracks_[number].entity = slots_[slot];
  track_of_slot_[slot] = number;
  opened_.push_back(number);
  news_[page_of(slot)] |= bit_of(slot);
  ++track_count_;
  return number;
}

void Journal::announce(std::uint32_t number, Reach changed_for, Reach unbound_for) {
  TrackPage& page = pages_[page_of(number)];
  page.touched_lately |= bit_of(number);
  if (changed_for == 0) return;
  Track& track = tracks_[number];
  track.changed_at = now();
  track.changed_for = changed_for;
  track.unbound_for = unbound_for;
  if ((changed_for & reach::onlooker) != 0) changes_[now()][page_of(number)] |= bit_of(number);
  if ((unbound_for & reach::onlooker) != 0) {
    page.unbound |= bit_of(number);
    unbinds_ = true;
  }
}

// Closes the tracks that have rested. It also empties pages that a past burst left sparse; the entities that are
// still changing then open new tracks further forward.
TANDEM_SELDOM void Journal::sweep() {
  constexpr unsigned ticks_per_visit = history_ticks / 4;
  for (std::size_t index = now() % ticks_per_visit; index < pages(); index += ticks_per_visit) {
    TrackPage& page = pages_[index];
    // Tracks with no row go sooner: each is a gap that costs bits in every chunk, and time for every client.
    page.touched |= page.touched_lately;
    page.closing = page.occupied & ~page.with_rows & ~std::exchange(page.touched_lately, 0);
    if (index % history_ticks == now() % history_ticks) {
      const bool is_outlying = index * page_seats > 3 * track_count_ + page_seats;
      page.closing |= page.occupied & (is_outlying ? ~Seats{0} : ~std::exchange(page.touched, 0));
    }
    for_each_seat(index, page.closing, [&](std::uint32_t number) {
      drop_row(tracks_[number], tracks_[number].changed_at);
      closing_.push_back(number);
    });
  }
}

const Stamps& Journal::stamps_of(std::uint32_t slot) const {
  const Stamps* stamps = stamps_.find(slot);
  return stamps != nullptr ? *stamps : no_stamps_;
}

Reach Journal::audiences(std::uint32_t slot) const {
  Reach audiences = 0;
  for (const detail::Column& column : Access::layout(entity(slot)).columns)
    audiences |= catalog_[column.index].audience;
  return audiences;
}

Tick Journal::changed_at(std::uint32_t slot) const {
  return track_of(slot) != none ? tracks_[track_of(slot)].changed_at : stamps_of(slot).latest();
}

Subject Journal::subject_of_track(std::uint32_t track, Reach reach) const {
  const Track& found = tracks_[track];
  if (found.remains) return found.remains->subject(reach);
  return {life(found.slot), found.entity, &stamps_of(found.slot), found.plan.get(), found.slot, reach};
}

Subject Journal::subject_of_slot(std::uint32_t slot, Reach reach) const {
  if (track_of(slot) != none) return subject_of_track(track_of(slot), reach);
  return {life(slot), slots_[slot], &stamps_of(slot), nullptr, slot, reach};
}

}  // namespace tandem::replication
