#include "replication/server/client_rates.hpp"

#include <functional>

namespace tandem::replication {
namespace {

// Longer than any client's delays, and than the usual window of lag compensation.
constexpr Tick seconds_remembered = 3;

}  // namespace

void ClientRates::start_following(Tick least_delay) {
  least_delay_ = least_delay;
  unheard_.resize(seconds_remembered * schedule.tick_rate);
}

// A client's own delay lets it lose one snapshot. This lets it lose one update of the entity.
Tick ClientRates::delay_for(std::uint64_t spacing) const {
  const Tick interval = schedule.tick_of(spacing);
  return interval < least_delay_ ? 0 : std::min(2 * (interval - schedule.tick_of(1)), schedule.tick_rate);
}

ClientRates::News ClientRates::review(const ReplicationState& state, const PacingRules& rules,
                                      const ClientInterest& client) {
  News news;
  if (!rules.has_had_intervals() || !state.has_started()) return news;
  const auto review_index = [&](IndexSpace space, std::uint32_t net_index) {
    const RecordSource source = state.source({space, net_index});
    if (source.slot == none) return;
    const bool is_owned = client.owned.find(source.slot) != nullptr;
    const std::uint64_t wanted = is_owned ? 1 : schedule.snapshots_in(rules.interval(source, client));
    const auto [found, is_new] = entries_.try_emplace(source.life.id);
    Entry& entry = found->second;
    const EntityRate told = entry.rate;
    // After the first review, an entity with no entry is new to the client or has been at rest. Its delay can jump.
    if (is_new &&
        (has_reviewed_ || (state.baselines(space).page(page_of(net_index)).absent & bit_of(net_index)) != 0)) {
      entry.covered = entry.planned = entry.spacing = wanted;
      entry.rate.old_delay = entry.rate.delay = delay_for(wanted);
    }
    entry.page = page_of(net_index);
    review_entry(entry, wanted, state.history().now());
    if (entry.rate != told) news.emplace_back(source.life.id, entry.rate);
  };
  for (const IndexSpace space : index_spaces) {
    for (std::size_t page = 0; page < state.baselines(space).pages(); ++page)
      for_each_index(page, state.due(space, page), std::bind_front(review_index, space));
  }
  has_reviewed_ = true;
  forget_unseen(state, news);
  return news;
}

void ClientRates::review_entry(Entry& entry, std::uint64_t wanted, Tick now) const {
  if (now >= entry.rate.settles_at()) entry.covered = entry.planned;
  // A change replaces the last, so that must be over on the client's screen too.
  const bool may_change = entry.rate.since == 0 || now >= entry.rate.settles_at() + schedule.tick_rate / 2;
  if (wanted != entry.planned && may_change) {
    entry.rate = {0, now, entry.rate.delay, delay_for(wanted)};
    entry.planned = wanted;
    entry.covered = std::min(entry.covered, wanted);
  }
  if (const std::uint64_t spacing = std::min(wanted, entry.covered); spacing != entry.spacing) {
    entry.old_spacing = std::exchange(entry.spacing, spacing);
    entry.spaced_at = now;
  }
  entry.rate.interval = entry.spacing > 1 ? schedule.tick_of(entry.spacing) : 0;
  entry.seen_at = now;
}

void ClientRates::forget_unseen(const ReplicationState& state, News& news) {
  const SnapshotHistory& history = state.history();
  if (history.now() < swept_at_ + schedule.tick_rate) return;
  swept_at_ = history.now();
  for (auto next = entries_.begin(); next != entries_.end();) {
    auto& [id, entry] = *next;
    const std::uint32_t slot = history.slot_of(id);
    if (history.alive().contains(slot) && state.audience_mask(slot) != 0) entry.seen_at = swept_at_;
    const bool is_gone = entry.seen_at + seconds_remembered * schedule.tick_rate < swept_at_;
    if (is_gone && entry.rate != EntityRate{}) news.emplace_back(id, EntityRate{});
    next = is_gone ? entries_.erase(next) : std::next(next);
  }
}

bool ClientRates::has_turn(const RecordSource& source, unsigned interval, std::size_t page,
                           std::uint64_t snapshot) const {
  const auto found = source.slot != none ? entries_.find(source.life.id) : entries_.end();
  return (snapshot + page) % (found != entries_.end() ? found->second.spacing : schedule.snapshots_in(interval)) == 0;
}

void ClientRates::sent(Tick tick) {
  if (is_following()) unheard_[tick % unheard_.size()] = tick;
}

void ClientRates::delivered(Tick tick) {
  if (!is_following()) return;
  delivered_ = std::max(delivered_, tick);
  if (Tick& unheard = unheard_[tick % unheard_.size()]; unheard == tick) unheard = 0;
}

Shown ClientRates::shown(EntityId entity, double moment, Tick now) const {
  const auto found = entries_.find(entity);
  const Entry entry = found != entries_.end() ? found->second : Entry{};
  const double at = std::max(moment - entry.rate.delay_at(moment), 0.0);
  const auto was_received = [&](std::uint64_t snapshot) {
    const Tick tick = schedule.tick_of(snapshot);
    return (snapshot + entry.page) % (tick < entry.spaced_at ? entry.old_spacing : entry.spacing) == 0 &&
           !was_lost(tick);
  };
  std::uint64_t before = schedule.number_at(static_cast<Tick>(at));
  std::uint64_t after = before + 1;
  // Across a longer gap a client does not blend, but waits.
  const std::uint64_t reach = std::min(2 * std::max(entry.spacing, entry.old_spacing), schedule.send_rate);
  for (std::uint64_t left = std::min(reach, before); left > 0 && !was_received(before); --left) --before;
  for (std::uint64_t left = reach; left > 0 && !was_received(after); --left) ++after;
  return {at, schedule.tick_of(before), std::min(schedule.tick_of(after), now)};
}

}  // namespace tandem::replication
