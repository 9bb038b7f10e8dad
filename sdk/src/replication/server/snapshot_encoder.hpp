#pragma once

#include <span>

#include "replication/server/encoding_cache.hpp"
#include "replication/server/record_encoder.hpp"
#include "replication/server/replication_state.hpp"
#include "wire/learner.hpp"

namespace tandem::replication {

/// Turns entities into deltas and records, for the clients of one worker. Within a tick it encodes each distinct
/// request about a shared page once. What it returns lasts until the next call.
class SnapshotEncoder {
 public:
  explicit SnapshotEncoder(const SnapshotHistory& history) : history_(history), itemizer_(history.catalog()) {}

  /// What it has found out in a tick, for the merge.
  struct Report {
    wire::Sampler sampler;
    unsigned history_wanted = 0;        ///< The depth, in ticks, that would have held every baseline.
    std::size_t per_client_tuples = 0;  ///< Deltas that were encoded for a single client.
  };
  /// `clients` counts those of all workers.
  void begin_tick(const wire::Learner& learner, std::size_t clients = 1);
  /// Whether there are enough clients for it to matter that they ask for the same bytes.
  bool serves_many() const { return clients_ >= 16; }
  /// Whether the sampler is shown the deltas.
  void set_sampling(bool on) { is_sampling_ = on; }
  const Report& report() const { return report_; }
  Itemizer& itemizer() { return itemizer_; }

  /// One chunk for bound indexes. It may be too large for a packet.
  std::string_view deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                          std::span<const BaselineGroup> groups, const wire::Codebook& book);
  RecordEncoder& records() { return records_; }

 private:
  struct DeltaRequest {
    std::vector<BaselineGroup> groups;
    const wire::Codebook* book = nullptr;
    bool is_reference = false;
    wire::Reference reference;
  };

  bool is_cached(IndexSpace space) const { return space == IndexSpace::shared && !itemizer_.is_on(); }
  std::string_view encode_deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                                 std::span<const BaselineGroup> groups, const wire::Codebook& book);
  wire::Baseline within_history(wire::Baseline baseline);

  const SnapshotHistory& history_;
  Report report_;
  std::size_t clients_ = 1;
  bool is_sampling_ = true;
  EncodingCache<DeltaRequest, std::string> cached_deltas_;
  wire::ChunkWriter chunks_;
  Itemizer itemizer_;
  RecordEncoder records_{history_, itemizer_};
};

}  // namespace tandem::replication
