#include "replication/server/snapshot_encoder.hpp"

#include <cassert>

#include "replication/server/prefetch.hpp"
#include "wire/item_writer.hpp"

namespace tandem::replication {

void SnapshotEncoder::begin_tick(const wire::Learner& learner) {
  report_.sampler.begin_tick(learner.book(), learner.share());
  report_.per_client_tuples = 0;
  cached_deltas_.clear(history_.pages());
  records_.begin_tick();
}

// The history is only as deep as clients have needed so far.
wire::Baseline SnapshotEncoder::within_history(wire::Baseline baseline) {
  const Tick kept = history_.tuples().newest() - history_.tuples().oldest();
  if (baseline.age + baseline.gap <= kept) return baseline;
  report_.history_wanted = std::max(report_.history_wanted, baseline.age + baseline.gap + 1U);
  return baseline.age <= kept ? wire::Baseline{baseline.age, 0} : wire::Baseline{};
}

std::string_view SnapshotEncoder::deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                                         std::span<const BaselineGroup> groups, const wire::Codebook& book) {
  if (!is_cached(space)) return encode_deltas(state, space, page, groups, book);
  const auto matches = [&](const DeltaRequest& request) {
    return request.book == &book && std::ranges::equal(request.groups, groups);
  };
  if (const std::string* chunk = cached_deltas_.find(page, matches)) return *chunk;
  const std::string_view chunk = encode_deltas(state, space, page, groups, book);
  if (auto* entry = cached_deltas_.add(page)) {
    entry->request.groups.assign(groups.begin(), groups.end());
    entry->request.book = &book;
    entry->encoding = chunk;
  }
  return chunk;
}

std::string_view SnapshotEncoder::encode_deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                                                std::span<const BaselineGroup> groups, const wire::Codebook& book) {
  IndexMask indexes = 0;
  for (const BaselineGroup& group : groups) indexes |= group.indexes;
  const TupleHistory& tuple_history = history_.tuples();
  const Tick now = tuple_history.newest();
  std::array<wire::Delta, page_size> tuples;  // NOLINT(*-member-init): filled up to `count`
  std::size_t count = 0;
  for (const BaselineGroup& group : groups) {
    const wire::Baseline baseline = within_history(group.baseline);
    const TupleHistory::Snapshots snapshots = tuple_history.snapshots(now, baseline);
    for_each_index(page, group.indexes, [&](std::uint32_t net_index) {
      const PerClientIndexes::Entry place = space == IndexSpace::shared
                                                ? PerClientIndexes::Entry{none, net_index, audience::non_owner}
                                                : state.per_client()[net_index];
      const ActiveEntity& active = history_.active(place.active);
      assert(active.tuple_layout && !active.remains && place.audience_mask != 0);
      const std::size_t index = groups.size() == 1 ? count : count_of(indexes & (bit_of(net_index) - 1));
      tuples[index] = snapshots.delta(active.tuple_layout->columns, active.tuple, place.audience_mask);
      // One client's tuples lie scattered over the snapshots, and each would otherwise be waited for in turn.
      for (const Word* tuple : {tuples[index].now, tuples[index].newer, tuples[index].older}) prefetch(tuple);
      ++count;
    });
  }
  const std::span<const wire::Delta> deltas(tuples.data(), count);
  const std::string_view chunk = chunks_.write(wire_page(space, page), indexes, deltas, book);
  if (is_sampling_) report_.sampler.offer(deltas);
  if (space == IndexSpace::per_client) report_.per_client_tuples += count;
  if (itemizer_.is_on() && chunk.size() <= wire::max_item_size) {
    const wire::Delta* delta = deltas.data();
    for_each_index(page, indexes, [&](std::uint32_t net_index) {
      itemizer_.add(*state.source({space, net_index}).entity, *delta++, book);
    });
  }
  return chunk;
}

}  // namespace tandem::replication
