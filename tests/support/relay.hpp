#pragma once

// Loopback sockets for tests that stand between a client and a server. Nothing here can reach another host.

#include <doctest/doctest.h>
#include <enet/enet.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>

#include <tandem/memory_network.hpp>

namespace tandem::test {

/// Repeats `step` until it returns true. The limit only keeps a broken test from hanging.
inline bool eventually(const std::function<bool()>& step, std::chrono::seconds limit = std::chrono::seconds(60)) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!step()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

/// A UDP socket on a free port of 127.0.0.`host`.
class LoopbackSocket {
 public:
  struct Arrival {
    std::uint16_t port;
    std::string bytes;
  };

  explicit LoopbackSocket(std::uint8_t host = 1) {
    REQUIRE(enet_initialize() == 0);
    socket_ = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    ENetAddress address = at(0, host);
    REQUIRE(enet_socket_bind(socket_, &address) == 0);
    enet_socket_get_address(socket_, &address);
    port_ = address.port;
    enet_socket_set_option(socket_, ENET_SOCKOPT_RCVBUF, 4 << 20);
    enet_socket_set_option(socket_, ENET_SOCKOPT_NONBLOCK, 1);
  }
  LoopbackSocket(const LoopbackSocket&) = delete;
  LoopbackSocket& operator=(const LoopbackSocket&) = delete;
  ~LoopbackSocket() {
    enet_socket_destroy(socket_);
    enet_deinitialize();
  }

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  void send(std::uint16_t port, std::string bytes) const {
    const ENetAddress address = at(port);
    const ENetBuffer buffer = buffer_of(bytes);
    enet_socket_send(socket_, &address, &buffer, 1);
  }

  std::optional<Arrival> receive() const {
    std::array<char, 8192> bytes;
    ENetBuffer buffer = buffer_of(bytes);
    ENetAddress from{};
    const int size = enet_socket_receive(socket_, &from, &buffer, 1);
    if (from.port == 0 || size < 0) return std::nullopt;  // A size of 0 may also be that of an empty datagram.
    return Arrival{from.port, std::string(bytes.data(), size)};
  }

 private:
  static ENetAddress at(std::uint16_t port, std::uint8_t host = 1) {
    return {ENET_HOST_TO_NET_32(INADDR_LOOPBACK - 1 + host), port};
  }

  static ENetBuffer buffer_of(std::span<char> bytes) {
    ENetBuffer buffer{};  // The order of its members depends on the platform.
    buffer.data = bytes.data();
    buffer.dataLength = bytes.size();
    return buffer;
  }

  ENetSocket socket_;
  std::uint16_t port_ = 0;
};

/// Passes datagrams between one client, which connects to address(), and a server. It moves only in pump().
class Relay {
 public:
  explicit Relay(std::uint16_t server_port) : server_port_(server_port) {}

  /// Sees each datagram, and may change it or call send(). Returning false drops it.
  std::function<bool(Direction, std::string&)> filter;

  std::string address() const { return front_.address(); }

  void pump() {
    while (auto arrival = front_.receive()) {
      client_port_ = arrival->port;
      pass(Direction::to_server, arrival->bytes);
    }
    while (auto arrival = back_->receive()) pass(Direction::to_client, arrival->bytes);
  }

  /// Sends any bytes as if they came from the other side.
  void send(Direction direction, const std::string& bytes) const {
    direction == Direction::to_server ? back_->send(server_port_, bytes) : front_.send(client_port_, bytes);
  }

  /// From now on the server sees the client at a new port of 127.0.0.`host`, as after a NAT has forgotten it.
  void change_source(std::uint8_t host = 1) { back_ = std::make_unique<LoopbackSocket>(host); }

 private:
  void pass(Direction direction, std::string& bytes) const {
    if (!filter || filter(direction, bytes)) send(direction, bytes);
  }

  LoopbackSocket front_;
  std::unique_ptr<LoopbackSocket> back_ = std::make_unique<LoopbackSocket>();
  std::uint16_t server_port_;
  std::uint16_t client_port_ = 0;
};

}  // namespace tandem::test
