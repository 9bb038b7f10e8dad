#pragma once

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <optional>
#include <string>

#include <tandem/address.hpp>
#include <tandem/transport.hpp>

#include "websocket/tcp_listener.hpp"

/// A browser's side of a WebSocket to a loopback port, written from RFC 6455 so that it shares nothing with the server.
class BrowserSocket final : public tandem::Transport {
 public:
  static constexpr char continuation = 0, text = 1, binary = 2, last = '\x80';

  /// Connects, and sends nothing yet. `from` is one of this machine's loopback addresses.
  explicit BrowserSocket(std::uint16_t port, const char* from = "127.0.0.1") {
    const int small_window = 4096;
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &small_window, sizeof small_window);
    const sockaddr_in here{.sin_family = AF_INET, .sin_addr = {inet_addr(from)}};
    const sockaddr_in there{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    REQUIRE(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&here), sizeof here) == 0);
    REQUIRE(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&there), sizeof there) == 0);
  }

  void write(const std::string& bytes) { ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  /// Each of the `headers` ends in CR LF.
  void upgrade(const std::string& headers = "") {
    write(
        "GET / HTTP/1.1\r\nHost: game\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n" +
        headers + "\r\n");
  }

  void write_frame(char kind, std::string payload) {
    constexpr char mask = 0x5a;
    const std::size_t size = payload.size();
    std::string frame{kind, static_cast<char>(0x80 | std::min<std::size_t>(size, 126))};
    if (size >= 126) frame += {static_cast<char>(size >> 8), static_cast<char>(size)};
    for (char& byte : payload) byte ^= mask;
    write(frame + std::string(4, mask) + payload);
  }

  /// The status of the server's HTTP response, or 0 until it has arrived.
  int status() {
    std::array<char, 4096> buffer{};
    ssize_t size = 0;
    while ((size = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0)
      unread_.append(buffer.data(), size);
    is_closed_ |= size == 0 || errno != EAGAIN;
    if (const std::size_t end = unread_.find("\r\n\r\n"); status_ == 0 && end != std::string::npos) {
      status_ = std::stoi(unread_.substr(unread_.find(' ')));
      unread_.erase(0, end + 4);
    }
    return status_;
  }

  bool is_closed() {
    status();
    return is_closed_;
  }

  std::optional<std::string> take_message() {
    const auto byte = [&](std::size_t at) { return std::size_t{static_cast<std::uint8_t>(unread_[at])}; };
    if (status() != 101 || unread_.size() < 4) return std::nullopt;
    const std::size_t header = byte(1) == 126 ? 4 : 2;
    const std::size_t size = header == 4 ? byte(2) << 8 | byte(3) : byte(1);
    if (unread_.size() < header + size) return std::nullopt;
    std::string message = unread_.substr(header, size);
    unread_.erase(0, header + size);
    return message;
  }

  /// Ends the connection as a proxy does that restarts.
  void cut() { shutdown(socket_.get(), SHUT_RDWR); }

  std::size_t payload_size() const override { return 1400; }
  tandem::Result<bool> is_ready() const override { return status_ == 101; }
  void send(Remote /*to*/, Bytes datagram) override { write_frame(last | binary, {datagram.begin(), datagram.end()}); }
  void receive(Receiver& receiver) override {
    while (const auto message = take_message())
      receiver.on_datagram(0, {reinterpret_cast<const std::uint8_t*>(message->data()), message->size()});
  }

 private:
  tandem::dedicated::Descriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string unread_;
  int status_ = 0;
  bool is_closed_ = false;
};
