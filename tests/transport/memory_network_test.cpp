#include <algorithm>
#include <array>
#include <optional>

#include "support/endpoint.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

struct Pair {
  explicit Pair(const LinkConditions& conditions = {})
      : network(conditions), server(transport::listen("127.0.0.1:0", {.network = &network})), client(dial()) {}

  Endpoint dial(transport::ConnectSettings settings = {}) {
    settings.network = &network;
    return Endpoint(transport::connect(server.address(), settings));
  }

  void poll() {
    server.poll();
    client.poll();
  }

  void run(std::chrono::milliseconds duration) {
    poll();
    for (auto left = duration; left > 0ms; left -= 10ms) {
      network.advance(10ms);
      poll();
    }
  }

  MemoryNetwork network;
  Endpoint server;
  Endpoint client;
};

Texts numbers_through(const LinkConditions& conditions, int count) {
  Pair pair(conditions);
  pair.run(500ms);
  for (int i = 0; i < count; ++i) pair.server.send(0, std::to_string(i));
  pair.run(500ms);
  return pair.client.received[0];
}

TEST_CASE("with no latency a datagram is there at the next poll") {
  Pair pair;
  pair.poll();
  REQUIRE(pair.server.opened.size() == 1);
  REQUIRE(pair.client.opened.size() == 1);

  const std::string largest(transport::default_packet_size, 'x');
  pair.server.send(0, largest);
  pair.client.send(0, "up");
  pair.poll();
  CHECK(pair.client.received[0] == Texts{largest});
  CHECK(pair.server.received[0] == Texts{"up"});
  CHECK(pair.network.now() == 0s);
  CHECK(pair.network.traffic(Direction::to_client).bytes == transport::default_packet_size);
  CHECK(pair.network.traffic(0, Direction::to_server).datagrams == 1);
}

TEST_CASE("a datagram takes exactly the latency") {
  Pair pair({.latency = 50ms});
  pair.run(100ms);
  pair.server.send(0, "down");
  pair.run(40ms);
  CHECK(pair.client.received[0].empty());
  pair.run(10ms);
  CHECK(pair.client.received[0] == Texts{"down"});
}

TEST_CASE("loss and duplication happen at their rates") {
  CHECK(static_cast<double>(numbers_through({.loss = 0.25}, 10'000).size()) == doctest::Approx(7'500).epsilon(0.02));
  CHECK(static_cast<double>(numbers_through({.duplicate = 0.25}, 10'000).size()) ==
        doctest::Approx(12'500).epsilon(0.02));
}

TEST_CASE("a seed fixes the run") {
  LinkConditions conditions{.latency = 50ms, .jitter = 10ms, .loss = 0.2, .duplicate = 0.2, .seed = 1};
  std::string run;
  for (const std::string& number : numbers_through(conditions, 10)) run += number;
  CHECK(run == "529410816");  // The same on every platform.

  const Texts first = numbers_through(conditions, 100);
  conditions.seed = 2;
  CHECK(numbers_through(conditions, 100) != first);
}

TEST_CASE("opening, staying open and closing survive any loss short of all") {
  Pair pair({.latency = 1s, .jitter = 100ms, .loss = 0.999});
  pair.run(60s);
  REQUIRE(pair.client.opened.size() == 1);
  REQUIRE(pair.client.closed.empty());

  pair.server.wire->close(0, {ReasonCode::kicked, std::string(511, 'a') + "\xc3\xa9"});
  pair.run(2s);
  REQUIRE(pair.client.closed_as(ReasonCode::kicked));
  CHECK(pair.client.closed[0].text == std::string(511, 'a'));
  CHECK(pair.server.closed.empty());
}

TEST_CASE("total loss ends an attempt as unreachable") {
  Pair pair({.loss = 1});
  pair.run(9990ms);
  CHECK(pair.client.closed.empty());
  pair.run(10ms);
  CHECK(pair.client.closed_as(ReasonCode::unreachable));
  pair.network.set_conditions({});
  pair.run(1s);
  CHECK(pair.server.opened.empty());
}

TEST_CASE("silence ends a connection on both sides") {
  Pair pair;
  pair.run(1s);
  SUBCASE("a cut link") { pair.network.set_conditions({.loss = 1}); }
  SUBCASE("a cut towards the server") { pair.network.set_conditions(0, Direction::to_server, {.loss = 1}); }
  SUBCASE("a cut towards the client") { pair.network.set_conditions(0, Direction::to_client, {.loss = 1}); }
  SUBCASE("a side that does not poll") {
    Endpoint* awake = &pair.server;
    SUBCASE("the server") { awake = &pair.client; }
    SUBCASE("the client") {}
    for (int second = 0; second < 10; ++second) {
      CHECK(awake->closed.empty());
      pair.network.advance(1s);
      awake->poll();
    }
    // Silence counts from the poll that read the last keep-alive, which may be the first of those.
    pair.network.advance(1s);
    awake->poll();
  }
  pair.run(10'010ms);
  CHECK(pair.client.closed_as(ReasonCode::timed_out));
  CHECK(pair.server.closed_as(ReasonCode::timed_out));
}

TEST_CASE("time in which nobody polls ends neither an attempt nor a connection") {
  Pair pair({.latency = 50ms});
  SUBCASE("an attempt") {
    pair.client.poll();
    pair.network.advance(1h);
    pair.client.poll();
  }
  SUBCASE("a connection") {
    pair.run(1s);
    pair.network.advance(1h);
  }
  pair.run(1s);
  CHECK(pair.client.opened.size() == 1);
  CHECK(pair.client.closed.empty());
  CHECK(pair.server.closed.empty());
}

TEST_CASE("a link keeps its conditions when its client reconnects") {
  Pair pair;
  pair.poll();
  pair.network.set_conditions(0, {.loss = 1});
  Endpoint again = pair.dial({.link = pair.client.wire->link()});
  Endpoint other = pair.dial();
  const auto poll = [&] {
    for (Endpoint* each : {&pair.server, &again, &other}) each->poll();
  };
  poll();
  CHECK(again.opened.empty());
  CHECK(other.opened.size() == 1);
  CHECK(other.wire->link() == 1);
  CHECK(pair.network.links() == 2);

  pair.network.set_conditions(0, {});
  pair.network.advance(1ms);
  poll();
  CHECK(again.opened.size() == 1);
}

TEST_CASE("a tap drops, delays and alters, and bytes can be injected") {
  Pair pair;
  pair.poll();
  pair.network.set_tap([](MemoryNetwork::Datagram& datagram) {
    CHECK(datagram.direction == Direction::to_client);
    datagram.drop = datagram.bytes[0] == 'a';
    if (datagram.bytes[0] == 'b') datagram.delay = 10ms;
    if (datagram.bytes[0] == 'c') datagram.bytes.push_back('!');
  });
  for (const char* text : {"a", "b", "c"}) pair.server.send(0, text);
  const std::array<std::uint8_t, 1> injected{'d'};
  CHECK(pair.network.inject(0, Direction::to_client, injected));
  CHECK_FALSE(pair.network.inject(1, Direction::to_client, injected));
  pair.run(10ms);
  CHECK(pair.client.received[0] == Texts{"c!", "d", "b"});
}

TEST_CASE("a reused peer number gets nothing of its former connection") {
  Pair pair({.latency = 10ms});
  pair.run(20ms);
  pair.network.set_conditions(0, Direction::to_server, {.latency = 300ms});
  pair.client.send(0, "late");
  pair.network.set_conditions({.latency = 10ms});
  pair.server.queue(0, "last words");
  pair.server.wire->close(0, {});
  pair.run(200ms);

  Endpoint next = pair.dial();
  pair.run(200ms);
  next.poll();
  CHECK(pair.server.opened == std::vector<transport::Peer>{0, 0});
  CHECK(pair.server.received.empty());
  CHECK(pair.server.closed.empty());
  CHECK(next.received.empty());
  CHECK(pair.client.received[0] == Texts{"last words"});
}

TEST_CASE("a wrong key is named") {
  Pair pair;
  Endpoint pinned = pair.dial({.server_key = pair.server.wire->server_key()});
  Endpoint misled = pair.dial({.server_key = ServerSecretKey::generate().public_key()});
  for (Endpoint* each : {&pair.server, &pinned, &misled}) each->poll();
  CHECK(pinned.opened.size() == 1);
  CHECK(misled.closed_as(ReasonCode::wrong_server_key));
  CHECK(misled.opened.empty());
}

TEST_CASE("a client may connect before the server listens, and a port has one server") {
  MemoryNetwork network;
  Endpoint client(transport::connect("localhost:7777", {.network = &network}));
  client.poll();
  Endpoint server(transport::listen("0.0.0.0:7777", {.network = &network}));
  server.poll();
  client.poll();
  CHECK(client.opened.size() == 1);
  CHECK_FALSE(transport::listen("127.0.0.1:7777", {.network = &network}));
}

TEST_CASE("the network and its endpoints can be destroyed in any order") {
  std::array order{0, 1, 2};
  do {
    auto network = std::make_unique<MemoryNetwork>();
    std::array<std::optional<Endpoint>, 2> ends;
    ends[0].emplace(transport::listen("127.0.0.1:1", {.network = network.get()}));
    ends[1].emplace(transport::connect("127.0.0.1:1", {.network = network.get()}));
    for (const int victim : order) {
      for (auto& end : ends) {
        if (!end) continue;
        end->poll();
        end->send(0, "still here");
        CHECK(end->opened.size() == 1);
      }
      victim == 2 ? network.reset() : ends[victim].reset();
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("a bad address or setting is an error that names it") {
  MemoryNetwork network;
  for (const char* address : {"", "7777", "host", "host:", ":1", "host:65536", "host:-1", "host:1x", "::1:1", "a b:1",
                              "10.1:1", "256.0.0.1:1", "010.0.0.1:1", "1.2.3.4.5:1", "127.0.0.1:0"}) {
    CAPTURE(address);
    const auto made = transport::connect(address, {.network = &network});
    REQUIRE_FALSE(made);
    CHECK(made.error().code == ErrorCode::invalid_argument);
  }
  const auto lossy = transport::connect("host:1", {.network = &network, .simulate = LinkConditions{.loss = 10}});
  REQUIRE_FALSE(lossy);
  CHECK(lossy.error().message.starts_with("loss"));
  const auto stuck = transport::listen("host:1", {.network = &network, .limits = {.handshakes_per_poll = 0}});
  REQUIRE_FALSE(stuck);
  CHECK(stuck.error().message.starts_with("handshakes_per_poll"));
}

}  // namespace
}  // namespace tandem::test
