#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace tandem {

/// Packets end to end in one block, each with a label. It reuses the block, so a steady flow allocates nothing.
template <class Label, std::size_t always_kept = 64 << 10>
class PacketQueue {
  static_assert(std::is_trivially_copyable_v<Label>);

 public:
  using Bytes = std::span<const std::uint8_t>;
  struct Packet {
    Label label;
    Bytes bytes;
    std::size_t end;  ///< The position of the next.
  };

  bool empty() const { return block_.empty(); }
  /// In bytes. It is also the position of the next packet to be added.
  std::size_t size() const { return block_.size(); }

  /// The packet is `bytes` and then `more`.
  void add(const Label& label, Bytes bytes, Bytes more = {}) {
    const Header header{label, static_cast<std::uint32_t>(bytes.size() + more.size())};
    append({reinterpret_cast<const std::uint8_t*>(&header), sizeof header});
    append(bytes);
    append(more);
  }

  /// Moves all of the other's packets to the end of this one.
  void take(PacketQueue& other) {
    if (other.empty()) return;
    if (empty()) return std::swap(*this, other);
    append(other.block_);
    other.clear();
  }

  Packet at(std::size_t position) const {
    Header header;
    std::memcpy(&header, &block_[position], sizeof header);
    position += sizeof header;
    return {header.label, Bytes(block_).subspan(position, header.size), position + header.size};
  }

  /// Empties the queue into `visit(label, bytes)`, which must not add to it. If that throws, the next call goes on.
  template <class Visit>
  void drain(Visit visit) {
    while (drained_ < size()) {
      const Packet packet = at(drained_);
      drained_ = packet.end;
      visit(packet.label, packet.bytes);
    }
    clear();
  }

  /// Gives a burst's memory back once it has been too much many times in a row.
  void clear() {
    constexpr unsigned patience = 32;
    if (empty()) return;
    times_oversized_ = block_.capacity() > always_kept && block_.capacity() > 8 * size() ? times_oversized_ + 1 : 0;
    block_.clear();
    drained_ = 0;
    if (times_oversized_ == patience) *this = {};
  }

 private:
  struct Header {
    Label label;
    std::uint32_t size;
  };

  void append(Bytes bytes) { block_.insert(block_.end(), bytes.begin(), bytes.end()); }

  std::vector<std::uint8_t> block_;
  std::size_t drained_ = 0;
  unsigned times_oversized_ = 0;
};

}  // namespace tandem
