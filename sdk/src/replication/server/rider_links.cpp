#include "replication/server/rider_links.hpp"

#include <algorithm>
#include <array>

#include "replication/server/pending_entities.hpp"

namespace tandem::replication {
namespace {

bool may_be_owed(const ReplicationState& state, std::uint32_t slot) {
  return state.is_waiting(slot) || state.history().is_destroyed(slot) || state.index_of(slot).number != none;
}

bool is_arriving(const ReplicationState& state, std::uint32_t slot) {
  const ReplicationState::NetIndex net_index = state.index_of(slot);
  return state.is_waiting(slot) || (net_index.number != none && state.known_at(net_index) == 0);
}

bool is_out_of_view(const ReplicationState& state, std::uint32_t slot) {
  return state.history().is_destroyed(slot) || state.audience_mask(slot) == 0;
}

}  // namespace

// A new parent that has yet to get off the rider in the mirror must do that first.
void RiderLinks::prevent_cycle(const Hierarchy& hierarchy, std::uint32_t rider, const SnapshotHistory& history,
                               SnapshotSender& sender) const {
  for (std::uint32_t parent = hierarchy.parent_of(rider); parent != none; parent = hierarchy.parent_of(parent)) {
    if (std::ranges::find(departures_, history.life(parent), &Departure::rider) != departures_.end())
      sender.add_atomic_group(std::array{history.life(rider), history.life(parent)}, history.now());
  }
}

void RiderLinks::update(const Hierarchy& hierarchy, const ViewUpdate& view, ReplicationState& state,
                        SnapshotSender& sender) {
  if (hierarchy.empty() && hierarchy.moves().empty() && departures_.empty()) return;
  const SnapshotHistory& history = state.history();
  const auto link = [&](Life rider, std::uint32_t parent) {
    sender.add_atomic_group(std::array{rider, history.life(parent)}, history.now());
  };
  const auto depart = [&](std::uint32_t rider, std::uint32_t parent) {
    if (parent != none && may_be_owed(state, rider))
      departures_.push_back({history.life(rider), parent, history.now()});
  };
  const auto follow = [&](std::uint32_t rider) {
    std::uint32_t parent = hierarchy.parent_of(rider);
    if (parent == none || !may_be_owed(state, rider)) return;
    if (is_out_of_view(state, rider)) return depart(rider, parent);
    for (; parent != none; parent = hierarchy.parent_of(parent)) {
      if (is_arriving(state, parent)) link(history.life(rider), parent);
    }
  };
  std::vector<Hierarchy::Move> moves;  // In a large world, few concern this client.
  std::ranges::copy_if(hierarchy.moves(), std::back_inserter(moves), [&](const Hierarchy::Move& move) {
    return may_be_owed(state, move.rider) || !is_out_of_view(state, move.rider);
  });
  for (const auto& [rider, old_parent] : moves) depart(rider, old_parent);
  for (const auto& [rider, old_parent] : moves) {
    follow(rider);
    if (!is_out_of_view(state, rider)) prevent_cycle(hierarchy, rider, history, sender);
  }
  if (view.replaces) {
    state.is_global() ? hierarchy.for_each_rider(follow) : state.for_each_listed(follow);
  } else {
    std::ranges::for_each(view.entries, follow, &ViewUpdate::Entry::slot);
  }

  PendingEntities pending(state);
  std::erase_if(departures_, [&](const Departure& departure) {
    if (!pending.behind_on(departure.rider, departure.tick)) return true;
    const bool parent_goes = is_out_of_view(state, departure.parent);
    if (parent_goes) link(departure.rider, departure.parent);
    return parent_goes;
  });
}

}  // namespace tandem::replication
