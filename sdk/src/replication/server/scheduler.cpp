#include "replication/server/scheduler.hpp"

#include <algorithm>
#include <functional>

namespace tandem::replication {
namespace {

// Importance is looked up again this often while an entity waits.
constexpr unsigned snapshots_per_review = 16;
constexpr std::size_t large_backlog = 512;

}  // namespace

std::size_t Scheduler::choose(ReplicationState& state, const ClientInterest& client, const ClientRates& rates,
                              std::size_t most, Turns& turns) {
  // Even a client that owns more than fits hears of the rest.
  const std::size_t owned = choose_owned(state, client, std::max<std::size_t>(most - most / 4, 1));
  const std::size_t others = most == 0 ? 0 : std::max<std::size_t>(most - owned, 1);
  const std::size_t backlog = count_waiting(state, Updates::all);
  if (backlog <= large_backlog) return choose_by_priority(state, client, rates, Updates::all, others);

  // Removals and changes get half of the room each, and whatever the other leaves.
  const std::size_t removals = count_waiting(state, Updates::removals);
  const std::size_t changes = backlog - removals;
  const std::size_t for_removals = std::min(removals, others - std::min(changes, others / 2));
  const std::size_t for_changes = std::min(changes, others - for_removals);
  choose_in_turn(state, Updates::removals, for_removals, turns.removals);
  if (!rules_.treats_all_alike(client))
    return removals - for_removals + choose_by_priority(state, client, rates, Updates::changes, for_changes);
  choose_in_turn(state, Updates::changes, for_changes, turns.changes);
  return backlog - for_removals - for_changes;
}

// Those that the client has, and that are due and not chosen yet.
IndexMask Scheduler::waiting(const ReplicationState& state, IndexSpace space, std::size_t page, Updates updates) const {
  const IndexMask indexes = state.due(space, page) & ~state.baselines(space).page(page).absent & ~chosen(space, page);
  if (updates == Updates::all) return indexes;
  return indexes & (updates == Updates::removals ? state.destroyed(space, page) : ~state.destroyed(space, page));
}

std::size_t Scheduler::count_waiting(const ReplicationState& state, Updates updates) const {
  std::size_t count = 0;
  for (const IndexSpace space : index_spaces) {
    for (std::size_t page = 0; page < state.baselines(space).pages(); ++page)
      count += count_of(waiting(state, space, page, updates));
  }
  return count;
}

// At least `count` must be waiting.
void Scheduler::choose_in_turn(const ReplicationState& state, Updates updates, std::size_t count, std::uint32_t& turn) {
  const std::size_t shared_pages = state.baselines(IndexSpace::shared).pages();
  const std::size_t pages = shared_pages + state.baselines(IndexSpace::per_client).pages();
  while (count > 0) {
    if (page_of(turn) >= pages) turn = 0;
    const IndexSpace space = page_of(turn) < shared_pages ? IndexSpace::shared : IndexSpace::per_client;
    const std::size_t page = page_of(turn) - (space == IndexSpace::shared ? 0 : shared_pages);
    const IndexMask ahead = waiting(state, space, page, updates) & ~(bit_of(turn) - 1);
    const IndexMask indexes = lowest(ahead, count);
    chosen_in(space, page) |= indexes;
    count -= count_of(indexes);
    turn += (indexes == ahead ? page_size : wire::width_of(indexes)) - turn % page_size;
  }
}

std::size_t Scheduler::choose_by_priority(ReplicationState& state, const ClientInterest& client,
                                          const ClientRates& rates, Updates updates, std::size_t most) {
  candidates_.clear();
  for (const IndexSpace space : index_spaces) {
    for (std::size_t page = 0; page < state.baselines(space).pages(); ++page)
      add_candidates(state, client, rates, space, page, waiting(state, space, page, updates));
  }
  const std::size_t taken = std::min(most, candidates_.size());
  std::ranges::nth_element(candidates_, candidates_.begin() + taken, std::greater{});
  for (const std::uint64_t candidate : std::span(candidates_).first(taken)) {
    const auto space = static_cast<IndexSpace>(~candidate >> 31 & 1);
    const auto net_index = static_cast<std::uint32_t>(~candidate & wire::low_bits(31));
    chosen_in(space, page_of(net_index)) |= bit_of(net_index);
    state.baselines(space).priority(page_of(net_index)).accumulated[net_index % page_size] = 0;
  }
  return candidates_.size() - taken;
}

std::size_t Scheduler::choose_owned(const ReplicationState& state, const ClientInterest& client, std::size_t most) {
  for (const IndexSpace space : index_spaces) {
    chosen_[static_cast<std::size_t>(space)].assign(state.baselines(space).pages(), 0);
  }
  std::size_t count = 0;
  client.owned.for_each_slot([&](std::uint32_t slot) {
    if (count == most) return;
    const auto [space, net_index] = state.index_of(slot);
    if (net_index == none || (state.due(space, page_of(net_index)) & bit_of(net_index)) == 0) return;
    chosen_in(space, page_of(net_index)) |= bit_of(net_index);
    count += (state.baselines(space).page(page_of(net_index)).absent & bit_of(net_index)) == 0 ? 1 : 0;
  });
  return count;
}

void Scheduler::add_candidates(ReplicationState& state, const ClientInterest& client, const ClientRates& rates,
                               IndexSpace space, std::size_t page, IndexMask indexes) {
  if (indexes == 0) return;
  BaselineTable::Priority& priority = state.baselines(space).priority(page);
  const std::uint64_t snapshot = rates.schedule.number_at(state.history().now());
  const bool reviews = (snapshot + page) % snapshots_per_review == 0;
  for_each_index(page, indexes, [&](std::uint32_t net_index) {
    float& accumulated = priority.accumulated[net_index % page_size];
    float& per_tick = priority.per_tick[net_index % page_size];
    // One that missed its turn for lack of room does not wait for the next.
    if (accumulated == 0 && rules_.has_intervals()) {
      const RecordSource source = state.source({space, net_index});
      if (!rates.has_turn(source, rules_.interval(source, client), page, snapshot)) return;
    }
    if (accumulated == 0 || reviews) per_tick = rules_.importance(state.source({space, net_index}), client);
    accumulated += per_tick;
    // Ties go by network index, which keeps neighbours together and so their chunk small.
    const std::uint32_t place = static_cast<std::uint32_t>(space) << 31 | net_index;
    candidates_.push_back(std::uint64_t{std::bit_cast<std::uint32_t>(accumulated)} << 32 | ~place);
  });
}

}  // namespace tandem::replication
