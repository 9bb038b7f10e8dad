// What someone on the path, or a stranger, can do to a connection on UDP.

#include <fstream>
#include <random>

#include "support/udp_pair.hpp"
#include "transport/connection/handshake_queue.hpp"
#include "transport/udp/cookies.hpp"

#ifdef __linux__
// Null without a sanitizer. With one, the resident size would count its freed blocks and its copies of stack frames.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace tandem::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr std::size_t connect_size = 52;
constexpr std::size_t challenge_size = 12;

// Both sides send numbers, one each poll, and must get just those.
void check_exchange(UdpPair& pair, int count) {
  const auto peer = pair.server.opened[0];
  pair.client.received.clear();
  pair.server.received.clear();
  Texts sent;
  for (int i = 0; i < count; ++i) {
    sent.push_back("secret " + std::to_string(i));
    pair.server.send(peer, sent.back());
    pair.client.send(0, sent.back());
    pair.poll();
  }
  pair.poll_until([&] {
    return pair.client.received[0].size() >= sent.size() && pair.server.received[peer].size() >= sent.size();
  });
  CHECK(pair.client.received[0] == sent);
  CHECK(pair.server.received[peer] == sent);
  CHECK(pair.client.closed.empty());
  CHECK(pair.server.closed.empty());
}

#ifdef __linux__
std::size_t used_bytes() {
  if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
  std::size_t total_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  REQUIRE(resident_pages > 0);
  return resident_pages * sysconf(_SC_PAGESIZE);
}
#endif

TEST_CASE("nothing travels in clear") {
  UdpPair pair;
  std::string seen;
  pair.relay.filter = [&](Direction, std::string& bytes) {
    seen += bytes;
    return true;
  };
  pair.open();
  check_exchange(pair, 10);
  pair.server.wire->close(0, {ReasonCode::kicked, "secret reason"});
  REQUIRE(pair.poll_until([&] { return !pair.client.closed.empty(); }));

  const KeyBytes key = pair.server.wire->server_key().bytes;
  CHECK(seen.size() > 1000);
  CHECK(seen.find("secret") == std::string::npos);
  CHECK(seen.find(std::string(key.begin(), key.end())) == std::string::npos);
}

TEST_CASE("a pinned key admits its server and no other") {
  const auto key = ServerSecretKey::generate();
  UdpPair pair({.key = key}, {.server_key = key.public_key()});
  pair.open();
  const Endpoint& misled = pair.add({.server_key = ServerSecretKey::generate().public_key()});
  REQUIRE(pair.poll_until([&] { return !misled.closed.empty(); }));
  pair.poll_for(20ms);
  CHECK(misled.closed_as(ReasonCode::wrong_server_key));
  CHECK(misled.opened.empty());
  CHECK(pair.server.opened.size() == 1);
}

TEST_CASE("changed, cut, replayed and reflected datagrams change nothing") {
  UdpPair pair;
  std::vector<std::pair<Direction, std::string>> history;
  bool tamper = false;
  std::mt19937 random(1);
  pair.relay.filter = [&](Direction direction, std::string& bytes) {
    history.emplace_back(direction, bytes);
    if (!tamper) return true;
    // The bad copies go first, so that each has its chance to take the true one's place.
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      std::string changed = bytes;
      changed[i] = static_cast<char>(changed[i] ^ (1 << random() % 8));
      pair.relay.send(direction, changed);
    }
    pair.relay.send(direction, bytes.substr(0, random() % bytes.size()));
    const auto& [old_direction, old_bytes] = history[random() % history.size()];
    pair.relay.send(old_direction, old_bytes);
    pair.relay.send(direction == Direction::to_server ? Direction::to_client : Direction::to_server, bytes);
    return true;
  };
  pair.open();
  tamper = true;
  check_exchange(pair, 300);
  CHECK(pair.server.opened.size() == 1);
}

TEST_CASE("a handshake gets past damage to each of its steps") {
  UdpPair pair({}, {.connect_timeout = 50s});
  std::map<std::size_t, int> times_seen;  // The steps all differ in size.
  pair.relay.filter = [&](Direction, std::string& bytes) {
    if (times_seen[bytes.size()]++ == 0) bytes[bytes.size() - 20 % bytes.size()] ^= 1;
    return true;
  };
  pair.open();
  pair.relay.filter = nullptr;
  check_exchange(pair, 3);
}

TEST_CASE("a replayed session opens nothing") {
  UdpPair pair;
  Texts recorded;
  pair.relay.filter = [&](Direction direction, std::string& bytes) {
    if (direction == Direction::to_server) recorded.push_back(bytes);
    return true;
  };
  pair.open();
  pair.client.send(0, "pay");
  pair.client.wire->close(0, {ReasonCode::client_left});
  REQUIRE(pair.poll_until([&] { return !pair.server.closed.empty() && !pair.client.wire->closing(); }));

  pair.relay.filter = nullptr;
  for (const std::string& bytes : recorded) {
    pair.relay.send(Direction::to_server, bytes);
    pair.poll();
  }
  CHECK(pair.server.opened.size() == 1);
  CHECK(pair.server.received[0] == Texts{"pay"});
}

TEST_CASE("ENet's own commands are not obeyed, on either side") {
  UdpPair pair;
  pair.open();
  const Texts commands{
      "\x04\xff\0\1\0\0\0\0"s,                                         // Disconnect.
      "\x8b\xff\0\2\0\0\0\1\0\0\0\0\0\0\0\x20"s,                       // Throttle hard.
      "\x8a\xff\0\2\0\0\0\1\0\0\0\1"s,                                 // One byte a second.
      "\x88\1\0\1\0\1\0\1\0\x10\0\0\0\0\0\0\1\xff\xff\xff\0\0\0\0x"s,  // A first fragment of 32 MiB.
      "\x49\1\0\0\x7c\0\0\1x"s,                                        // A packet far ahead in ENet's window.
  };
  pair.relay.filter = [&](Direction direction, std::string& bytes) {
    for (const std::string& command : commands) pair.relay.send(direction, bytes.substr(0, 2) + command);
    pair.relay.send(direction, "");
    pair.relay.send(direction, std::string(5000, 'x'));
    return true;
  };
  check_exchange(pair, 50);
}

TEST_CASE("a client that sends too fast is dropped by name, and alone") {
  UdpPair pair({.limits = {.datagrams_per_second = 200}});
  pair.open();
  const Endpoint& flooder = pair.add();
  REQUIRE(pair.poll_until([&] { return pair.server.opened.size() == 2; }));
  for (int i = 0; i < 3000; ++i) flooder.queue(0, "more");
  REQUIRE(pair.poll_until([&] { return !flooder.closed.empty(); }));
  CHECK(flooder.closed_as(ReasonCode::limit_exceeded));
  CHECK(flooder.closed[0].text.find("datagrams_per_second") != std::string::npos);
  CHECK(pair.server.closed_as(ReasonCode::limit_exceeded));

  pair.server.closed.clear();
  check_exchange(pair, 10);
}

TEST_CASE("a cookie works for one address and attempt, for a while") {
  const transport::Cookies cookies;
  const IpAddress home = *IpAddress::parse("2001:db8::1");
  const auto cookie = cookies.issue({home, 10}, 7, 100s);
  CHECK(cookies.accepts(cookie, {home, 10}, 7, 115s));
  CHECK_FALSE(cookies.accepts(cookie, {home, 10}, 7, 130s));
  CHECK_FALSE(cookies.accepts(cookie, {*IpAddress::parse("2001:db8::2"), 10}, 7, 100s));
  CHECK_FALSE(cookies.accepts(cookie, {home, 11}, 7, 100s));
  CHECK_FALSE(cookies.accepts(cookie, {home, 10}, 8, 100s));
}

TEST_CASE("an address that fills the handshake queue gives way to any other at once") {
  transport::HandshakeQueue queue;
  queue.add(0, 1, 0s);
  for (transport::Peer peer = 1; peer < 4; ++peer) queue.add(peer, 2, 0s);
  CHECK(queue.displaced_by(3, 0s) == 1U);
  CHECK_FALSE(queue.displaced_by(2, 0s));
  CHECK(queue.displaced_by(2, 3s) == 0U);
  CHECK_FALSE(queue.overdue(9s));
  CHECK(queue.overdue(10s) == 0U);
}

TEST_CASE("100,000 junk datagrams and 1,000 half-open connections cost under 10 MB and keep nobody out") {
  UdpPair pair({.timeout = 60s}, {.timeout = 60s});
  Texts samples;
  pair.relay.filter = [&](Direction direction, std::string& bytes) {
    if (direction == Direction::to_server) samples.push_back(bytes);
    return true;
  };
  pair.open();
  pair.relay.filter = nullptr;
  REQUIRE(samples[0].size() == connect_size);
  const std::uint16_t port = pair.server.wire->port();
#ifdef __linux__
  const std::size_t memory_before = used_bytes();
#endif

  // Junk is true datagrams with random changes, half of them from the connected client's own address.
  const LoopbackSocket stranger;
  std::mt19937 random(2);
  std::string junk;
  for (int i = 0; i < 100'000; ++i) {
    junk = samples[random() % samples.size()];
    if (i % 4 == 0) junk.resize(1 + random() % 1400);
    for (auto changes = 1 + random() % 8; changes > 0; --changes)
      junk[random() % junk.size()] = static_cast<char>(random());
    i % 2 == 0 ? stranger.send(port, junk) : pair.relay.send(Direction::to_server, junk);
    if (i % 100 == 0) pair.poll();
    if (i % 10'000 == 0) check_exchange(pair, 1);
  }

  // Each answers its challenge, so that it is due a slot, and goes no further.
  const LoopbackSocket loiterer;
  int verified = 0;
  for (std::uint32_t id = 1; id <= 1000; ++id) {
    std::string connect = samples[0];
    connect.replace(connect_size - 8, 4, reinterpret_cast<const char*>(&id), 4);
    loiterer.send(port, connect);
    pair.poll();
    while (const auto reply = loiterer.receive()) {
      if (reply->bytes.size() != challenge_size) {
        ++verified;
        continue;
      }
      loiterer.send(port, connect.replace(connect_size - 8, 8, reply->bytes.substr(4)));
    }
  }
  CHECK(verified >= 500);
  check_exchange(pair, 10);
#ifdef __linux__
  CHECK(used_bytes() < memory_before + 10'000'000);
#endif

  const Endpoint& newcomer = pair.add({.connect_timeout = 50s});
  REQUIRE(pair.poll_until([&] { return pair.server.opened.size() == 2; }));
  CHECK(newcomer.opened.size() == 1);
}

}  // namespace
}  // namespace tandem::test
