#pragma once

#include <map>
#include <tuple>

#include "replication/server/encoding_cache.hpp"
#include "replication/server/kept_spawns.hpp"
#include "replication/server/record_drafts.hpp"
#include "replication/server/replication_state.hpp"

namespace tandem::replication {

/// The records of some entities of one page, as items end to end.
struct Records {
  struct Item {
    std::size_t end;  ///< In `bytes`.
    IndexMask indexes;
    KeptSpawns::Slots kept;
  };

  std::string bytes;
  std::vector<Item> items;
  IndexMask with_tuples = 0;
  IndexMask oversized = 0;  ///< These have no record here: they must go in fragments, or not as tentative records.
};

/// Turns entities into records, for the clients of one worker. Within a tick it drafts each distinct record once, and
/// encodes each distinct request about a shared page once. Only a few spawns a tick are packed for one client alone.
class RecordEncoder {
 public:
  RecordEncoder(const SnapshotHistory& history, Itemizer& itemizer) : history_(history), itemizer_(itemizer) {}

  void begin_tick();

  struct Request {
    IndexSpace space;
    std::size_t page;
    IndexMask indexes;
    Tick since = 0;             ///< The client has the entities as of this tick, or lacks them if it is 0.
    bool is_tentative = false;  ///< That tick's records or deltas are still in flight.
    IndexMask may_move = 0;     ///< Those were spawns, whose tuples can be bases.

    bool operator==(const Request&) const = default;
  };
  /// With `kept`, spawns may use it and be added to it. The result lasts until the next call.
  const Records& encode(const ReplicationState& state, const Request& request, KeptSpawns* kept = nullptr);
  /// Null if it is larger than `most_bytes`.
  std::shared_ptr<const std::string> oversized_record(const RecordSource& source, Tick since, std::size_t most_bytes);

 private:
  struct Oversized {
    std::weak_ptr<const std::string> record;
    Tick made_at = 0;
  };

  void draft_all(const ReplicationState& state, const Request& request);
  IndexMask drafted_as(RecordDraft::Form form) const { return by_form_[static_cast<std::size_t>(form)]; }
  void write_list(wire::ItemKind kind, IndexMask indexes, Tick age);
  void write_plain(const Request& request);
  IndexMask write_moves(const ReplicationState& state, const Request& request, const KeptSpawns& kept);
  IndexMask write_run(const ReplicationState& state, const Request& request, IndexMask indexes, KeptSpawns* kept);
  void itemize(const ReplicationState& state, const Request& request, unsigned number, const wire::RecordParts* base);
  Tick age_of(const Request& request) const { return request.is_tentative ? history_.now() - request.since : 0; }

  const SnapshotHistory& history_;
  Itemizer& itemizer_;
  RecordWriter writer_{history_.catalog(), itemizer_};
  RecordDrafts drafts_;
  EncodingCache<Request, Records> cache_;
  std::map<std::tuple<Life, Tick, AudienceMask>, Oversized> oversized_;

  // Of the request under way.
  std::array<const RecordDraft*, page_size> drafted_{};
  std::array<IndexMask, RecordDraft::forms> by_form_{};
  Records records_;
  OutputArchive out_{records_.bytes};
};

}  // namespace tandem::replication
