#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <algorithm>
#include <set>

#include "support/udp_pair.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("the largest datagram crosses in one piece within the MTU, both ways") {
  UdpPair pair;
  const auto peer = pair.open();
  std::size_t longest = 0;
  pair.relay.filter = [&](Direction, std::string& bytes) {
    longest = std::max(longest, bytes.size());
    return true;
  };
  const std::string largest(transport::default_packet_size, 'x');
  pair.server.send(peer, largest);
  pair.client.send(0, largest);
  REQUIRE(pair.poll_until([&] { return !pair.client.received.empty() && !pair.server.received.empty(); }));
  CHECK(pair.client.received[0] == Texts{largest});
  CHECK(pair.server.received[peer] == Texts{largest});
  CHECK(longest > largest.size());
  CHECK(longest <= 1200);
}

TEST_CASE("a close carries its code and text, though the first tries are lost") {
  UdpPair pair;
  pair.open();
  int to_drop = 3;
  pair.relay.filter = [&](Direction, std::string& bytes) { return bytes.size() < 100 || to_drop-- <= 0; };
  Endpoint* closer = &pair.server;
  Endpoint* other = &pair.client;
  SUBCASE("from the server") {}
  SUBCASE("from the client") { std::swap(closer, other); }

  const std::string text(200, 't');
  closer->wire->close(0, {ReasonCode{1234}, text});
  CHECK(closer->wire->closing());
  REQUIRE(pair.poll_until([&] { return !closer->wire->closing() && !other->closed.empty(); }));
  CHECK(other->closed_as(ReasonCode{1234}));
  CHECK(other->closed[0].text == text);
  CHECK(closer->closed.empty());
}

TEST_CASE("an idle connection stays open, and a cut one times out on both sides") {
  UdpPair pair({.timeout = 1s}, {.timeout = 1s});
  pair.open();
  pair.poll_for(1500ms);
  REQUIRE(pair.client.closed.empty());
  REQUIRE(pair.server.closed.empty());

  pair.relay.filter = [](Direction, std::string&) { return false; };
  REQUIRE(pair.poll_until([&] { return !pair.client.closed.empty() && !pair.server.closed.empty(); }));
  CHECK(pair.client.closed_as(ReasonCode::timed_out));
  CHECK(pair.server.closed_as(ReasonCode::timed_out));
}

TEST_CASE("an attempt that nobody answers ends as unreachable") {
  const LoopbackSocket mute;
  Endpoint client(transport::connect(mute.address(), {.connect_timeout = 100ms}));
  REQUIRE(eventually([&] {
    client.poll();
    return !client.closed.empty();
  }));
  CHECK(client.closed_as(ReasonCode::unreachable));
  CHECK(client.opened.empty());
}

TEST_CASE("time in which nobody polls ends neither a handshake nor a connection") {
  // Each is stopped after another number of polls, and so at another step.
  std::deque<UdpPair> pairs;
  for (int polls = 1; polls <= 8; ++polls) {
    UdpPair& pair = pairs.emplace_back();
    for (int i = 0; i < polls; ++i) pair.poll();
  }
  std::this_thread::sleep_for(10'100ms);
  for (UdpPair& pair : pairs) {
    REQUIRE(pair.poll_until([&] {
      if (!pair.client.opened.empty()) pair.client.send(0, "awake");
      return !pair.server.received.empty() || !pair.client.closed.empty();
    }));
    CHECK(pair.client.closed.empty());
    CHECK(pair.server.closed.empty());
  }
}

TEST_CASE("a client connects by name") {
  UdpPair pair;
  const Endpoint& named =
      pair.others.emplace_back(transport::connect("localhost:" + std::to_string(pair.server.wire->port()), {}));
  CHECK(pair.poll_until([&] { return !named.opened.empty(); }));
}

TEST_CASE("listening fails clearly on a port in use") {
  const LoopbackSocket taken;
  const auto busy = transport::listen(taken.address(), {});
  REQUIRE_FALSE(busy);
  CHECK(busy.error().message.find("in use") != std::string::npos);
}

TEST_CASE("a refusal is said aloud, and the place is free again after a close") {
  constexpr ReasonCode expected = ReasonCode::limit_exceeded;
  UdpPair pair({.limits = {.connections_per_address = 1}});
  pair.open();
  const Endpoint& refused = pair.add();
  REQUIRE(pair.poll_until([&] { return !refused.closed.empty(); }));
  CHECK(refused.closed_as(expected));
  CHECK(refused.opened.empty());

  // Both are welcomed to the one free place, and only one gets it.
  pair.server.wire->close(0, {});
  const Endpoint& first = pair.add();
  const Endpoint& second = pair.add();
  REQUIRE(pair.poll_until([&] { return !first.closed.empty() || !second.closed.empty(); }));
  CHECK(first.closed_as(expected) != second.closed_as(expected));
  CHECK(pair.server.opened.size() == 2);
  CHECK(pair.server.closed.empty());
}

TEST_CASE("a connection opens and lasts at 25% loss and 1 s of delay, and nothing else drops its datagrams") {
  UdpPair pair({}, {.connect_timeout = 50s});
  std::deque<std::tuple<transport::Time, Direction, std::string>> held;
  int count = 0;
  bool lossy = true;
  pair.relay.filter = [&](Direction direction, std::string& bytes) {
    if (!lossy || count++ % 4 != 0) held.emplace_back(pair.server.wire->now() + 1s, direction, bytes);
    return false;
  };
  const auto run_until = [&](const std::function<bool()>& done) {
    return pair.poll_until([&] {
      for (; !held.empty() && std::get<0>(held.front()) <= pair.server.wire->now(); held.pop_front()) {
        pair.relay.send(std::get<1>(held.front()), std::get<2>(held.front()));
      }
      return done() || !pair.client.closed.empty();
    });
  };
  REQUIRE(run_until([&] { return !pair.server.opened.empty(); }));
  REQUIRE(pair.client.closed.empty());

  lossy = false;
  int sent = 0;
  run_until([&] {
    if (sent < 500) pair.server.send(pair.server.opened[0], std::to_string(sent++));
    return pair.client.received[0].size() == 500;
  });
  CHECK(pair.client.received[0].size() == 500);
  CHECK(pair.server.closed.empty());
}

TEST_CASE("a client simulates a link in both directions, and can change it") {
  UdpPair pair;
  const auto peer = pair.open();
  pair.client.wire->simulate({.latency = 20ms, .jitter = 10ms, .loss = 0.5, .duplicate = 0.5});
  for (int i = 0; i < 200; ++i) {
    pair.server.queue(peer, std::to_string(1000 + i));
    pair.client.queue(0, std::to_string(1000 + i));
  }
  pair.poll_for(100ms);
  pair.client.wire->simulate({.latency = 30ms});
  pair.server.send(peer, "end");
  pair.client.send(0, "end");

  for (Texts* texts : {&pair.client.received[0], &pair.server.received[peer]}) {
    REQUIRE(pair.poll_until([&] { return !texts->empty() && texts->back() == "end"; }));
    CHECK(texts->size() > 60);
    CHECK(texts->size() < 140);
    CHECK_FALSE(std::ranges::is_sorted(*texts));
    CHECK(std::set(texts->begin(), texts->end()).size() == texts->size());
  }
}

TEST_CASE("1,000 clients connect at once, and one poll reads from them all") {
#if defined(_WIN32) || defined(__aarch64__)
  constexpr std::size_t clients = 300;  // Wine and QEMU are too slow for more.
#else
  constexpr std::size_t clients = 1000;
#endif
#ifndef _WIN32
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max<rlim_t>(files.rlim_cur, 2100);
  REQUIRE(setrlimit(RLIMIT_NOFILE, &files) == 0);
#endif

  bool small_buffer = false;
  UdpPair pair({.logger = Logger([&](LogLevel, std::string_view) { small_buffer = true; }), .timeout = 60s});
  const transport::ConnectSettings settings{.timeout = 60s, .connect_timeout = 60s};
  for (std::size_t i = 1; i < clients; ++i) pair.add(settings);
  REQUIRE(pair.poll_until([&] { return pair.server.opened.size() == clients; }));
  CHECK(std::ranges::all_of(pair.others, [](const Endpoint& each) { return each.opened.size() == 1; }));

  pair.server.poll();
  for (const Endpoint& each : pair.others) each.send(0, "here");
  pair.server.poll();
  CHECK(pair.server.received.size() >= (small_buffer ? 257 : clients - 1));
}

}  // namespace
}  // namespace tandem::test
