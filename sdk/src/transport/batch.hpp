#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "transport/transport.hpp"

namespace tandem::transport {

/// A queue of datagrams and news in one run of memory, so that filling and draining it touch few cache lines.
template <class Kind>
class Batch {
 public:
  bool empty() const { return used_ == 0; }

  void add(Peer peer, Kind kind, Bytes bytes = {}) {
    const Header header{peer, static_cast<std::uint32_t>(bytes.size()), kind};
    const std::size_t end = used_ + sizeof header + bytes.size();
    if (end > memory_.size()) memory_.resize(end + end / 2);
    std::memcpy(&memory_[used_], &header, sizeof header);
    std::ranges::copy(bytes, memory_.data() + used_ + sizeof header);
    used_ = end;
  }

  /// Empties the queue into `visit(peer, kind, bytes)`. Whatever that adds waits for the next drain.
  template <class Visit>
  void drain(Visit visit) {
    std::vector<std::uint8_t> memory = std::exchange(memory_, {});
    const std::size_t used = std::exchange(used_, 0);
    for (std::size_t at = 0; at < used;) {
      Header header;
      std::memcpy(&header, &memory[at], sizeof header);
      at += sizeof header;
      visit(header.peer, header.kind, Bytes(memory.data() + at, header.size));
      at += header.size;
    }
    if (empty() && worth_keeping(memory.size(), used)) memory_ = std::move(memory);
  }

 private:
  struct Header {
    Peer peer;
    std::uint32_t size;
    Kind kind;
  };

  // Gives back what a burst took, once it is clearly over.
  bool worth_keeping(std::size_t capacity, std::size_t used) {
    if (used == 0) return true;
    sparse_drains_ = capacity > 4096 && used < capacity / 4 ? sparse_drains_ + 1 : 0;
    return sparse_drains_ < 64;
  }

  std::vector<std::uint8_t> memory_;
  std::size_t used_ = 0;
  int sparse_drains_ = 0;
};

}  // namespace tandem::transport
