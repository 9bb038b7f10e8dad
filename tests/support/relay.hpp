#pragma once

// Loopback sockets for tests that stand between a client and a server. Nothing here can reach another host.

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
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

  explicit LoopbackSocket(std::uint8_t host = 1) : socket_(::socket(AF_INET, SOCK_DGRAM, 0)) {
    sockaddr_in address = at(0, host);
    socklen_t size = sizeof address;
    REQUIRE(::bind(socket_, reinterpret_cast<sockaddr*>(&address), size) == 0);
    ::getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin_port);
    const int buffer_size = 4 << 20;
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &buffer_size, sizeof buffer_size);
  }
  LoopbackSocket(const LoopbackSocket&) = delete;
  LoopbackSocket& operator=(const LoopbackSocket&) = delete;
  ~LoopbackSocket() { ::close(socket_); }

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  void send(std::uint16_t port, const std::string& bytes) const {
    const sockaddr_in address = at(port);
    ::sendto(socket_, bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  }

  std::optional<Arrival> receive() const {
    std::array<char, 8192> buffer;
    sockaddr_in from{};
    socklen_t from_size = sizeof from;
    const auto size =
        ::recvfrom(socket_, buffer.data(), buffer.size(), MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&from), &from_size);
    if (size < 0) return std::nullopt;
    return Arrival{ntohs(from.sin_port), std::string(buffer.data(), size)};
  }

 private:
  static sockaddr_in at(std::uint16_t port, std::uint8_t host = 1) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK - 1 + host);
    return address;
  }

  int socket_;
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
