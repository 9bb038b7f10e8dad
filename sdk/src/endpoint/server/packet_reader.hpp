#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/packet_queue.hpp"
#include "base/thread_pool.hpp"
#include "endpoint/server/server_session.hpp"

namespace tandem::endpoint {

/// Gathers a poll's packets, and has their sessions read them together, on the pool's threads.
class PacketReader {
 public:
  /// A session that has packets.
  struct Sender {
    transport::Peer peer;
    ServerSession* session;
    std::size_t first, last;  ///< Of its packets.
    // What reading them showed.
    bool got_first_command = false;
    bool said_goodbye = false;
    std::string warning;
    std::optional<Reason> fault;  ///< Why a packet could not be read.
  };

  explicit PacketReader(ThreadPool& pool) : pool_(pool) {}

  /// The session must last until the next read() or forget().
  void add(transport::Peer peer, ServerSession& session, transport::Bytes packet);
  bool is_full() const { return bytes_.size() >= 1 << 20; }
  /// Gives the senders, in the order of their first packets. They last until the next call.
  const std::vector<Sender>& read(Time now);
  /// Drops the packets that are unread.
  void forget();

 private:
  struct Packet {
    std::size_t position;  // In `bytes_`.
    std::size_t next;      // Of the same sender. 0 for none.
  };

  void read(Sender& sender, Time now) const;

  ThreadPool& pool_;
  PacketQueue<transport::Peer> bytes_;
  std::vector<Packet> packets_;
  std::vector<Sender> senders_, read_;
  std::vector<std::size_t> sender_of_;  // By peer. It is stale unless that sender has the peer.
};

}  // namespace tandem::endpoint
