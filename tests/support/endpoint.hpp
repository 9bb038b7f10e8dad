#pragma once

#include <doctest/doctest.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "transport/open.hpp"

namespace tandem::test {

/// One side's connections with no session above them, and all that it has heard.
struct Endpoint : transport::Listener {
  using Peer = transport::Peer;

  explicit Endpoint(Result<std::unique_ptr<transport::Connections>> made) {
    REQUIRE_MESSAGE(static_cast<bool>(made), made.error().message);
    wire = *std::move(made);
  }

  std::string address() const { return "127.0.0.1:" + std::to_string(wire->port()); }

  void poll() { wire->poll(*this); }
  void queue(Peer peer, std::string_view text) const {
    wire->send(peer, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  }
  void send(Peer peer, std::string_view text) const {
    queue(peer, text);
    wire->flush();
  }

  void on_opened(Peer peer) override { opened.push_back(peer); }
  void on_datagram(Peer peer, transport::Bytes bytes) override {
    received[peer].emplace_back(bytes.begin(), bytes.end());
  }
  void on_closed(Peer /*peer*/, const Reason& reason) override { closed.push_back(reason); }

  /// Whether exactly one connection has ended, and for this reason.
  bool closed_as(ReasonCode code) const { return closed.size() == 1 && closed[0].code == code; }

  std::unique_ptr<transport::Connections> wire;
  std::vector<Peer> opened;
  std::map<Peer, std::vector<std::string>> received;
  std::vector<Reason> closed;
};

using Texts = std::vector<std::string>;

}  // namespace tandem::test
