#pragma once

#include <array>
#include <memory>
#include <span>
#include <utility>

#include "replication/seats.hpp"

namespace tandem::replication {

/// What one client has of one entity.
struct Standing {
  Tick since = 0;        ///< It has the entity as of this tick or later, unless absent.
  bool current = false;  ///< It has the latest change.
  bool absent = true;    ///< It must be sent everything.
  bool offered = false;  ///< It was sent something, which may have arrived.
  bool initial = false;  ///< The entity belongs to its first view.

  static Standing up_to_date() { return {.current = true, .absent = false, .offered = true}; }
};

/// The seats of a page that share one baseline.
struct Cohort {
  Seats seats;
  wire::Baseline baseline;
  bool operator==(const Cohort&) const = default;
};

/// What one client knows about the seats of some pages, and what it is owed.
///
/// The core is `known`: for each recent tick, the seats whose state at that tick the client is sure to have, because
/// it acknowledged that state or the seat has not changed since one it acknowledged.
class Ledger {
 public:
  struct Page {
    Seats members = 0;  ///< The seats that concern this client.
    Seats due = 0;      ///< Changed since they were last sent, or lost on the way.
    Seats bound = 0;    ///< The client keeps rows for them, so deltas will do.
    Seats absent = 0;
    Seats heard = 0;  ///< Acknowledged since the last sweep for idle bindings.
  };

  explicit Ledger(Pool& pool) : pages_(pool), known_(pool) {}

  std::size_t pages() const { return pages_.size(); }
  const Page& page(std::size_t page) const { return pages_[page]; }
  std::span<const Page> all_pages() const { return pages_; }
  std::span<Page> all_pages() { return pages_; }
  Seats current(std::size_t page) const { return known_[now_][page]; }
  bool has(std::uint32_t seat) const {
    return page_of(seat) < pages() && (page(page_of(seat)).members & bit_of(seat)) != 0;
  }
  /// Seats that the client lacks and has never been told of.
  Seats unheard_of(std::size_t page) const { return pages_[page].absent & ~details_[page].offered; }

  void resize(std::size_t pages) {
    if (pages != pages_.size()) reallocate(pages);
  }
  void put(std::size_t page, Seats seats, Standing standing);
  Standing take(std::uint32_t seat);
  void release(std::size_t page, Seats seats);
  /// The seats changed in a way that a row cannot carry.
  void unbind(std::size_t page, Seats seats);

  /// Starts tick `now`, the one after the last, in which `changes[now]` changed.
  void advance(Tick now, const SeatLog& changes);
  void start_at(Tick now) { now_ = now; }

  /// Splits bound seats by their best baselines, at `age` if it can. Gives the number of cohorts.
  std::size_t choose_baselines(std::size_t page, Seats seats, unsigned age, Cohort* cohorts) const;
  /// By page, the seats that the client had `age` ticks ago.
  const Seats* known(unsigned age) const { return known_[now_ - age]; }
  /// Removes from `seats` some that share the newest tick at which the client has them, and gives both. The tick
  /// of absent ones is 0.
  std::pair<Seats, Tick> take_cohort(std::size_t page, Seats& seats) const;

  void sent(std::size_t page, Seats seats) {
    pages_[page].due &= ~seats;
    if ((pages_[page].absent & seats) != 0) details_[page].offered |= seats;
  }
  /// Keeps due seats from being sent, until lost(). Gives those.
  Seats hold(std::size_t page, Seats seats) {
    return std::exchange(pages_[page].due, pages_[page].due & ~seats) & seats;
  }
  void lost(std::size_t page, Seats seats) { pages_[page].due |= seats & ~current(page); }
  /// The client stored the seats' state of `tick`, and the rows of those in `rows`.
  void delivered(std::size_t page, Seats seats, Seats rows, Tick tick, const SeatLog& changes);
  /// The same for the rows of all that changed in these pages in the newest tick, which are bound.
  void delivered_now(std::size_t first, std::size_t count, const SeatLog& changes);
  /// For a delivery older than the log: the seats have not changed since.
  void still_current(std::size_t page, Seats seats) {
    known_[now_][page] |= seats;
    pages_[page].due &= ~seats;
  }
  bool remembers(Tick tick) const { return tick + wire::history_ticks > now_; }

  /// release() and unbind() make what is in flight for their seats meaningless. The owner of that record asks
  /// redact() about each entry before it books anything more, and then calls forget_redactions().
  bool has_redactions() const { return redacting_; }
  void redact(std::size_t page, Seats& seats, Seats& rows) const;
  void forget_redactions();

  /// Prefetches what the next tick will read, for a client whose baselines have this age.
  void warm(unsigned age) const;

  /// For assertions.
  bool is_consistent() const;
  bool settled() const;
  bool lacks_first_view() const;

  /// How urgent each of a page's seats has become while the budget held it back.
  struct Urgency {
    std::array<float, page_seats> accumulated{};
    std::array<float, page_seats> per_tick{};
  };
  Urgency& urgency(std::size_t page);

 private:
  struct Details {
    Seats offered = 0;
    Seats initial = 0;
    Seats released = 0;
    Seats unbound = 0;
    std::unique_ptr<std::array<Tick, page_seats>> since;  // For seats that `known_` says nothing about.
    std::unique_ptr<Urgency> urgency;
  };

  void sweep();
  void reallocate(std::size_t pages);
  void remember_since(std::size_t page, Seats seats);
  void set_since(std::size_t page, Seats seats, Tick tick);

  PooledVector<Page> pages_;
  SeatLog known_;
  Tick now_ = 0;
  bool redacting_ = false;
  std::vector<Details> details_;
};

}  // namespace tandem::replication
