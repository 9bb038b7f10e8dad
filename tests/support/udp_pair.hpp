#pragma once

#include <deque>

#include "support/endpoint.hpp"
#include "support/relay.hpp"

namespace tandem::test {

/// A server's transport on loopback, one client behind a relay, and any more that connect directly.
struct UdpPair {
  explicit UdpPair(const transport::ListenSettings& listening = {}, const transport::ConnectSettings& connecting = {})
      : server(transport::listen("127.0.0.1:0", listening)),
        relay(server.wire->port()),
        client(transport::connect(relay.address(), connecting)) {}

  Endpoint& add(const transport::ConnectSettings& settings = {}) {
    return others.emplace_back(transport::connect(server.address(), settings));
  }

  void poll() {
    client.poll();
    for (Endpoint& other : others) other.poll();
    relay.pump();
    server.poll();
    relay.pump();
  }

  bool poll_until(const std::function<bool()>& done) {
    return eventually([&] {
      poll();
      return done();
    });
  }

  void poll_for(transport::Time duration) {
    const transport::Time end = server.wire->now() + duration;
    poll_until([&] { return server.wire->now() >= end; });
  }

  /// Waits for the relayed client, and gives its number on the server.
  transport::Peer open() {
    REQUIRE(poll_until([&] { return !server.opened.empty() || !client.closed.empty(); }));
    REQUIRE(client.closed.empty());
    return server.opened[0];
  }

  Endpoint server;
  Relay relay;
  Endpoint client;
  std::deque<Endpoint> others;
};

}  // namespace tandem::test
