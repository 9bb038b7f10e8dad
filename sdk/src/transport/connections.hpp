#pragma once

// What the connection layer shows to sessions. Below it are Transports, which only move datagrams.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>

#include <tandem/keys.hpp>
#include <tandem/link.hpp>
#include <tandem/reason.hpp>
#include <tandem/transport.hpp>

namespace tandem::transport {

/// The longest packet on UDP and on a MemoryNetwork: an MTU of 1,200 less ENet's and the cipher's headers.
constexpr std::size_t default_packet_size = 1152;
/// What a connection adds to a packet: a type, a nonce and a tag.
constexpr std::size_t datagram_overhead = 21;

using Bytes = Transport::Bytes;
using Remote = Transport::Remote;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// Since some fixed moment: the steady clock, or a MemoryNetwork's virtual one.
using Time = std::chrono::microseconds;

inline Time steady_now() {
  return std::chrono::duration_cast<Time>(std::chrono::steady_clock::now().time_since_epoch());
}

/// A small, dense number for an open connection. It may be reused once the connection has ended.
using Peer = std::uint32_t;

/// Where a server listens: on HOST:PORT of UDP or its MemoryNetwork, or on a transport of the game's.
using Binding = std::variant<std::string_view, std::unique_ptr<Transport>>;

/// Hears what a poll found. It may call send() and close().
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_opened(Peer peer) = 0;
  /// The bytes last until the call returns.
  virtual void on_datagram(Peer peer, Bytes bytes) = 0;
  /// Follows on_opened, unless this side called close(). A client also gets it when its attempt fails.
  virtual void on_closed(Peer peer, const Reason& reason) = 0;
};

/// A server's connections on all its transports, or a client's one. Packets may be lost, delayed, reordered or
/// duplicated, but are never altered.
class Connections {
 public:
  virtual ~Connections() = default;

  virtual void poll(Listener& listener) = 0;
  /// The longest packet that an open connection carries.
  virtual std::size_t packet_size(Peer peer) const = 0;
  /// Copies 1 to packet_size() bytes. They have left after the next flush().
  virtual void send(Peer peer, Bytes bytes) = 0;
  virtual void flush() = 0;
  /// Ends the connection. The reason is repeated through later polls until it arrives or a deadline passes.
  virtual void close(Peer peer, const Reason& reason) = 0;
  /// Whether some close() needs more polls to be sure of arriving.
  virtual bool closing() const = 0;

  /// Whether all that is sent to the peer arrives, as within one process.
  virtual bool is_lossless(Peer /*peer*/) const { return false; }
  virtual Time now() const = 0;
  /// The key that the server proves itself with. A client knows it once it is open.
  virtual ServerPublicKey server_key() const = 0;

  /// For a server. It can have one address and any number of transports.
  virtual Status listen(Binding /*binding*/) { return Error{ErrorCode::invalid_state, "a client cannot listen"}; }
  /// The port of that address, or 0.
  virtual std::uint16_t port() const { return 0; }

  /// For a client: makes its link this bad, in both directions.
  virtual void simulate(const LinkConditions& /*conditions*/) {}
  /// The number of a client's link on a MemoryNetwork.
  virtual std::optional<std::size_t> link() const { return std::nullopt; }
};

}  // namespace tandem::transport
