#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/recycle.hpp"
#include "transport/connection/protocol.hpp"

namespace tandem::transport {

/// Datagrams that wait for a receive(). It reuses its memory, so a steady flow allocates nothing.
class DatagramQueue {
 public:
  bool empty() const { return entries_.empty(); }

  void add(Remote from, DatagramType type, Bytes rest) {
    entries_.emplace_back(from, 1 + rest.size());
    bytes_.push_back(static_cast<std::uint8_t>(type));
    bytes_.insert(bytes_.end(), rest.begin(), rest.end());
  }

  /// Empties the queue into `visit(from, datagram)`, which must not add to it.
  template <class Visit>
  void drain(Visit visit) {
    Bytes rest = bytes_;
    for (const auto& [from, size] : entries_) {
      visit(from, rest.first(size));
      rest = rest.subspan(size);
    }
    if (empty()) return;
    recycle(entries_);
    recycle(bytes_, 512);
  }

 private:
  std::vector<std::pair<Remote, std::size_t>> entries_;  // With their sizes.
  std::vector<std::uint8_t> bytes_;
};

}  // namespace tandem::transport
