#include "replication/server/scheduler.hpp"

#include <algorithm>
#include <functional>

namespace tandem::replication {
namespace {

// Importance is looked up again this often while an entity waits.
constexpr unsigned snapshots_per_review = 16;

}  // namespace

std::size_t Scheduler::choose(ReplicationState& state, const ClientInterest& client, const ClientRates& rates,
                              std::size_t most) {
  // Even a client that owns more than fits hears of the rest.
  const std::size_t owned = choose_owned(state, client, std::max<std::size_t>(most - most / 4, 1));
  const std::size_t others = most == 0 ? 0 : std::max<std::size_t>(most - owned, 1);
  candidates_.clear();
  for (const IndexSpace space : {IndexSpace::per_client, IndexSpace::shared}) {
    for (std::size_t page = 0; page < state.baselines(space).pages(); ++page)
      add_candidates(state, client, rates, space, page);
  }
  const std::size_t taken = std::min(others, candidates_.size());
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
  for (const IndexSpace space : {IndexSpace::per_client, IndexSpace::shared}) {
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
                               IndexSpace space, std::size_t page) {
  const IndexMask indexes = state.due(space, page) & ~state.baselines(space).page(page).absent & ~chosen(space, page);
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
