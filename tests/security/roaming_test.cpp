// What moves a connection on UDP to a new address, and what must not.

#include <random>

#include <tandem/tandem.hpp>

#include "support/udp_pair.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

bool is_challenge(const std::string& bytes) { return bytes.size() == 12 && bytes.starts_with("\xff\xffT1"); }

// Each side repeats `text` until the other has it.
bool crosses_both_ways(UdpPair& pair, const std::string& text) {
  const auto has_arrived = [&](const Texts& texts) { return std::ranges::find(texts, text) != texts.end(); };
  const bool crossed = pair.poll_until([&] {
    pair.server.send(0, text);
    pair.client.send(0, text);
    return (has_arrived(pair.client.received[0]) && has_arrived(pair.server.received[0])) ||
           !pair.client.closed.empty();
  });
  return crossed && pair.client.closed.empty() && pair.server.closed.empty();
}

// An open connection, and a stranger who has seen all that its client sent and has a cookie for an address of its own.
struct Watched {
  Watched() {
    pair.relay.filter = [this](Direction direction, std::string& bytes) {
      if (direction == Direction::to_client) return true;
      seen.push_back(bytes);
      return !withholds;
    };
    pair.open();
    stranger.send(pair.server.wire->port(), seen[0]);
    REQUIRE(pair.poll_until([&] {
      if (const auto reply = stranger.receive()) echo = reply->bytes;
      return is_challenge(echo);
    }));
  }

  // A datagram of the client's that the server has not had.
  std::string withheld() {
    withholds = true;
    const std::size_t count = seen.size();
    pair.client.send(0, "withheld");
    eventually([&] {
      pair.relay.pump();
      return seen.size() > count;
    });
    withholds = false;
    return seen.back();
  }

  // The stranger sends what `next` gives, for twice as long as a move takes. The client itself is not polled. Gives the
  // count of the server's datagrams, other than challenges, that went to the stranger.
  int drawn_away_by(const std::function<std::string()>& next) {
    int drawn = 0;
    for (int round = 0; round < 8; ++round) {
      stranger.send(pair.server.wire->port(), next());
      std::this_thread::sleep_for(50ms);
      pair.relay.pump();
      pair.server.poll();
      pair.server.send(0, "state");
      while (const auto reply = stranger.receive()) drawn += !is_challenge(reply->bytes);
    }
    return drawn;
  }

  UdpPair pair{{.timeout = 60s}, {.timeout = 60s}};
  LoopbackSocket stranger;
  Texts seen;
  std::string echo;
  bool withholds = false;
};

TEST_CASE("a connection follows its client to a new port, and to a new address, even while it is idle") {
  UdpPair pair;
  pair.open();
  pair.relay.change_source();
  CHECK(crosses_both_ways(pair, "new port"));

  pair.relay.change_source(2);
  CHECK(pair.poll_until([&] {
    pair.server.send(0, "new address");
    return pair.client.received[0].back() == "new address";
  }));
  CHECK(pair.server.opened.size() == 1);
}

TEST_CASE("a client whose port changes at any step of the handshake still connects") {
  std::deque<UdpPair> pairs;
  for (int polls = 1; polls <= 4; ++polls) {
    UdpPair& pair = pairs.emplace_back(transport::ListenSettings{}, transport::ConnectSettings{.connect_timeout = 50s});
    for (int i = 0; i < polls; ++i) pair.poll();
    pair.relay.change_source();
  }
  CHECK(eventually([&] {
    for (UdpPair& pair : pairs) pair.poll();
    return std::ranges::all_of(pairs, [](const UdpPair& pair) { return !pair.server.opened.empty(); });
  }));
}

TEST_CASE_FIXTURE(Watched, "only the newest authentic datagram, from an address that hears, moves a connection") {
  SUBCASE("not a replayed one") {
    REQUIRE(crosses_both_ways(pair, "before"));
    pair.server.poll();
    CHECK(drawn_away_by([&] { return echo + seen.back(); }) == 0);
  }
  SUBCASE("not a forged one") {
    CHECK(drawn_away_by([&] {
            std::string forged = withheld();
            forged.back() ^= 1;
            return echo + forged;
          }) == 0);
    CHECK(pair.server.received.empty());
  }
  SUBCASE("not one that was overtaken") {
    Texts late(8);
    std::ranges::generate(late, [&] { return withheld(); });
    REQUIRE(crosses_both_ways(pair, "newer"));
    CHECK(drawn_away_by([&, next = late.begin()]() mutable { return echo + *next++; }) == 0);
  }
  SUBCASE("not a copy that races the original") {
    CHECK(drawn_away_by([&] {
            const std::string original = withheld();
            stranger.send(pair.server.wire->port(), echo + original);
            pair.relay.send(Direction::to_server, original);
            return std::string();
          }) == 0);
  }
  SUBCASE("not one from a sender that has not shown its cookie") {
    echo.back() ^= 1;
    CHECK(drawn_away_by([&] { return withheld(); }) == 0);
    CHECK(drawn_away_by([&] { return echo + withheld(); }) == 0);
  }
  SUBCASE("but one that passes every check, and then the client wins it back") {
    CHECK(drawn_away_by([&] { return echo + withheld(); }) > 0);
  }
  CHECK(crosses_both_ways(pair, "after"));
}

#ifndef _WIN32  // Wine sends from 127.0.0.1, whichever loopback address a socket has.
TEST_CASE("a client that moves counts against its new address, and cannot move to a full one") {
  UdpPair pair({.limits = {.connections_per_address = 1}});
  pair.open();
  pair.relay.change_source(2);
  REQUIRE(crosses_both_ways(pair, "moved"));
  const Endpoint& newcomer = pair.add();
  REQUIRE(pair.poll_until([&] { return !newcomer.opened.empty() || !newcomer.closed.empty(); }));
  REQUIRE(pair.poll_until([&] { return pair.server.opened.size() == 2 || !newcomer.closed.empty(); }));
  REQUIRE(newcomer.closed.empty());

  pair.relay.change_source(1);
  pair.client.received.clear();
  pair.poll_for(600ms);
  pair.server.send(0, "back");
  pair.poll_for(20ms);
  CHECK(pair.client.received.empty());
}
#endif

TEST_CASE("a game goes on in one connection through random changes of address on a lossy link") {
  for (const int threads : {1, 2}) {
    CAPTURE(threads);
    Schema schema;
    const auto score = schema.add<int>("score");
    Server server(schema, {.timeout = 60s, .threads = threads});
    REQUIRE(static_cast<bool>(server.listen("127.0.0.1:0")));
    Entity& board = server.entities().create();
    Relay relay(server.port());
    Client client(schema, {.connect_timeout = 60s, .timeout = 60s});
    REQUIRE(client.connect(relay.address()));
    const auto mirrors = [&](int value) {
      board.set(score, value);
      return eventually(
          [&] {
            client.poll();
            relay.pump();
            server.poll();
            server.tick();
            relay.pump();
            const Entity* mirrored = client.entities().find(board.id());
            return mirrored && mirrored->get(score) == value;
          },
          30s);
    };
    REQUIRE(mirrors(1));

    std::mt19937 random(threads);
    relay.filter = [&](Direction, std::string&) { return random() % 10 != 0; };
    for (int round = 2; round < 4; ++round) {
      relay.change_source(static_cast<std::uint8_t>(1 + random() % 3));
      REQUIRE(mirrors(round));
    }
  }
}

}  // namespace
}  // namespace tandem::test
