#pragma once

#include "base/packet_queue.hpp"
#include "transport/connection/protocol.hpp"

namespace tandem::transport {

/// Datagrams that wait for a receive(), with their senders. Each client has some, so it keeps little memory.
class DatagramQueue : public PacketQueue<Remote, 256> {
 public:
  void add(Remote from, DatagramType type, Bytes rest) {
    const auto first = static_cast<std::uint8_t>(type);
    PacketQueue::add(from, {&first, 1}, rest);
  }
};

}  // namespace tandem::transport
