#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "transport/connection/protocol.hpp"
#include "transport/crypto/noise.hpp"

namespace tandem::transport {

/// One end of a connection whose keys are agreed: it seals, keeps alive and closes. It has no socket and no clock.
class Connection {
 public:
  using Buffer = std::array<std::uint8_t, Transport::largest_payload_size>;
  using Send = std::function<void(Bytes datagram)>;

  /// With no keys nothing is sealed.
  Connection(Send send, Peer peer, std::optional<noise::Keys> keys, Time timeout, Time now);

  /// The listener hears nothing of the connection before this.
  void open(Listener& listener, Time now);
  bool is_new() const { return state_ == State::keyed; }
  bool is_open() const { return state_ == State::open; }
  bool is_closing() const { return state_ == State::closing; }
  bool is_over() const { return state_ == State::over; }

  /// The contents of a datagram, perhaps in `buffer`, if it is authentic and has not come before.
  std::optional<Bytes> unwrap(Bytes datagram, Buffer& buffer, Time now);
  /// Grows whenever unwrap() accepts a datagram that was sent after all that it has accepted before.
  std::uint64_t newest_heard() const { return window_.next(); }
  void handle(DatagramType type, Bytes contents, Listener& listener, Time now);
  /// Keeps alive, repeats a close and notices silence. Due at least every keep_alive_interval().
  void maintain(Listener& listener, Time now);
  Time times_out_at() const { return last_heard_ + timeout_; }

  void send(Bytes bytes, Time now);
  void close(const Reason& reason, Time now);
  /// Ends it at once, and tells the listener why. The other side is told once, and may never hear.
  void abandon(const Reason& reason, Listener& listener, Time now);

  static Time keep_alive_interval(Time timeout);

 private:
  enum class State : std::uint8_t { keyed, open, closing, over };

  void transmit(DatagramType type, Bytes contents, Time now);

  Send send_;
  Peer peer_;
  State state_ = State::keyed;
  std::uint64_t next_nonce_ = 0;
  Time timeout_;
  Time last_sent_;
  Time last_heard_;
  std::optional<noise::Keys> keys_;
  ReplayWindow window_;
  std::vector<std::uint8_t> close_reason_;
  Time close_deadline_{0};
};

/// The longest packet that a connection on this transport carries, or why there can be none.
Result<std::size_t> packet_size_of(const Transport* transport);

}  // namespace tandem::transport
