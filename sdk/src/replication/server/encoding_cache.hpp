#pragma once

#include <string>
#include <vector>

#include "replication/server/baseline_table.hpp"
#include "wire/codebook.hpp"

namespace tandem::replication {

/// What has been encoded of the shared pages in this tick, so that clients with equal baselines get a copy.
/// Its memory serves again in the next tick.
template <class Request, class Encoding>
class EncodingCache {
 public:
  struct Entry {
    Request request;
    Encoding encoding;
  };

  template <class Matches>
  const Encoding* find(std::size_t page, Matches matches) const {
    for (std::size_t i = 0; page < pages_.size() && i < pages_[page].used; ++i) {
      if (matches(pages_[page].entries[i].request)) return &pages_[page].entries[i].encoding;
    }
    return nullptr;
  }

  /// An entry to overwrite, which lasts until the next call. Null once the page's requests are too varied for a search
  /// to pay.
  Entry* add(std::size_t page) {
    constexpr std::size_t most_entries = 32;
    if (page >= pages_.size()) pages_.resize(page + 1);
    auto& [entries, used] = pages_[page];
    if (used == most_entries) return nullptr;
    if (used == entries.size()) entries.emplace_back();
    return &entries[used++];
  }

  void clear(std::size_t pages) {
    pages_.resize(std::min(pages_.size(), pages));
    for (Page& page : pages_) page.used = 0;
  }

 private:
  struct Page {
    std::vector<Entry> entries;
    std::size_t used = 0;
  };

  std::vector<Page> pages_;
};

}  // namespace tandem::replication
