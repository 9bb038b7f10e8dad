#include "replication/server/interest/view_budget.hpp"

namespace tandem::replication {
namespace {

// How much of each cheaper kind of work makes one unit.
constexpr std::size_t distances_per_change = 64;
constexpr std::size_t evaluations_per_change = 8;
constexpr std::size_t deltas_per_change = 6;
// An entity that enters a view costs this many.
constexpr std::size_t changes_per_entry = 3;

// For each unit of the budget, a tick has time for this many deltas besides.
constexpr std::size_t free_deltas = 4;

// This share of a budget is too little to queue for, so an ordinary client never waits for a crowd.
constexpr std::size_t small_work_share = 512;
constexpr std::size_t least_quota_share = 2048;

std::size_t share_of(std::size_t count, float share) {
  return static_cast<std::size_t>(static_cast<float>(count) * std::min(share, 1.0F));
}

}  // namespace

void ViewBudget::enlist(ClientRules& client, bool wants_more_spawns) {
  client.turnover = std::max(client.turnover, client.viewpoint().turnover);
  // While a view moves faster than its quota fills it, arrivals that never get their turn would pile up.
  if (const std::size_t waiting = client.arrivals.size(); waiting > 2 * client.state.listed() + 2048)
    client.stale |= waiting > 2 * claim_for_whole_view(client).entering;
  Claim claim = client.stale ? claim_for_whole_view(client) : claim_for_changes(client);
  if (wants_more_spawns) claim.entering = SIZE_MAX;
  claims_.push_back(claim);
}

ViewBudget::Claim ViewBudget::claim_for_changes(ClientRules& client) const {
  const std::size_t marks = client.marked.visibility_marks;
  std::size_t distances = 0;
  std::size_t entering = marks;
  std::size_t asked_again = 0;
  for (const Sweep& sweep : client.viewpoint().sweeps) {
    distances += sweep.candidates;
    entering += share_of(sweep.candidates / 2, sweep.share_gained());
    asked_again += rules_.predicate ? sweep.candidates / 2 : 0;
  }
  const std::size_t listed = client.state.listed();
  const std::size_t leaving = std::min(listed, marks / 2 + share_of(listed, client.turnover));
  const std::size_t evaluations = entering + asked_again + leaving;
  const std::size_t waiting = rules_.is_global(client) ? rules_.history.mass_spawns().size() : client.arrivals.size();
  return {&client, distances / distances_per_change + evaluations / evaluations_per_change + leaving,
          entering + waiting};
}

ViewBudget::Claim ViewBudget::claim_for_whole_view(ClientRules& client) const {
  const ClientRules& viewpoint = client.viewpoint();
  const std::size_t entities = rules_.history.entity_count();
  if (rules_.is_global(client))
    return {&client, entities / (rules_.predicate ? evaluations_per_change : distances_per_change), entities};
  std::size_t distances = 0;
  for (const Watches::Watch* watch : viewpoint.watches)
    distances += watch->grid != nullptr ? watch->grid->count_around(*watch) : 0;
  std::size_t in_view = distances / 2 + rules_.shown_to_all.size() + viewpoint.shown.size() + viewpoint.owned.size();
  if (rules_.sees_everywhere(client)) {
    in_view += entities - std::min(entities, rules_.placed.size());
    for (const RoomId room : viewpoint.rooms) in_view += rules_.rooms.at(room).placed.size();
  }
  const std::size_t listed = client.state.listed();
  return {&client,
          distances / distances_per_change + (in_view + listed) / evaluations_per_change +
              share_of(listed, client.turnover),
          in_view};
}

void ViewBudget::share_out(std::size_t changes_per_tick, std::size_t unshared_deltas) {
  changing_.clear();
  replacing_.clear();
  for (Claim& claim : claims_) {
    ClientRules& client = *claim.client;
    // A global view has little to lose, and keeps what waits to enter by itself.
    const bool can_wait = !client.has_view || !(rules_.is_global(client) || client.state.is_global());
    if (can_wait && claim.work > changes_per_tick / small_work_share) {
      (client.stale ? replacing_ : changing_).push_back(&claim);
    } else {
      client.paused_at = 0;
    }
  }
  // A whole view costs more than its changes. In one queue, those who had to wait would crowd out the others, and it
  // would never end. So each kind has half of the budget, and whatever the other leaves.
  const std::size_t budget = changes_per_tick + changes_per_tick / 4;
  std::size_t to_replace = 0;
  for (const Claim* claim : replacing_) to_replace += claim->work;
  std::size_t spent = take_turns(changing_, budget - std::min(to_replace, budget / 2));
  spent += take_turns(replacing_, budget - std::min(spent, budget / 2));
  for (Claim& claim : claims_) {
    ClientRules& client = *claim.client;
    if (client.paused_at == 0) {
      client.has_view = true;
      client.turnover = 0;
    } else {
      if (!std::exchange(client.stale, true))
        client.turnover +=
            static_cast<float>(client.marked.visibility_marks) / 2 / static_cast<float>(client.state.listed() + 1);
      claim.entering = 0;
    }
  }
  // Deltas and turns come first, and entities enter in the time that is left.
  const std::size_t excess_deltas = unshared_deltas - std::min(unshared_deltas, free_deltas * changes_per_tick);
  const std::size_t taken = (spent + excess_deltas / deltas_per_change) / changes_per_entry;
  thin_partial_views(excess_deltas != 0);
  set_quotas(changes_per_tick - std::min(taken, changes_per_tick * 2 / 3));
}

// Views that are still filling all differ, so they cannot share deltas. They get those in every second snapshot.
void ViewBudget::thin_partial_views(bool thins) const {
  for (const Claim& claim : claims_) {
    ClientRules& client = *claim.client;
    client.is_thinned = thins && client.state.is_partial();
  }
}

// Those who have waited longest go first, and of the rest the cheapest. The first always goes. Gives their work.
std::size_t ViewBudget::take_turns(std::vector<Claim*>& claims, std::size_t budget) const {
  for (Claim* claim : claims) {
    if (claim->client->paused_at == 0) claim->client->paused_at = rules_.history.now();
  }
  std::ranges::sort(claims, {}, [](const Claim* claim) {
    return std::tuple(claim->client->paused_at, claim->work, claim->client->id);
  });
  std::size_t spent = 0;
  for (Claim* claim : claims) {
    if (spent >= budget) break;
    spent += claim->work;
    claim->client->paused_at = 0;
  }
  return spent;
}

// Modest wishes are met, and the others get equal parts of the rest. What is over is for guesses that were too low.
void ViewBudget::set_quotas(std::size_t budget) {
  wishes_.clear();
  for (const Claim& claim : claims_) {
    if (claim.entering != 0) wishes_.push_back(claim.entering);
  }
  std::ranges::sort(wishes_);
  std::size_t left = budget;
  std::size_t most = 0;
  for (std::size_t i = 0; i < wishes_.size(); ++i) {
    most = std::min(wishes_[i], left / (wishes_.size() - i));
    left -= most;
  }
  const std::size_t spare = left / std::max<std::size_t>(wishes_.size(), 1);
  const std::size_t least = std::max<std::size_t>(budget / least_quota_share, 1);
  for (const Claim& claim : claims_) claim.client->quota = std::max(std::min(claim.entering, most) + spare, least);
}

}  // namespace tandem::replication
