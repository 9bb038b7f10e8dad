#pragma once

#include <map>
#include <span>
#include <tuple>

#include "replication/records.hpp"
#include "replication/viewer.hpp"
#include "wire/learner.hpp"

namespace tandem::replication {

/// Turns seats into bytes for all clients. Within a tick it encodes each distinct request about a shared page once.
/// What it returns lasts until the next call.
class Encoder {
 public:
  explicit Encoder(Journal& journal) : journal_(journal), itemizer_(journal.catalog()) {}

  const std::shared_ptr<const wire::Codebook>& book() const { return learner_.book(); }
  Itemizer& itemizer() { return itemizer_; }
  const Itemizer& itemizer() const { return itemizer_; }

  /// One chunk for bound seats. It may be too large for a packet.
  std::string_view deltas(const Viewer& viewer, Side side, std::size_t page, std::span<const Cohort> cohorts,
                          const wire::Codebook& book);

  /// This tick's chunks of the shared pages for clients that have missed nothing, and whose baselines have one age.
  /// They lie end to end, so such a client takes a packet's worth in one copy.
  struct Sheet {
    struct Chunk {
      Seats seats = 0;  ///< None until the first client asks.
      std::uint32_t start = 0;
      std::uint16_t size = 0;
      std::uint16_t rows = 0;
    };
    const wire::Codebook* book = nullptr;
    Tick tick = 0;
    std::vector<Chunk> chunks;  ///< By page.
    std::string bytes;
  };
  /// Null if there can be none for such a client this tick. It lasts for the tick.
  Sheet* sheet(unsigned age, const wire::Codebook& book);
  /// Leaves the page's chunk empty if it is too large for a packet.
  void add_to_sheet(Sheet& sheet, const Viewer& viewer, std::size_t page, Cohort cohort);

  /// Records of some seats, end to end.
  struct Records {
    const char* bytes;
    std::span<const std::uint32_t> ends;  ///< Of each record, from `bytes`.
    Seats with_rows;
    Seats oversized;  ///< These have no record here: they must go in pieces.
  };
  /// For a client that has the seats as of `since`, or lacks them if that is 0.
  Records records(const Viewer& viewer, Side side, std::size_t page, Seats seats, Tick since);
  /// Null if it is larger than `most_bytes`.
  std::shared_ptr<const std::string> oversized_record(const Subject& subject, Tick since, std::size_t most_bytes);

  /// Moves the viewer to the shared pages, if too much is being encoded for single clients and that would help.
  void relieve(Viewer& viewer) {
    if (relief_left_ > 0) relief_left_ -= static_cast<std::ptrdiff_t>(viewer.share(sparsest_shared_));
  }

  void end_tick();

 private:
  struct DeltaMemo {
    Cohort first;
    const wire::Codebook* book;
    std::uint32_t cohorts, later_cohorts, start, size;
  };
  struct RecordMemo {
    Seats seats;
    Tick since;
    Seats with_rows, oversized;
    std::uint32_t start, first_end, count;
  };
  struct Oversized {
    std::weak_ptr<const std::string> record;
    Tick made_at = 0;
  };
  struct PageMemos {
    std::vector<DeltaMemo> deltas;
    std::vector<RecordMemo> records;
  };

  std::string_view encode_deltas(const Viewer& viewer, Side side, std::size_t page, std::span<const Cohort> cohorts,
                                 const wire::Codebook& book);
  wire::Baseline within_history(wire::Baseline baseline);
  void plan_relief();
  PageMemos* memos_for(Side side, std::size_t page);

  Journal& journal_;
  std::array<Sheet, history_ticks> sheets_;  // By age.
  std::size_t own_rows_ = 0;                 // Of this tick.
  std::ptrdiff_t relief_left_ = 0;           // In seats.
  std::uint16_t sparsest_shared_ = 0;
  std::vector<PageMemos> memos_;
  std::string bytes_;
  std::vector<Cohort> cohorts_;
  std::vector<std::uint32_t> ends_;
  std::size_t kept_bytes_ = 0;  // Memos refer to `bytes_` and `ends_` up to here.
  std::size_t kept_ends_ = 0;
  OutputArchive archive_{bytes_};
  std::map<std::tuple<Life, Tick, Reach>, Oversized> oversized_;
  wire::ChunkWriter chunks_;
  wire::Learner learner_;
  Itemizer itemizer_;
  RecordWriter records_{journal_.catalog(), itemizer_};
};

}  // namespace tandem::replication
