#pragma once

#include <map>
#include <span>
#include <tuple>

#include "replication/server/encoding_cache.hpp"
#include "replication/server/record_writer.hpp"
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
  void begin_tick(const wire::Learner& learner);
  /// Whether the sampler is shown the deltas.
  void set_sampling(bool on) { is_sampling_ = on; }
  const Report& report() const { return report_; }
  Itemizer& itemizer() { return itemizer_; }

  /// One chunk for bound indexes. It may be too large for a packet.
  std::string_view deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                          std::span<const BaselineGroup> groups, const wire::Codebook& book);
  /// For a client that has the entities as of `since`, or lacks them if that is 0.
  const Records& records(const ReplicationState& state, IndexSpace space, std::size_t page, IndexMask indexes,
                         Tick since);
  /// Null if it is larger than `most_bytes`.
  std::shared_ptr<const std::string> oversized_record(const RecordSource& source, Tick since, std::size_t most_bytes);

 private:
  struct DeltaRequest {
    std::vector<BaselineGroup> groups;
    const wire::Codebook* book = nullptr;
  };
  struct Oversized {
    std::weak_ptr<const std::string> record;
    Tick made_at = 0;
  };

  bool is_cached(IndexSpace space) const { return space == IndexSpace::shared && !itemizer_.is_on(); }
  std::string_view encode_deltas(const ReplicationState& state, IndexSpace space, std::size_t page,
                                 std::span<const BaselineGroup> groups, const wire::Codebook& book);
  wire::Baseline within_history(wire::Baseline baseline);

  const SnapshotHistory& history_;
  Report report_;
  bool is_sampling_ = true;
  EncodingCache<DeltaRequest, std::string> cached_deltas_;
  EncodingCache<std::pair<IndexMask, Tick>, Records> cached_records_;
  std::map<std::tuple<Life, Tick, AudienceMask>, Oversized> oversized_;
  wire::ChunkWriter chunks_;
  Records records_;
  OutputArchive archive_{records_.bytes};
  Itemizer itemizer_;
  RecordWriter record_writer_{history_.catalog(), itemizer_};
};

}  // namespace tandem::replication
