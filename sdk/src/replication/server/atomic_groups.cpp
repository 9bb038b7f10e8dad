#include "replication/server/atomic_groups.hpp"

namespace tandem::replication {

void AtomicGroups::add(std::span<const Life> entities, Tick tick) {
  auto group = groups_.try_emplace(++last_group_).first;
  for (const Life life : entities) {
    const auto [member, is_new] = members_.try_emplace(life, Member{tick, tick, group->first});
    member->second.last = std::max(member->second.last, tick);
    if (is_new) group->second.push_back(life);
    if (member->second.group == group->first) continue;
    auto smaller = groups_.find(member->second.group);
    if (smaller->second.size() >= group->second.size()) std::swap(smaller, group);
    for (const Life moved : smaller->second) members_.at(moved).group = group->first;
    group->second.insert(group->second.end(), smaller->second.begin(), smaller->second.end());
    groups_.erase(smaller);
  }
}

// A new life removes the old one from the mirror, so it must not overtake a change that is linked with the old one.
void AtomicGroups::add_successors(ReplicationState& state, PendingEntities& pending_entities) {
  const SnapshotHistory& history = state.history();
  for (const auto& [life, member] : members_) {
    const std::uint32_t slot = history.slot_of(life.id);
    const Life successor{life.id, history.born(slot)};
    if (successor > life && pending_entities.behind_on(life, member.last))
      add(std::array{life, successor}, member.last);
  }
}

std::vector<AtomicGroups::PendingGroup> AtomicGroups::pending_groups(ReplicationState& state) {
  PendingEntities pending_entities(state);
  add_successors(state, pending_entities);
  std::vector<PendingGroup> pending_groups;
  for (auto group = groups_.begin(); group != groups_.end();) {
    PendingGroup pending;
    Tick oldest_owed = UINT64_MAX;
    for (const Life life : group->second) {
      Member& member = members_.at(life);
      const std::optional<ReplicationState::NetIndex> net_index = pending_entities.behind_on(life, member.last);
      if (!net_index) continue;
      pending.push_back(*net_index);
      member.first = std::max(member.first, state.known_at(*net_index) + 1);
      oldest_owed = std::min(oldest_owed, member.first);
    }
    // One that is out of view stays, in case it comes into view while a partner's change is still owed.
    std::erase_if(group->second,
                  [&](Life life) { return members_.at(life).last < oldest_owed && members_.erase(life); });
    group = group->second.empty() ? groups_.erase(group) : std::next(group);
    if (pending.size() > 1) pending_groups.push_back(std::move(pending));
  }
  return pending_groups;
}

}  // namespace tandem::replication
