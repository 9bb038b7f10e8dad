#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "transport/connections.hpp"

namespace tandem::transport {

/// Counts connections by their Transport::origin().
class OriginCounts {
 public:
  std::size_t of(std::uint64_t origin) const {
    const auto found = counts_.find(origin);
    return found == counts_.end() ? 0 : found->second;
  }
  void add(std::uint64_t origin) { ++counts_[origin]; }
  void remove(std::uint64_t origin) {
    if (--counts_[origin] == 0) counts_.erase(origin);
  }

 private:
  std::unordered_map<std::uint64_t, std::size_t> counts_;
};

/// The half-open connections, oldest first.
class HandshakeQueue {
 public:
  struct Entry {
    Peer peer;
    std::uint64_t origin;
    Time arrived;
  };

  const std::vector<Entry>& entries() const { return entries_; }

  void add(Peer peer, std::uint64_t origin, Time now) {
    entries_.push_back({peer, origin, now});
    counts_.add(origin);
  }

  void remove(Peer peer) {
    const auto found = std::ranges::find(entries_, peer, &Entry::peer);
    if (found == entries_.end()) return;
    counts_.remove(found->origin);
    entries_.erase(found);
  }

  /// Which should give way to a newcomer: one from an origin with more than its share, or one that has stalled.
  std::optional<Peer> displaced_by(std::uint64_t origin, Time now) const {
    const auto busiest = std::ranges::max_element(entries_, {}, [&](const Entry& e) { return counts_.of(e.origin); });
    if (busiest != entries_.end() && counts_.of(busiest->origin) > counts_.of(origin) + 1) return busiest->peer;
    return older_than(std::chrono::seconds(3), now);
  }

  /// One whose time is up.
  std::optional<Peer> overdue(Time now) const { return older_than(std::chrono::seconds(10), now); }

 private:
  std::optional<Peer> older_than(Time age, Time now) const {
    if (entries_.empty() || now - entries_.front().arrived < age) return std::nullopt;
    return entries_.front().peer;
  }

  std::vector<Entry> entries_;
  OriginCounts counts_;
};

}  // namespace tandem::transport
