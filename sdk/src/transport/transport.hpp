#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include <tandem/keys.hpp>
#include <tandem/link.hpp>
#include <tandem/reason.hpp>

namespace tandem::transport {

/// The most that one datagram carries: an MTU of 1,200 less ENet's and the cipher's headers.
constexpr std::size_t payload_size = 1152;

using Bytes = std::span<const std::uint8_t>;

/// Since some fixed moment: the steady clock, or a MemoryNetwork's virtual one.
using Time = std::chrono::microseconds;

/// A small, dense number for an open connection. It may be reused once the connection has ended.
using Peer = std::uint32_t;

/// Hears what a poll found. It may call send() and close().
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_opened(Peer peer) = 0;
  /// The bytes last until the call returns.
  virtual void on_datagram(Peer peer, std::span<const std::uint8_t> bytes) = 0;
  /// Follows on_opened, unless this side called close(). A client also gets it when its attempt fails.
  virtual void on_closed(Peer peer, const Reason& reason) = 0;
};

/// Connections that carry datagrams, which may be lost, delayed, reordered or duplicated, but never altered.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void poll(Listener& listener) = 0;
  /// Copies 1 to payload_size bytes. They leave at the next flush().
  virtual void send(Peer peer, std::span<const std::uint8_t> bytes) = 0;
  virtual void flush() = 0;
  /// Ends the connection. The reason is repeated through later polls until it arrives or a deadline passes.
  virtual void close(Peer peer, const Reason& reason) = 0;
  /// Whether some close() is still being repeated.
  virtual bool closing() const = 0;

  virtual Time now() const = 0;
  /// The local port of a listening transport.
  virtual std::uint16_t port() const { return 0; }
  /// The key that the server proves itself with. A connecting transport knows it once it is open.
  virtual ServerPublicKey server_key() const = 0;

  /// Makes a connecting transport's link this bad, in both directions.
  virtual void simulate(const LinkConditions& /*conditions*/) {}
  /// The number of a connecting transport's link on a MemoryNetwork.
  virtual std::size_t link() const { return 0; }
};

}  // namespace tandem::transport
