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
    IndexMask tuples;           ///< Those of `indexes` whose tuples the client will store.
    bool is_tentative = false;  ///< The client may have to skip it, if it lacks the item `base`.
    bool is_open = true;        ///< Neither delivered nor lost.
    bool is_stored = false;     ///< Delivered, and not skipped.
    Tick tick = 0;
    std::uint64_t base = 0;
    IndexMask reference = 0;  ///< Of a chunk that is one, the indexes as they were sent.
  };
  struct NumberedPage : Page {
    std::uint64_t item;
  };
  struct Fragment {
    std::uint32_t transfer;
    wire::Segment segment;
  };

  /// The number that the next item will have.
  std::uint64_t next() const { return items_.next(); }
  void add(const Fragment& fragment) { items_.push() = fragment; }
  void add(const Page& page) {
    items_.push() = page;
    if (page.is_tentative) after_tentative_ = next();
  }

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
  void list_for_records(const ReplicationState& state, Tick now, std::vector<NumberedPage>& list) const {
    list.clear();
    for (std::uint64_t number = items_.first(); number < items_.next(); ++number) {
      const auto* page = std::get_if<Page>(&items_[number]);
      if (page == nullptr || page->tick == now) continue;
      const BaselineTable::Page& masks = state.baselines(page->space).page(page->number);
      if ((page->indexes & masks.due & ~masks.bound) != 0) list.push_back({*page, number});
    }
    std::ranges::sort(list, {}, [](const Page& page) { return std::tuple(page.space, page.number, page.tick); });
  }

  /// An item that is not yet acknowledged when its base is, reaches the client after that base, and so is no longer
  /// tentative. Call it between acknowledgements.
  void confirm_tentative() {
    for (std::uint64_t number = items_.first(); number < after_tentative_; ++number) {
      auto* page = std::get_if<Page>(&items_[number]);
      if (page == nullptr || !page->is_tentative || page->base < items_.first()) continue;
      const auto* base = std::get_if<Page>(&items_[page->base]);
      page->is_tentative = base == nullptr || !base->is_stored;
    }
  }

  void forget_before(std::uint64_t item) {
    confirm_tentative();
    items_.drop_before(item);
  }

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
    for (const IndexSpace space : index_spaces) state.baselines(space).forget_stale_items();
  }

 private:
  Ring<std::variant<std::monostate, Page, Fragment>, 4> items_;
  std::uint64_t after_tentative_ = 0;
};

}  // namespace tandem::replication
