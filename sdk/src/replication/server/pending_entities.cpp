#include "replication/server/pending_entities.hpp"

namespace tandem::replication {

std::optional<ReplicationState::NetIndex> PendingEntities::behind_on(Life life, Tick tick) {
  const ReplicationState::NetIndex net_index = index_of(life);
  return net_index.number != none && state_.known_at(net_index) < tick ? std::optional(net_index) : std::nullopt;
}

ReplicationState::NetIndex PendingEntities::index_of(Life life) {
  const SnapshotHistory& history = state_.history();
  const std::uint32_t slot = history.slot_of(life.id);
  if (history.alive().contains(slot) && history.born(slot) == life.born) return state_.ensure_index(slot);
  if (!removed_) {
    removed_ = state_.removed_entities();
    std::ranges::sort(*removed_, std::greater{}, &RemovedEntity::first);
  }
  const bool is_any = life.born == Life::any;
  const auto found = std::ranges::lower_bound(*removed_, is_any ? Life{life.id, UINT64_MAX} : life, std::greater{},
                                              &RemovedEntity::first);
  const bool is_it = found != removed_->end() && (is_any ? found->first.id == life.id : found->first == life);
  return is_it ? found->second : ReplicationState::NetIndex{IndexSpace::per_client, none};
}

}  // namespace tandem::replication
