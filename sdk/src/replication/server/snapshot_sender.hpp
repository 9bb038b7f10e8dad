#pragma once

#include "replication/server/atomic_groups.hpp"
#include "replication/server/in_flight.hpp"
#include "replication/server/scheduler.hpp"
#include "replication/server/snapshot_encoder.hpp"
#include "replication/server/transfers.hpp"
#include "wire/item_writer.hpp"

namespace tandem::replication {

/// Sends one client the state that it is owed, and notes what is delivered or lost. Nothing is retransmitted: a loss
/// makes the entity due again, and it is encoded as it is then.
class SnapshotSender final : public wire::DeliveryListener {
 public:
  explicit SnapshotSender(ReplicationState& state) : state_(state) {}

  ClientRates& rates() { return rates_; }
  const ClientRates& rates() const { return rates_; }

  /// What one send() works with.
  struct Params {
    wire::ItemWriter& writer;
    SnapshotEncoder& encoder;
    Scheduler& scheduler;
    const wire::Codebook& book;
    const ClientInterest& client;
    std::size_t unshared_spawn_quota;  ///< How many spawns may be encoded for this client alone.
    bool in_debt;                      ///< Its budget is overdrawn, and the room is lent for what it owns.
    bool had_room;                     ///< Before reliable data took its share.
    bool knows_catalog;  ///< The client can read any record, so it will not apply half of an atomic group.
  };
  /// Changes go first, but leave a quarter of the room for entities that are new to the client.
  void send(const Params& params);
  /// The client is to get these entities' changes of this tick together.
  void add_atomic_group(std::span<const Life> entities, Tick tick) { groups_.add(entities, tick); }

  /// Call it after each change to the replication state, before any more delivery notifications.
  void reconcile();
  /// The replication state has started afresh.
  void forget_everything();

  /// Whether the last send() used all of its `unshared_spawn_quota`.
  bool wants_more_spawns() const { return wants_more_spawns_; }
  /// Whether it held back any change.
  bool was_short_of_room() const { return was_short_of_room_; }
  /// Of the newest state that the client usually has when a tick is sent.
  unsigned age() const { return age_; }
  /// The tick of the newest packet that arrived.
  Tick acknowledged() const { return acknowledged_; }
  std::uint64_t updates_sent() const { return updates_sent_; }
  std::uint64_t updates_deferred() const { return updates_deferred_; }

  void delivered(const wire::SentItems& sent_items, bool took_tentative) override;
  void lost(const wire::SentItems& sent_items) override;
  void forget_before(std::uint64_t item) override { in_flight_.forget_before(item); }

 private:
  /// The sizes of what was last sent, to guess how much will fit.
  struct Estimate {
    float bytes_each;
    std::uint32_t count = 0;
    std::uint32_t bytes = 0;

    float bytes_for(std::uint32_t updates) const { return static_cast<float>(updates) * bytes_each; }
    /// Gives the tick's count.
    std::size_t end_tick();
    void add(std::size_t updates, std::size_t size) {
      count += static_cast<std::uint32_t>(updates);
      bytes += static_cast<std::uint32_t>(size);
    }
  };
  /// How many entities are due, by what they need.
  struct Backlog {
    std::uint32_t deltas = 0, records = 0, absent = 0;
  };

  Tick now() const { return state_.history().now(); }
  void send_with_groups(const Params& params);
  void send_group(const Params& params, const AtomicGroups::PendingGroup& pending);
  void send_singly(const Params& params);
  void send_only_owned(const Params& params, const Backlog& backlog);
  Backlog count_backlog() const;
  void send_changes(const Params& params, const Backlog& backlog, std::ptrdiff_t room);
  std::size_t send_owned(const Params& params);
  void send_page(const Params& params, IndexSpace space, std::size_t page, IndexMask indexes);
  void send_deltas(const Params& params, IndexSpace space, std::size_t page, IndexMask indexes);
  std::span<const InFlight::NumberedPage> sent_of_page(IndexSpace space, std::size_t page);
  IndexMask records_in_flight(IndexSpace space, std::size_t page);
  IndexMask send_tentative(const Params& params, IndexSpace space, std::size_t page, IndexMask indexes);
  IndexMask send_records(const Params& params, const RecordEncoder::Request& request, std::uint64_t base = 0);
  void send_departures(const Params& params, std::ptrdiff_t reserve);
  void send_absent(const Params& params, std::ptrdiff_t reserve);
  void send_waiting(const Params& params);
  void send_fragments(const Params& params, std::ptrdiff_t reserve);
  void repeat_records();
  void note_records(const InFlight::Page& page);
  void note_sent(InFlight::Page page);
  void acknowledge(const InFlight::Page& page, Tick tick);
  void acknowledge(const InFlight::Fragment& fragment);

  ReplicationState& state_;
  InFlight in_flight_;
  Tick acknowledged_ = 0;
  unsigned age_ = 1;
  bool wants_more_spawns_ = false;
  bool was_short_of_room_ = false;
  bool were_moving_ = false;
  bool has_listed_in_flight_ = false;
  Estimate delta_{2}, record_{12}, spawn_{32};
  std::uint64_t updates_sent_ = 0;
  std::uint64_t updates_deferred_ = 0;
  std::size_t spawns_left_ = 0;
  std::size_t absent_cursor_ = 0;
  Scheduler::Turns turns_;
  std::ptrdiff_t overdraft_ = 0;  // What fits is a guess, so a very wrong one is cut short at this allowance.
  std::vector<InFlight::Page> to_repeat_, repeated_;      // Records of this snapshot, and of the last.
  std::vector<InFlight::NumberedPage> listed_in_flight_;  // Once needed in a send().
  KeptSpawns kept_spawns_;
  ClientRates rates_;
  Transfers transfers_;
  AtomicGroups groups_;
};

}  // namespace tandem::replication
