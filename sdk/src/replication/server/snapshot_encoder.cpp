#include "replication/server/snapshot_encoder.hpp"

#include <cassert>

#include "replication/server/prefetch.hpp"
#include "wire/item_writer.hpp"

namespace tandem::replication {

void SnapshotEncoder::begin_tick(const wire::Learner& learner, std::size_t clients) {
  clients_ = clients;
  report_.sampler.begin_tick(learner.share());
  report_.per_client_tuples = 0;
  cached_deltas_.clear(history_.pages());
  records_.begin_tick();
}

// The history is only as deep as clients have needed so far.
wire::Baseline SnapshotEncoder::within_history(wire::Baseline baseline) {
  const Tick kept = history_.tuples().newest() - history_.tuples().oldest();
  if (baseline.reach() <= kept) return baseline;
  report_.history_wanted = std::max(report_.history_wanted, baseline.reach() + 1);
  if (baseline.age > kept) return {};
  while (baseline.reach() > kept) baseline = baseline.cut_to(baseline.depth() - 1);
  return baseline;
}

std::string_view SnapshotEncoder::deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                                         std::span<const BaselineGroup> groups, const wire::Codebook& book) {
  if (!is_cached(space)) return encode_deltas(state, space, page, groups, book);
  const bool is_reference = state.baselines(space).wants_reference(page);
  const wire::Reference reference = state.baselines(space).reference(page, groups[0].baseline.age);
  const auto matches = [&](const DeltaRequest& request) {
    return request.book == &book && request.reference == reference && request.is_reference == is_reference &&
           std::ranges::equal(request.groups, groups);
  };
  if (const std::string* chunk = cached_deltas_.find(page, matches)) return *chunk;
  const std::string_view chunk = encode_deltas(state, space, page, groups, book);
  if (auto* entry = cached_deltas_.add(page)) {
    entry->request.groups.assign(groups.begin(), groups.end());
    entry->request.book = &book;
    entry->request.is_reference = is_reference;
    entry->request.reference = reference;
    entry->encoding = chunk;
  }
  return chunk;
}

std::string_view SnapshotEncoder::encode_deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                                                std::span<const BaselineGroup> groups, const wire::Codebook& book) {
  const wire::Snapshots snapshots = history_.tuples().up_to(history_.now());
  // NOLINTBEGIN(*-member-init): filled for the groups and their indexes
  std::array<BaselineGroup, page_size> usable;
  wire::PageTuples tuples;
  // NOLINTEND(*-member-init)
  for (std::size_t n = 0; n < groups.size(); ++n) {
    const wire::Baseline baseline = within_history(groups[n].baseline);
    usable[n] = {groups[n].indexes, baseline};
    const std::array ticks{snapshots.at(0), snapshots.at(baseline.age), snapshots.at(baseline.age + baseline.span(0)),
                           snapshots.at(baseline.age + baseline.span(1)), snapshots.at(baseline.reach())};
    for_each_index(page, groups[n].indexes, [&](std::uint32_t net_index) {
      const PerClientIndexes::Entry place = space == IndexSpace::shared
                                                ? PerClientIndexes::Entry{none, net_index, audience::non_owner}
                                                : state.per_client()[net_index];
      const ActiveEntity& active = history_.active(place.active);
      assert(active.tuple_layout && !active.remains && place.audience_mask != 0);
      tuples[net_index % page_size] = {&active.tuple_layout->columns, active.tuple, place.audience_mask};
      // One client's tuples lie scattered over the snapshots, and each would otherwise be waited for in turn.
      const std::size_t bytes = active.tuple_layout->columns.size() * sizeof(Word);
      for (const Word* snapshot : ticks) prefetch(snapshot + active.tuple, bytes);
    });
  }
  const BaselineTable& baselines = state.baselines(space);
  const wire::ChunkHeader header(wire_page(space, page), std::span(usable).first(groups.size()),
                                 baselines.wants_reference(page), baselines.reference(page, groups[0].baseline.age));
  const std::string_view chunk = chunks_.write(header, tuples, snapshots, book);
  if (is_sampling_) report_.sampler.offer(header, tuples, snapshots);
  if (space == IndexSpace::per_client) report_.per_client_tuples += count_of(header.indexes());
  if (itemizer_.is_on() && chunk.size() <= wire::max_item_size) {
    itemizer_.add(header, tuples, snapshots, book, [&](unsigned index) {
      return state.source({space, static_cast<std::uint32_t>(page * page_size + index)}).entity;
    });
  }
  return chunk;
}

}  // namespace tandem::replication
