#pragma once

#include <array>
#include <memory>
#include <span>
#include <utility>

#include "replication/network_index.hpp"

namespace tandem::replication {

/// What one client has acknowledged of one entity. It goes with the entity when that changes its network index.
struct AckState {
  Tick since = 0;        ///< It has the entity as of this tick or later, unless absent.
  bool current = false;  ///< It has the latest change.
  bool absent = true;    ///< It must be sent everything.
  bool offered = false;  ///< It was sent something, which may have arrived.
  bool initial = false;  ///< The entity belongs to its first view.

  static AckState up_to_date() { return {.current = true, .absent = false, .offered = true}; }
};

using wire::BaselineGroup;

/// What one client has acknowledged of the network indexes of some pages, and what it is owed.
///
/// The core is `known`: for each recent tick, the indexes whose state at that tick the client is sure to have, because
/// it acknowledged that state or the index has not changed since one it acknowledged.
class BaselineTable {
 public:
  struct Page {
    IndexMask members = 0;  ///< The indexes that concern this client.
    IndexMask due = 0;      ///< Changed since they were last sent, or lost on the way.
    IndexMask bound = 0;    ///< The client keeps tuples for them, so deltas will do.
    IndexMask absent = 0;   ///< The client may lack the entity, so it needs a spawn.
    IndexMask heard = 0;    ///< Acknowledged since the last sweep for idle bindings.
  };

  std::size_t pages() const { return pages_.size(); }
  const Page& page(std::size_t page) const { return pages_[page]; }
  std::span<const Page> all_pages() const { return pages_; }
  /// Those whose newest state the client has.
  IndexMask current(std::size_t page) const { return known_[now_][page]; }
  bool has(std::uint32_t net_index) const {
    return page_of(net_index) < pages() && (page(page_of(net_index)).members & bit_of(net_index)) != 0;
  }
  /// Indexes that the client lacks and has never been told of.
  IndexMask unheard_of(std::size_t page) const { return pages_[page].absent & ~details_[page].offered; }

  void resize(std::size_t pages) {
    if (pages != pages_.size()) reallocate(pages);
  }
  void put(std::size_t page, IndexMask indexes, AckState ack);
  AckState take(std::uint32_t net_index);
  void release(std::size_t page, IndexMask indexes);
  /// The indexes changed in a way that a tuple cannot carry.
  void unbind(std::size_t page, IndexMask indexes);

  /// Starts tick `now`, the one after the last, in which `changes[now]` changed.
  void advance(Tick now, const MaskLog& changes);
  void start_at(Tick now) { now_ = now; }

  /// The first age from `age` on at which most of the indexes have the usual spans, if one is close; else `age`.
  unsigned age_of_usual_baseline(std::size_t page, IndexMask indexes, unsigned age) const;
  /// Splits bound indexes by their best baselines, at `age` if it can. Gives the number of groups.
  std::size_t choose_baselines(std::size_t page, IndexMask indexes, unsigned age, BaselineGroup* groups) const;
  /// Whether the page's next chunk is to be a reference, as the first of each tick is.
  bool wants_reference(std::size_t page) const { return details_[page].referred_at != now_; }
  /// The client's newest, if that is of this age.
  wire::Reference reference(std::size_t page, unsigned age) const {
    return details_[page].reference.tick + age == now_ ? details_[page].reference : wire::Reference{};
  }
  void reference_sent(std::size_t page) { details_[page].referred_at = now_; }
  void reference_delivered(std::size_t page, wire::Reference reference) {
    if (reference.tick > details_[page].reference.tick) details_[page].reference = reference;
  }
  /// Removes from `indexes` some that share the newest tick at which the client has them, and gives both. The tick
  /// of absent ones is 0.
  std::pair<IndexMask, Tick> take_group(std::size_t page, IndexMask& indexes) const;

  void sent(std::size_t page, IndexMask indexes) {
    pages_[page].due &= ~indexes;
    if ((pages_[page].absent & indexes) != 0) details_[page].offered |= indexes;
  }
  /// Keeps due indexes from being sent, until lost() makes them due again. Gives those that were due.
  IndexMask hold(std::size_t page, IndexMask indexes) {
    return std::exchange(pages_[page].due, pages_[page].due & ~indexes) & indexes;
  }
  void lost(std::size_t page, IndexMask indexes) { pages_[page].due |= indexes & ~current(page); }
  /// The client stored the indexes' state of `tick`, and the tuples of those in `tuples`.
  void delivered(std::size_t page, IndexMask indexes, IndexMask tuples, Tick tick, const MaskLog& changes);
  /// For a delivery older than the log: the indexes have not changed since.
  void still_current(std::size_t page, IndexMask indexes) {
    known_[now_][page] |= indexes;
    pages_[page].due &= ~indexes;
  }
  bool remembers(Tick tick) const { return tick + wire::history_ticks > now_; }

  /// After release() or unbind(), an acknowledgement of what is in flight for those indexes would mean nothing. So
  /// before the next is handled, strip() must remove them from every item in flight, and forget_stale_items() follows.
  bool has_stale_items() const { return has_stale_items_; }
  void strip(std::size_t page, IndexMask& indexes, IndexMask& tuples) const;
  void forget_stale_items();

  /// For assertions.
  bool is_consistent() const;
  bool settled() const;
  void add_to_first_view(std::size_t page, IndexMask indexes) { details_[page].initial |= indexes; }
  bool lacks_first_view() const;

  /// The priority that each index of a page has accumulated while the budget held it back.
  struct Priority {
    std::array<float, page_size> accumulated{};
    std::array<float, page_size> per_tick{};
  };
  Priority& priority(std::size_t page);

 private:
  friend struct Prefetch;
  struct Details {
    IndexMask offered = 0;
    IndexMask initial = 0;
    IndexMask released = 0;
    IndexMask unbound = 0;
    wire::Reference reference;
    Tick referred_at = 0;
    std::unique_ptr<std::array<Tick, page_size>> since;  // For indexes that `known_` says nothing about.
    std::unique_ptr<Priority> priority;
  };

  IndexMask take_known(std::size_t page, IndexMask& indexes, unsigned back) const;
  BaselineGroup* choose_spans(std::size_t page, BaselineGroup group, unsigned depth, BaselineGroup* groups) const;
  void sweep();
  void reallocate(std::size_t pages);
  void remember_since(std::size_t page, IndexMask indexes);
  void set_since(std::size_t page, IndexMask indexes, Tick tick);

  std::vector<Page> pages_;
  MaskLog known_;
  Tick now_ = 0;
  bool has_stale_items_ = false;
  std::vector<Details> details_;
};

}  // namespace tandem::replication
