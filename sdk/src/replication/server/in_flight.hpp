#pragma once

#include <algorithm>
#include <tuple>
#include <variant>
#include <vector>

#include "base/ring.hpp"
#include "replication/server/replication_state.hpp"
#include "wire/flow.hpp"
#include "wire/item_writer.hpp"

namespace tandem::replication {

/// What each item that was sent to one client carried, until it is known to be delivered or lost. Add one entry for
/// each item, in order.
class InFlight {
 public:
  struct Page {
    IndexSpace space;
    std::uint32_t number;
    IndexMask indexes;
    IndexMask tuples;  ///< Those of `indexes` whose tuples the client will store.
    bool is_tentative = false;
    bool is_open = true;  ///< Neither delivered nor lost.
    Tick tick = 0;
  };
  struct Fragment {
    std::uint32_t transfer;
    wire::Segment segment;
  };

  /// The number that the next item will have.
  std::uint64_t next() const { return items_.next(); }
  void add(std::variant<std::monostate, Page, Fragment> item) { items_.push() = item; }

  /// Visits items that were delivered or lost.
  template <class OnPage, class OnFragment>
  void close(const wire::SentItems& sent_items, OnPage on_page, OnFragment on_fragment) {
    for (std::uint64_t number = sent_items.first; number < sent_items.end; ++number) {
      if (auto* page = std::get_if<Page>(&items_[number])) {
        page->is_open = false;
        on_page(*page);
      }
      if (const auto* fragment = std::get_if<Fragment>(&items_[number])) on_fragment(*fragment);
    }
  }

  /// Lists what was sent before `now` about indexes that are due a record: by page, and then oldest first.
  void list_for_records(const ReplicationState& state, Tick now, std::vector<Page>& list) const {
    list.clear();
    for (std::uint64_t number = items_.first(); number < items_.next(); ++number) {
      const auto* page = std::get_if<Page>(&items_[number]);
      if (page == nullptr || page->tick == now) continue;
      const BaselineTable::Page& masks = state.baselines(page->space).page(page->number);
      if ((page->indexes & masks.due & ~masks.bound) != 0) list.push_back(*page);
    }
    std::ranges::sort(list, {}, [](const Page& page) { return std::tuple(page.space, page.number, page.tick); });
  }

  void forget_before(std::uint64_t item) { items_.drop_before(item); }

  /// Makes every entry say nothing.
  void void_all() {
    for (std::uint64_t number = items_.first(); number < items_.next(); ++number) items_[number] = {};
  }
  /// Strips the indexes that have been released or unbound since the last call.
  void strip(ReplicationState& state) {
    if (!state.baselines(IndexSpace::per_client).has_stale_items() &&
        !state.baselines(IndexSpace::shared).has_stale_items())
      return;
    for (std::uint64_t number = items_.first(); number < items_.next(); ++number) {
      auto* page = std::get_if<Page>(&items_[number]);
      if (page == nullptr || !state.baselines(page->space).has_stale_items()) continue;
      state.baselines(page->space).strip(page->number, page->indexes, page->tuples);
      if (page->indexes == 0) items_[number] = {};
    }
    for (const IndexSpace space : {IndexSpace::per_client, IndexSpace::shared})
      state.baselines(space).forget_stale_items();
  }

 private:
  Ring<std::variant<std::monostate, Page, Fragment>, 4> items_;
};

}  // namespace tandem::replication
