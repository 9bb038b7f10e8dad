// How linked changes are sent: as records that share a packet, or else as one transfer.

#include "replication/server/snapshot_sender.hpp"

namespace tandem::replication {

void SnapshotSender::send_with_groups(const Params& params) {
  const std::vector<AtomicGroups::PendingGroup> pending_groups = groups_.pending_groups(state_);
  // These go first, but leave half of the room to the rest.
  const std::ptrdiff_t reserve = std::max<std::ptrdiff_t>(params.writer.allowance() / 2, 0);
  AtomicGroups::PendingGroup held;
  for (const AtomicGroups::PendingGroup& pending : pending_groups) {
    bool is_due = false;
    bool must_wait = !params.knows_catalog || state_.is_paused() || params.writer.allowance() <= reserve;
    for (const auto [space, net_index] : pending) {
      if (space == IndexSpace::per_client && state_.per_client().is_pinned(net_index))
        must_wait |= !transfers_.withdraw(net_index, state_);
      is_due |= (state_.baselines(space).page(page_of(net_index)).due & bit_of(net_index)) != 0;
    }
    if (!is_due) continue;
    if (!must_wait) {
      send_group(params, pending);
      continue;
    }
    for (const auto [space, net_index] : pending) {
      if (state_.baselines(space).hold(page_of(net_index), bit_of(net_index)) != 0) held.push_back({space, net_index});
    }
  }
  send_singly(params);
  for (const auto [space, net_index] : held) state_.baselines(space).lost(page_of(net_index), bit_of(net_index));
  updates_deferred_ += held.size();
}

void SnapshotSender::send_group(const Params& params, const AtomicGroups::PendingGroup& pending) {
  std::string bytes;
  std::vector<InFlight::Page> pages;
  for (const auto [space, net_index] : pending) {
    const Tick since = state_.known_at({space, net_index});
    const Records& record =
        params.encoder.records().encode(state_, {space, page_of(net_index), bit_of(net_index), since});
    if (record.oversized != 0 || bytes.size() + record.bytes.size() > wire::max_item_size) break;
    bytes += record.bytes;
    pages.push_back({space, page_of(net_index), bit_of(net_index), record.with_tuples});
  }
  if (pages.size() == pending.size()) {
    params.writer.add(bytes, pages.size());
    for (const InFlight::Page& page : pages) note_sent(page);
    updates_sent_ += pages.size();
    return;
  }
  std::vector<std::uint32_t> pinned;
  for (const ReplicationState::NetIndex net_index : pending) pinned.push_back(state_.pin(net_index));
  // A client drops a transfer if it knows a later life of the first member, so that must be the youngest.
  const auto born = [&](std::uint32_t number) { return state_.source({IndexSpace::per_client, number}).life.born; };
  std::iter_swap(pinned.begin(), std::ranges::max_element(pinned, {}, born));
  transfers_.add(std::move(pinned));
  in_flight_.strip(state_);
}

}  // namespace tandem::replication
