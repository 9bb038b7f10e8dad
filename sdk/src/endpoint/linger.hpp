#pragma once

#include <memory>

#include "endpoint/protocol.hpp"

namespace tandem::endpoint {

/// Keeps the connection of a session that has ended open until its last reliable messages have arrived, as a socket
/// lingers. Whatever else comes is ignored.
class Linger final : wire::DeliveryListener {
 public:
  /// For the packets that it writes.
  static constexpr Time interval = std::chrono::milliseconds(16);
  static constexpr std::ptrdiff_t budget = 64 << 10;

  /// `last_end` is an offset in the channel's outgoing stream. `welcome` is repeated to a client that still asks for
  /// it.
  Linger(std::shared_ptr<messaging::Channel> channel, std::uint64_t last_end, Reason reason, std::string welcome = {})
      : channel_(std::move(channel)), last_end_(last_end), reason_(std::move(reason)), welcome_(std::move(welcome)) {}

  void receive(std::string_view datagram, Time now);
  /// Sends what is due, or closes the connection once all has arrived or it has taken too long. True once it is closed.
  bool update(transport::Connections& transport, transport::Peer peer);
  void close(transport::Connections& transport, transport::Peer peer) const { transport.close(peer, reason_); }
  /// For a caller that blocks. A peer that has been sent everything over a lossless connection may share its thread,
  /// and so be unable to answer.
  bool is_worth_waiting_for(const transport::Connections& transport, transport::Peer peer) const {
    return !transport.is_lossless(peer) || !channel_->outgoing().has_sent(last_end_) || channel_->outgoing().due();
  }
  Time round_trip() const { return channel_->congestion().round_trip(); }

 private:
  static constexpr Time longest = std::chrono::seconds(5);

  std::shared_ptr<messaging::Channel> channel_;
  std::uint64_t last_end_;
  Reason reason_;
  std::string welcome_;
  transport::PollClock age_{longest};
  bool owes_welcome_ = false;
};

}  // namespace tandem::endpoint
