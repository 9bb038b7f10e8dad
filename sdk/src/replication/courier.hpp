#pragma once

#include "replication/encoder.hpp"
#include "replication/in_flight.hpp"
#include "replication/knots.hpp"
#include "replication/scheduler.hpp"
#include "replication/transfers.hpp"
#include "wire/outbox.hpp"

namespace tandem::replication {

/// Sends one client what its viewer says it is owed, and books what becomes of it.
class Courier final : public wire::Fates {
 public:
  Courier(Viewer& viewer, Encoder& encoder) : viewer_(viewer), encoder_(encoder) {}

  struct Terms {
    Tick now;
    const wire::Codebook& book;
    Scheduler& scheduler;
    const Surroundings& client;
    std::size_t own_spawns;  ///< How many may be encoded for this client alone.
    bool in_debt;            ///< Its budget is overdrawn, and the room is lent for what it owns.
    bool had_room;           ///< Before reliable data took its share.
    bool knows_catalog;      ///< The client can read any record, so it will not apply half a bundle.
  };
  /// Changes go first, but leave a quarter of the room for entities that are new to the client.
  void send(wire::Outbox& outbox, const Terms& terms) {
    knots_ ? send_with_bundles(outbox, terms) : send_singly(outbox, terms);
  }
  /// The client is to get these entities' changes of this tick together.
  void link(std::span<const Life> entities, Tick tick);

  /// Call it after each change to the viewer, before any more fates arrive.
  void reconcile(Tick now);
  /// The viewer has started afresh.
  void forget_everything();

  /// Prefetches what delivered() and the next tick will read.
  void warm() const {
    in_flight_.warm();
    warm_pages();
  }
  void warm_pages() const { viewer_.warm(age_); }

  /// How many of `own_spawns` the last send() used.
  std::size_t own_spawns_sent() const { return own_spawns_sent_; }
  /// The tick of the newest packet that arrived.
  Tick acknowledged() const { return acknowledged_; }
  std::uint64_t updates_sent() const { return updates_sent_; }
  std::uint64_t updates_deferred() const { return updates_deferred_; }

  void delivered(const wire::Receipt& receipt) override;
  void lost(const wire::Receipt& receipt) override;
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
  /// How many seats are due, by what they need.
  struct Debts {
    std::uint32_t deltas = 0, records = 0, absent = 0;
  };

  // courier_bundles.cpp
  void send_with_bundles(wire::Outbox& outbox, const Terms& terms);
  void send_bundle(wire::Outbox& outbox, const Knots::Bundle& bundle);

  // courier.cpp
  void send_singly(wire::Outbox& outbox, const Terms& terms);
  Debts count_debts() const;
  void send_changes(wire::Outbox& outbox, const Terms& terms, const Debts& debts, std::ptrdiff_t room);
  std::size_t send_owned(wire::Outbox& outbox, const Terms& terms);
  void send_from_sheet(wire::Outbox& outbox, const Terms& terms);
  void send_page(wire::Outbox& outbox, const Terms& terms, Side side, std::size_t page, Seats seats);
  void send_deltas(wire::Outbox& outbox, const Terms& terms, Side side, std::size_t page, Seats seats);
  void send_records(wire::Outbox& outbox, Side side, std::size_t page, Seats seats, Tick since);
  void send_absent(wire::Outbox& outbox, const Terms& terms, std::ptrdiff_t reserve);
  void send_waiting(wire::Outbox& outbox);
  void send_pieces(wire::Outbox& outbox, Tick now, std::ptrdiff_t reserve);
  void note_sent(const InFlight::Page& page);
  void book(const InFlight::Page& page, Tick tick);
  void book_piece(std::uint32_t transfer, wire::Segment segment);
  void redact() { in_flight_.reconcile(viewer_, now_); }

  Viewer& viewer_;
  Encoder& encoder_;
  InFlight in_flight_;
  Tick now_ = 0;
  Tick acknowledged_ = 0;
  unsigned age_ = 1;  // Of the newest state that the client usually has when a tick is sent.
  std::uint32_t own_spawns_sent_ = 0;
  bool were_moving_ = false;
  Estimate delta_{2}, record_{12}, spawn_{32};
  std::uint64_t updates_sent_ = 0;
  std::uint64_t updates_deferred_ = 0;
  std::uint64_t deferred_before_ = 0;  // The last tick.
  std::size_t spawns_left_ = 0;
  std::size_t absent_cursor_ = 0;
  std::ptrdiff_t overdraft_ = 0;  // What fits is a guess, so a very wrong one is cut short at this allowance.
  Transfers transfers_;
  std::unique_ptr<Knots> knots_;
};

}  // namespace tandem::replication
