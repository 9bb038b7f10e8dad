#pragma once

#include <variant>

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
  };
  struct Fragment {
    std::uint32_t transfer;
    wire::Segment segment;
  };

  void add(std::variant<std::monostate, Page, Fragment> item) { items_.push() = item; }

  template <class OnPage, class OnFragment>
  void read(const wire::SentItems& sent_items, OnPage on_page, OnFragment on_fragment) const {
    for (std::uint64_t number = sent_items.first; number < sent_items.end; ++number) {
      if (const auto* page = std::get_if<Page>(&items_[number])) on_page(*page);
      if (const auto* fragment = std::get_if<Fragment>(&items_[number])) on_fragment(*fragment);
    }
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
