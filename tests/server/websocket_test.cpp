#include <doctest/doctest.h>

#include <csignal>
#include <list>

#include <tandem/memory_network.hpp>
#include <tandem/tandem.hpp>

#include "browser_socket.hpp"
#include "programs.hpp"
#include "websocket/websocket.hpp"

namespace websocket_test {
namespace {

using namespace std::chrono_literals;
using tandem::IpAddress;
using tandem::ReasonCode;
using tandem::Transport;
using tandem::dedicated::TrustedProxies;
using tandem::dedicated::WebSocketOptions;

std::string forwarded_for(const std::string& addresses) { return "X-Forwarded-For: " + addresses + "\r\n"; }

std::unique_ptr<Transport> listen_at(std::uint16_t& port, const WebSocketOptions& options) {
  tandem::Address address{"localhost", 0};  // Browsers here dial 127.0.0.1, even if the name has ::1 first.
  auto transport = listen_on_websocket(address, options);
  REQUIRE(transport);
  port = address.port;
  return *std::move(transport);
}

/// A client whose every dial is a new BrowserSocket.
struct Browser {
  Browser(std::uint16_t port, const tandem::ClientOptions& options = {}, const std::string& headers = "",
          const char* from = "127.0.0.1")
      : client(options) {
    client.on_disconnected([this](const tandem::Reason& reason) { ended = reason.code; });
    dialer = [=, this](std::string_view) -> tandem::Result<std::unique_ptr<Transport>> {
      auto made = std::make_unique<BrowserSocket>(port, from);
      made->upgrade(headers);
      socket = made.get();
      return {std::move(made)};
    };
  }

  tandem::Client client;
  tandem::Dialer dialer;
  BrowserSocket* socket = nullptr;
  std::optional<ReasonCode> ended;
};

/// A server with real sockets and a virtual clock, which stands unless a test moves it.
struct Site {
  explicit Site(const tandem::ConnectionLimits& limits = {}, const char* proxies = "")
      : server(schema, {.network = &clock, .log = [](auto...) {}, .limits = limits}) {
    REQUIRE(server.listen(listen_at(port, {*TrustedProxies::parse(proxies)})));
  }

  void run_until(const std::function<bool()>& holds, std::chrono::milliseconds step = 1ms) {
    REQUIRE(within_a_minute([&] {
      clock.advance(step);
      server.poll();
      server.tick();
      for (Browser& browser : browsers) browser.client.poll();
      return holds();
    }));
  }

  /// Waits until it has synced or been refused.
  Browser& join(const std::string& headers = "", const char* from = "127.0.0.1") {
    Browser& browser =
        browsers.emplace_back(port, tandem::ClientOptions{.network = &clock, .log = [](auto...) {}}, headers, from);
    REQUIRE(browser.client.connect(browser.dialer));
    run_until([&] { return browser.client.synced() || browser.ended; });
    return browser;
  }

  tandem::Schema schema;
  tandem::Key<std::string> sign = schema.add<std::string>("sign");
  tandem::MemoryNetwork clock;
  tandem::Server server;
  std::uint16_t port = 0;
  std::list<Browser> browsers;
};

/// The transport alone, with one socket open to it.
struct Wire : Transport::Receiver {
  Wire() {
    browser.upgrade();
    run_until([&] { return browser.status() == 101; });
  }

  void on_datagram(Transport::Remote /*from*/, Transport::Bytes datagram) override {
    received.emplace_back(datagram.begin(), datagram.end());
  }
  bool reserve(std::uint64_t /*origin*/, const std::function<std::optional<Transport::Remote>()>& allocate) override {
    remote = *allocate();
    return true;
  }
  void run_until(const std::function<bool()>& holds) {
    REQUIRE(within_a_minute([&] {
      transport->receive(*this);
      return holds();
    }));
  }

  std::uint16_t port = 0;
  std::unique_ptr<Transport> transport = listen_at(port, {});
  BrowserSocket browser{port};
  Transport::Remote remote = 0;
  std::vector<std::string> received;
};

TEST_CASE("a forwarded address is believed only as far as named proxies wrote it") {
  const TrustedProxies proxies = *TrustedProxies::parse("127.0.0.1, 10.16.0.0/12,fd00::/8");
  const auto client_is = [&](const char* expected, const char* peer, std::string_view header) {
    return proxies.client_of(*IpAddress::parse(peer), header).bytes == IpAddress::parse(expected)->bytes;
  };
  CHECK(client_is("192.0.2.1", "127.0.0.1", "192.0.2.1"));
  CHECK(client_is("192.0.2.1", "::ffff:127.0.0.1", "192.0.2.9, 192.0.2.1"));
  CHECK(client_is("192.0.2.1", "fd12::1", "192.0.2.9,192.0.2.1 , 10.31.255.255"));
  CHECK(client_is("10.32.0.0", "127.0.0.1", "192.0.2.1, 10.32.0.0"));
  CHECK(client_is("127.0.0.2", "127.0.0.2", "192.0.2.1"));
  for (const char* unreadable : {"", ",", "1", "192.0.2.1,unknown"})
    CHECK(client_is("127.0.0.1", "127.0.0.1", unreadable));

  CHECK(IpAddress::parse("2001:db8::1")->origin() == IpAddress::parse("2001:db8::2:3")->origin());
  CHECK(IpAddress::parse("2001:db8::1")->origin() != IpAddress::parse("2001:db8:0:1::1")->origin());
  for (const char* bad : {"proxy", "10.0.0.0/33", "10.0.0.0/", "0.0.0.0/0", "10.1", "::1/129", "::1,,::2"})
    CHECK_FALSE_MESSAGE(TrustedProxies::parse(bad), bad);
}

TEST_CASE_FIXTURE(Wire, "each WebSocket message is one datagram, in whatever pieces it comes") {
  const std::string first(1400, 'a');
  const std::string second(20, 'b');
  for (int count = 0; count < 5; ++count) browser.write_frame(BrowserSocket::last | BrowserSocket::binary, first);
  browser.write_frame(BrowserSocket::binary, second.substr(0, 5));
  browser.write_frame(BrowserSocket::last | BrowserSocket::continuation, second.substr(5));
  run_until([&] { return received.size() == 6; });
  CHECK(received == std::vector{first, first, first, first, first, second});
}

TEST_CASE_FIXTURE(Wire, "a WebSocket message that can be no datagram closes its socket") {
  SUBCASE("text") { browser.write_frame(BrowserSocket::last | BrowserSocket::text, std::string(50, 'a')); }
  SUBCASE("too short") { browser.write_frame(BrowserSocket::last | BrowserSocket::binary, "a"); }
  SUBCASE("too long, in pieces") {
    browser.write_frame(BrowserSocket::binary, std::string(1000, 'a'));
    browser.write_frame(BrowserSocket::continuation, std::string(1000, 'a'));
  }
  run_until([&] { return browser.is_closed(); });
  CHECK(received.empty());
  transport->send(remote, std::vector<std::uint8_t>(20));
  transport->flush();
  transport->forget(remote);
}

TEST_CASE_FIXTURE(Wire, "a browser that has stalled gets the newest state after only a few kilobytes of old") {
  constexpr std::uint8_t newest = 250;
  for (std::uint8_t tick = 1; tick <= newest; ++tick) {
    for (int packet = 0; packet < 3; ++packet) transport->send(remote, std::vector<std::uint8_t>(1000, tick));
    transport->flush();
  }
  std::size_t old_bytes = 0;
  int newest_packets = 0;
  run_until([&] {
    while (const auto message = browser.take_message()) {
      REQUIRE(*message == std::string(1000, message->front()));
      static_cast<std::uint8_t>(message->front()) == newest ? ++newest_packets : old_bytes += message->size();
    }
    return newest_packets == 3;
  });
  CHECK(old_bytes <= 16'000);
}

TEST_CASE("a browser mirrors a large world, and resumes when its socket is cut") {
  Site site;
  for (int count = 0; count < 100; ++count) site.server.entities().create().set(site.sign, std::string(500, 'a'));
  Browser& browser = site.join();
  CHECK(browser.client.entities().size() == 100);
  const tandem::ClientId id = browser.client.id();

  browser.socket->cut();
  site.server.entities().create();
  site.run_until([&] { return browser.client.entities().size() == 101; }, 200ms);
  CHECK(browser.client.id() == id);
  CHECK(browser.client.stats().resumes == 1);
}

TEST_CASE("behind a named proxy, each browser counts under its own address") {
  Site site({.connections_per_address = 1}, "127.0.0.1");
  CHECK_FALSE(site.join(forwarded_for("192.0.2.1")).ended);
  CHECK_FALSE(site.join(forwarded_for("192.0.2.1, 192.0.2.2")).ended);
  CHECK(site.join(forwarded_for("192.0.2.3, 192.0.2.1")).ended == ReasonCode::limit_exceeded);
  CHECK(site.join(forwarded_for("192.0.2.4") + forwarded_for("192.0.2.2")).ended == ReasonCode::limit_exceeded);

  CHECK_FALSE(site.join(forwarded_for("192.0.2.5"), "127.0.0.2").ended);
  CHECK(site.join(forwarded_for("192.0.2.6"), "127.0.0.2").ended == ReasonCode::limit_exceeded);
}

TEST_CASE("sockets that never finish a handshake keep nobody else out, and are closed") {
  Site site({.half_open_connections = 4});
  std::list<BrowserSocket> idle;
  for (int count = 0; count < 10; ++count) {
    idle.emplace_back(site.port, "127.0.0.2");
    if (count % 2 == 0) idle.back().upgrade();
  }
  const auto closed = [&] { return std::ranges::count_if(idle, &BrowserSocket::is_closed); };
  site.run_until([&] { return closed() == 6; });
  const Browser& player = site.join();
  CHECK(player.client.synced());
  CHECK(closed() == 7);
  site.run_until([&] { return closed() == 10; }, 500ms);
  CHECK(player.client.state() == tandem::ClientState::connected);
}

std::uint16_t websocket_port(RunningServer& server) {
  return tandem::Address::parse(server.await("browsers connect to ws://"))->port;
}

int status_of(std::uint16_t port, const std::string& headers) {
  BrowserSocket socket(port);
  socket.upgrade(headers);
  REQUIRE(within_a_minute([&] { return socket.status() != 0; }));
  return socket.status();
}

TEST_CASE_FIXTURE(Folder, "--websocket serves the same world under the same key and tickets") {
  tandem_server(*this, "keygen server s.key").expect_exit(0);
  tandem_server(*this, "keygen ticket t.key").expect_exit(0);
  RunningServer server(*this, "--websocket 0 --key s.key --ticket-key t.key.pub");
  tandem_server(*this, "ticket ada --signing-key t.key --server-key s.key.pub --user 7").expect_exit(0);
  Browser stranger(websocket_port(server), {.log = [](auto...) {}});
  Browser ada(websocket_port(server), {}, "Origin: https://game.example\r\n");
  REQUIRE(ada.client.set_ticket(read("ada")));
  const auto run_until = [](Browser& browser, const std::function<bool()>& holds) {
    REQUIRE(within_a_minute([&] {
      browser.client.poll();
      return holds();
    }));
  };

  REQUIRE(stranger.client.connect(stranger.dialer));
  run_until(stranger, [&] { return stranger.ended.has_value(); });
  CHECK(stranger.ended == ReasonCode::ticket_required);
  REQUIRE(ada.client.connect(ada.dialer));
  run_until(ada, [&] { return ada.client.synced(); });
  CHECK(ada.client.entities().size() > 0);
  server.await("is user 7");

  server.signal(SIGTERM);
  run_until(ada, [&] { return ada.ended.has_value(); });
  CHECK(ada.ended == ReasonCode::server_closed);
  server.expect_exit(0);
}

TEST_CASE_FIXTURE(Folder, "a server that asks for no ticket admits only this machine's pages, unless told otherwise") {
  RunningServer server(*this, "--websocket 0");
  const std::uint16_t port = websocket_port(server);
  for (const std::string page : {"http://localhost:8000", "http://127.0.0.1", "https://[::1]:8443"})
    CHECK_MESSAGE(status_of(port, "Origin: " + page + "\r\n") == 101, page);
  for (const std::string page :
       {"https://game.example", "http://localhost.example", "http://127.0.0.1.example", "null"})
    CHECK_MESSAGE(status_of(port, "Origin: " + page + "\r\n") == 403, page);
  CHECK(status_of(port, forwarded_for("192.0.2.1")) == 403);
  server.await("refused a WebSocket");

  BrowserSocket plain(port);
  plain.write("GET /etc/passwd HTTP/1.1\r\nHost: game\r\n\r\n");
  REQUIRE(within_a_minute([&] { return plain.is_closed(); }));
  CHECK(plain.status() == 400);

  RunningServer open(*this, "--websocket 0 --allow-anonymous");
  CHECK(status_of(websocket_port(open), "Origin: https://game.example\r\n" + forwarded_for("192.0.2.1")) == 101);
  open.await("ignored X-Forwarded-For");

  tandem_server(*this, "--check --websocket 0.0.0.0:7778").expect_exit(2, "--allow-anonymous");
  tandem_server(*this, "--check --websocket 7778 --websocket-proxy ::1").expect_exit(2, "--allow-anonymous");
  tandem_server(*this, "--check --websocket 7778 --websocket-proxy nginx").expect_exit(2, "is not an IP address");
  tandem_server(*this, "--check --websocket-proxy ::1").expect_exit(2, "it needs --websocket");
  tandem_server(*this, "--listen 0 --websocket " + std::to_string(port)).expect_exit(1, "cannot serve WebSockets on");
}

}  // namespace
}  // namespace websocket_test
