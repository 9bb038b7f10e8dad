#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <tandem/result.hpp>

namespace tandem {

/// Moves datagrams, which it may lose, delay, reorder, duplicate or damage. Tandem adds the handshake, the cipher,
/// keep-alives, timeouts and closing. Only the first three functions need writing. None may block.
class Transport {
 public:
  using Bytes = std::span<const std::uint8_t>;
  /// A server transport's own number for a client, such as an account's ID. To a client, the server is 0.
  using Remote = std::uint64_t;

  static constexpr std::size_t least_payload_size = 1166;
  /// A transport may state more, but is sent no more.
  static constexpr std::size_t largest_payload_size = 1500;
  static constexpr std::size_t default_max_connections = 4000;

  /// Takes what a transport has received. It may call the transport's other functions meanwhile.
  class Receiver {
   public:
    virtual ~Receiver() = default;
    virtual void on_datagram(Remote from, Bytes datagram) = 0;
    /// For a server transport that must set something aside for a client before its first datagram. If the server has
    /// room for a handshake from this origin, it calls `allocate`, which gives the client's number, or nothing when the
    /// transport is full. After true, forget() follows in time.
    virtual bool reserve(std::uint64_t /*origin*/, const std::function<std::optional<Remote>()>& /*allocate*/) {
      return false;
    }
    /// For a server transport whose clients can change address: a datagram that claims to be `from`'s has come from a
    /// new one, of this origin. If it is authentic and the newest yet, and the origin has room, the server calls
    /// `move`. That returns true if the transport sends to the new address from now on.
    virtual void on_roaming(Remote /*from*/, Bytes /*datagram*/, std::uint64_t /*origin*/,
                            const std::function<bool()>& /*move*/) {}
  };

  virtual ~Transport() = default;

  /// The longest datagram that it carries. It must not change.
  virtual std::size_t payload_size() const = 0;
  /// Hands over what has arrived, up to a bound of its own.
  virtual void receive(Receiver& receiver) = 0;
  /// The bytes last until the call returns. What cannot be sent is dropped.
  virtual void send(Remote to, Bytes datagram) = 0;

  /// Ends a batch of send() calls.
  virtual void flush() {}
  /// On a client: false while it is still finding the server. An error ends the attempt as `unreachable`. Once
  /// connected, an error says that the link was cut, and the client resumes without waiting for its timeout.
  virtual Result<bool> is_ready() const { return true; }
  /// On a server: this client has no connection or handshake left.
  virtual void forget(Remote /*client*/) {}
  /// On a server: clients of one origin, such as an IP address, share ConnectionLimits::connections_per_address.
  virtual std::uint64_t origin(Remote client) const { return client; }
  /// On a server: one more client is refused with `server_full`.
  virtual std::size_t max_connections() const { return default_max_connections; }
  /// A number that both sides know and that differs each time a client dials, if the transport has one. A handshake
  /// that was meant for another is then ignored.
  virtual std::uint32_t dial_id(Remote /*remote*/) const { return 0; }
  /// True turns off the cipher and ConnectionLimits. Both sides must agree, no datagram may leave the process or be
  /// damaged, and each dial must be a new Remote.
  virtual bool is_in_process() const { return false; }
  /// On a server: true lets one with several threads call it from any of them, one call at a time, and so takes the
  /// transport and its cipher off the game's thread.
  virtual bool allows_any_thread() const { return false; }
};

/// Makes a client's transport, anew for each attempt to connect or resume. `address` is empty until a server redirects
/// the client. The previous transport may live for a second more, to say why it closed.
using Dialer = std::function<Result<std::unique_ptr<Transport>>(std::string_view address)>;

/// The default transport to HOST:PORT, for a Dialer to fall back on.
Result<std::unique_ptr<Transport>> dial_udp(std::string_view address);

/// Joins a server and any number of clients in one process, with no socket. They may run on different threads.
struct LocalTransport {
  LocalTransport();

  std::unique_ptr<Transport> server;  ///< For Server::listen().
  Dialer dialer;                      ///< For Client::connect(). It follows a redirect over UDP.
};

}  // namespace tandem
