#pragma once

// UDP on IPv4 and IPv6. All that differs between systems is in socket.cpp.

#if defined(_WIN32) && !defined(NOMINMAX)
#define NOMINMAX  // ENet includes winsock2.h.
#endif
#if defined(__APPLE__) && !defined(__APPLE_USE_RFC_3542)
#define __APPLE_USE_RFC_3542  // For IPV6_RECVPKTINFO. ENet includes netinet/in.h.
#endif
#include <enet/enet.h>

#include <optional>
#include <span>
#include <vector>

#include <tandem/address.hpp>

#include "transport/connections.hpp"

namespace tandem::transport {

/// Holds the system's sockets open for use. Windows counts the users; elsewhere it is nothing.
class EnetUser {
 public:
  EnetUser() : started_(enet_initialize() == 0) {}
  EnetUser(const EnetUser&) = delete;
  EnetUser& operator=(const EnetUser&) = delete;
  ~EnetUser() {
    if (started_) enet_deinitialize();
  }

 private:
  bool started_;
};

struct SocketAddress {
  IpAddress ip;
  std::uint16_t port = 0;
  std::uint32_t zone = 0;  ///< The interface of a link-local IPv6 address.

  bool operator==(const SocketAddress&) const = default;
};

/// The two ends of a datagram.
struct Path {
  SocketAddress remote;
  IpAddress local;  ///< Unspecified, unless the socket tracks it.

  bool operator==(const Path&) const = default;
};

/// The best first. It may block for as long as DNS takes.
std::vector<SocketAddress> resolve(const Address& address);

/// Otherwise a program that the game starts would keep the port taken.
void keep_from_child_processes(ENetSocket socket);

/// It never blocks.
class UdpSocket {
 public:
  static constexpr int wanted_buffer_size = 4 << 20;

  struct Arrival {
    Path path;
    std::size_t size = 0;  ///< 0 for an error, and for a datagram that is too long or cannot be answered.
  };

  UdpSocket() = default;
  UdpSocket(const UdpSocket&) = delete;
  UdpSocket& operator=(const UdpSocket&) = delete;
  ~UdpSocket();

  /// The address :: takes both families, or IPv4 alone where there is no IPv6. The error holds only the system's words.
  Status bind(SocketAddress address);
  /// Fills in Path::local from now on. A router drops an answer that comes from another address than was dialled.
  void track_local_addresses() const;
  std::uint16_t port() const;
  int buffer_size() const;

  /// Empty when nothing is waiting.
  std::optional<Arrival> receive(std::span<std::uint8_t> buffer) const;
  /// An error drops the datagram. A peer that cannot be sent to hears nothing, and times out.
  void send(const Path& path, Bytes bytes) const;

 private:
  EnetUser sockets_;
  ENetSocket socket_ = ENET_SOCKET_NULL;
  bool is_ipv6_ = false;
};

}  // namespace tandem::transport
