#include "replication/server/transfers.hpp"

#include "replication/server/pending_entities.hpp"

namespace tandem::replication {
namespace {

constexpr std::size_t most_transfers = 256;
// Once this much is under way, only small records start.
constexpr std::size_t most_transfer_bytes = 64 << 20;
constexpr std::size_t small_record_bytes = 64 << 10;

std::shared_ptr<const std::string> records_of(const Transfers::PinnedIndexes& indexes, const ReplicationState& state,
                                              SnapshotEncoder& encoder, std::size_t most_bytes) {
  std::string joined;
  for (const std::uint32_t net_index : indexes) {
    const Tick since = state.known_at({IndexSpace::per_client, net_index});
    auto record = encoder.records().oversized_record(state.source({IndexSpace::per_client, net_index}), since,
                                                     most_bytes - joined.size());
    if (!record || indexes.size() == 1) return record;
    joined += *record;
  }
  return std::make_shared<const std::string>(std::move(joined));
}

}  // namespace

std::size_t Transfers::start(ReplicationState& state, SnapshotEncoder& encoder, Tick now) {
  std::size_t bytes = 0;
  for (const auto& [number, transfer] : started_) bytes += transfer.record->size();
  BaselineTable& baselines = state.baselines(IndexSpace::per_client);
  std::size_t updates = 0;
  std::erase_if(queued_, [&](const PinnedIndexes& indexes) {
    if (started_.size() == most_transfers) return false;
    auto record = records_of(indexes, state, encoder, bytes < most_transfer_bytes ? SIZE_MAX : small_record_bytes);
    if (!record) return false;
    for (const std::uint32_t net_index : indexes) baselines.sent(page_of(net_index), bit_of(net_index));
    bytes += record->size();
    updates += indexes.size();
    Transfer& transfer = started_[next_number_++] = {{}, now, std::move(record)};
    for (const std::uint32_t net_index : indexes)
      transfer.members.push_back({state.source({IndexSpace::per_client, net_index}).life, net_index});
    transfer.flow.extend(transfer.record->size());
    return true;
  });
  return updates;
}

bool Transfers::withdraw(std::uint32_t net_index, ReplicationState& state) {
  const auto found = std::ranges::find_if(
      queued_, [&](const PinnedIndexes& indexes) { return std::ranges::count(indexes, net_index) != 0; });
  if (found == queued_.end()) return false;
  for (const std::uint32_t each : *found) state.unpin(each);
  queued_.erase(found);
  return true;
}

void Transfers::follow(ReplicationState& state) {
  const auto is_pinned = [&](std::uint32_t net_index) { return state.per_client().is_pinned(net_index); };
  std::erase_if(queued_, [&](const PinnedIndexes& indexes) {
    if (std::ranges::all_of(indexes, is_pinned)) return false;
    for (const std::uint32_t net_index : indexes) state.unpin(net_index);
    return true;
  });
  for (auto& [number, transfer] : started_) {
    for (Member& member : transfer.members) {
      if (member.net_index != none && !is_pinned(member.net_index)) member = {member.life, none, true};
    }
  }
  std::erase_if(started_, [](const auto& entry) {
    return entry.second.members.size() == 1 && entry.second.members[0].has_moved;
  });
  // Later news of a member would make the client drop the fragments.
  PendingEntities pending_entities(state);
  for (auto& [number, transfer] : started_) {
    for (Member& member : transfer.members) {
      const auto net_index =
          member.net_index == none ? pending_entities.behind_on(member.life, state.history().now()) : std::nullopt;
      if (net_index) member.net_index = state.pin(*net_index);
    }
  }
}

std::optional<Transfers::Outgoing> Transfers::next_fragment(std::size_t most_bytes, Tick now) {
  auto next = started_.lower_bound(turn_);
  for (std::size_t tried = 0; tried < started_.size(); ++tried, ++next) {
    if (next == started_.end()) next = started_.begin();
    Transfer& transfer = next->second;
    if (!transfer.flow.due()) continue;
    turn_ = next->first + 1;
    const wire::Segment segment = transfer.flow.take(most_bytes - wire::Fragment::most_overhead);
    const std::string_view bytes = std::string_view(*transfer.record).substr(segment.offset, segment.size);
    fragment_.clear();
    OutputArchive out(fragment_);
    wire::Fragment{transfer.members[0].life, now - transfer.tick, transfer.record->size(), segment.offset, bytes}.write(
        out);
    return Outgoing{next->first, segment, fragment_};
  }
  return {};
}

std::optional<Transfers::Finished> Transfers::delivered(std::uint32_t transfer, wire::Segment segment) {
  if (!started_.contains(transfer)) return {};
  Transfer& found = started_[transfer];
  found.flow.delivered(segment);
  if (found.flow.arrived() < found.flow.end()) return {};
  Finished finished{std::move(found.members), found.tick};
  started_.erase(transfer);
  return finished;
}

void Transfers::lost(std::uint32_t transfer, wire::Segment segment) {
  if (started_.contains(transfer)) started_[transfer].flow.lost(segment);
}

}  // namespace tandem::replication
