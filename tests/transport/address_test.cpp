// IPv4 and IPv6: reading addresses, finding a server, and the sockets.

#include <atomic>
#include <filesystem>
#include <future>
#include <thread>

#include <tandem/tandem.hpp>

#include "support/udp_pair.hpp"
#include "transport/lookup_threads.hpp"
#include "transport/udp/dial.hpp"
#include "transport/udp/enet_host.hpp"

#ifdef __linux__
#include <fcntl.h>
#include <linux/ipv6.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#endif

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

IpAddress ip_of(std::string_view text) { return IpAddress::parse(text).value(); }

bool has_ipv6_loopback() {
  const bool has = static_cast<bool>(transport::UdpSocket().bind({ip_of("::1")}));
  if (!has) MESSAGE("skipped: this machine has no ::1");
  return has;
}

// Whether a new client gets the server's datagram, and the server gets the client's.
bool joins(Endpoint& server, Endpoint& client) {
  const std::size_t before = server.opened.size();
  eventually([&] {
    client.poll();
    server.poll();
    if (server.opened.size() == before) return !client.closed.empty();
    const std::string largest(transport::default_packet_size, 'x');
    server.send(server.opened.back(), largest);
    client.send(0, largest);
    return !client.received.empty() && server.received.contains(server.opened.back());
  });
  return client.closed.empty() && !client.received.empty();
}

TEST_CASE("an IPv6 address is read in brackets, and written back so") {
  for (const char* text : {"[::1]:7777", "[::]:0", "[2001:db8::1]:1", "[fe80::1%eth0]:2", "[::ffff:192.0.2.1]:3"}) {
    CAPTURE(text);
    const auto address = Address::parse(text);
    REQUIRE(static_cast<bool>(address));
    CHECK(address->is_numeric());
    CHECK(address->text() == text);
  }
  CHECK(Address::parse("[::1]:7777")->host == "::1");
  CHECK_FALSE(Address::parse("cafe.de:1")->is_numeric());
  for (const char* text : {"[::1]", "[::1]:", "[]:1", "[::1:1", "[host]:1", "[127.0.0.1]:1", "[::1%]:1", "[:::]:1",
                           "[::1]x:1", "[[::1]]:1", "[::1% ]:1", "[1:2:3:4:5:6:7:8:9]:1", "]:1", "[:1"}) {
    CAPTURE(text);
    CHECK_FALSE(Address::parse(text));
  }
  CHECK(Address::parse("::1:7777").error().message.find("needs brackets") != std::string::npos);
}

TEST_CASE("an origin is an IPv4 address or an IPv6 /64") {
  CHECK(ip_of("2001:db8::1").origin() == ip_of("2001:db8::ffff:2:3:4").origin());
  CHECK(ip_of("2001:db8::1").origin() != ip_of("2001:db8:0:1::1").origin());
  CHECK(ip_of("192.0.2.1").origin() == ip_of("::ffff:192.0.2.1").origin());
  CHECK(ip_of("192.0.2.1").origin() != ip_of("192.0.2.2").origin());
}

TEST_CASE("a client joins over IPv6") {
  if (!has_ipv6_loopback()) return;
  Endpoint server(transport::listen("[::1]:0", {}));
  Endpoint client(transport::connect("[::1]:" + std::to_string(server.wire->port()), {}));
  CHECK(joins(server, client));
}

TEST_CASE("a client tries each address of a name") {
  if (!has_ipv6_loopback()) return;
  for (const auto& [silent_host, host] : {std::pair("::1", "127.0.0.1"), std::pair("127.0.0.1", "::1")}) {
    transport::UdpSocket silent;
    REQUIRE(static_cast<bool>(silent.bind({ip_of(silent_host)})));
    Endpoint server(transport::listen(Address{host, 0}.text(), {}));
    const std::vector<transport::SocketAddress> addresses{{ip_of(silent_host), silent.port()},
                                                          {ip_of(host), server.wire->port()}};
    const Dialer dialer = [&](std::string_view) { return transport::dial_first_to_answer(addresses); };
    Endpoint client(transport::connect("", {.dialer = dialer}));
    CHECK(joins(server, client));
    transport::DatagramBuffer buffer;
    CHECK(silent.receive(buffer).has_value());
  }
}

TEST_CASE("a lookup may outlive its attempt, but not the last client") {
  const Schema schema;
  std::optional<Client> client(schema);
  std::promise<void> attempt_ended;
  std::atomic<bool> has_ended = false;
  REQUIRE(static_cast<bool>(transport::LookupThreads::shared()->start([&] {
    attempt_ended.get_future().wait_for(30s);
    std::this_thread::sleep_for(50ms);
    return has_ended = true;
  })));
  CHECK_FALSE(has_ended.load());
  attempt_ended.set_value();
  client.reset();
  CHECK(has_ended.load());
}

TEST_CASE("an ENet whose fields lie elsewhere is recognised") {
  const transport::EnetUser sockets;
  const ENetAddress loopback{ENET_HOST_TO_NET_32(INADDR_LOOPBACK), ENET_PORT_ANY};
  const std::unique_ptr<ENetHost, decltype(&enet_host_destroy)> host(
      enet_host_create(&loopback, 3, transport::datagram_types, 0, 0), enet_host_destroy);
  REQUIRE(host != nullptr);
  CHECK(transport::has_known_layout(*host, 3));

  // As if its peers were of another size, and then as if the host had one more field.
  ENetPeer* const peers = host->peers;
  host->peers = reinterpret_cast<ENetPeer*>(reinterpret_cast<char*>(peers) + 8);
  CHECK_FALSE(transport::has_known_layout(*host, 3));
  host->peers = peers;
  host->maximumPacketSize = std::exchange(host->duplicatePeers, 0);
  CHECK_FALSE(transport::has_known_layout(*host, 3));
}

#ifdef __linux__

int inheritable_sockets() {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    count += entry.is_socket() && fcntl(std::stoi(entry.path().filename()), F_GETFD) == 0;
  return count;
}

TEST_CASE("a child process inherits no socket") {
  const int before = inheritable_sockets();
  const Endpoint server(transport::listen("127.0.0.1:0", {}));
  const Endpoint client(transport::connect(server.address(), {}));
  CHECK(inheritable_sockets() == before);
}

// Runs `test` on a network that has only loopback, with these addresses added, so that "every address" is no more.
void on_private_loopback(std::initializer_list<const char*> addresses, const std::function<void()>& test) {
  std::thread([&] {
    if (unshare(CLONE_NEWNET) != 0) {
      MESSAGE("skipped: this user may not make a network namespace");
      return;
    }
    const int handle = socket(AF_INET6, SOCK_DGRAM, 0);
    ifreq up{};
    std::ranges::copy(std::string_view("lo"), up.ifr_name);
    up.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
    CHECK(ioctl(handle, SIOCSIFFLAGS, &up) == 0);
    for (const char* address : addresses) {
      in6_ifreq added{.ifr6_prefixlen = 128, .ifr6_ifindex = static_cast<int>(if_nametoindex("lo"))};
      std::ranges::copy(ip_of(address).bytes, added.ifr6_addr.s6_addr);
      CHECK(ioctl(handle, SIOCSIFADDR, &added) == 0);
      CHECK(eventually([&] { return static_cast<bool>(transport::UdpSocket().bind({ip_of(address), 0, 1})); }));
    }
    close(handle);
    test();
  }).join();
}

// Stands for a client at `from`, and passes on only the answers that come from the address dialled, as a router does.
struct Router {
  Router(const char* from, const transport::SocketAddress& dialled) : server(dialled) {
    CHECK(static_cast<bool>(inside.bind({ip_of("127.0.0.1")})));
    CHECK(static_cast<bool>(outside.bind({ip_of(from)})));
  }

  void pump() {
    transport::DatagramBuffer buffer;
    while (const auto arrival = inside.receive(buffer)) {
      client = arrival->path;
      outside.send({server}, std::span(buffer).first(arrival->size));
    }
    while (const auto arrival = outside.receive(buffer)) {
      if (arrival->path.remote == server) inside.send(client, std::span(buffer).first(arrival->size));
    }
  }

  // Connects a client through it, and gives the code of any refusal.
  std::optional<ReasonCode> connect(Endpoint& listener) {
    Endpoint dialler(transport::connect(Address{"127.0.0.1", inside.port()}.text(), {}));
    const std::size_t before = listener.opened.size();
    eventually([&] {
      dialler.poll();
      pump();
      listener.poll();
      return listener.opened.size() > before || !dialler.closed.empty();
    });
    return dialler.closed.empty() ? std::nullopt : std::optional(dialler.closed[0].code);
  }

  transport::SocketAddress server;
  transport::Path client;
  transport::UdpSocket inside, outside;
};

TEST_CASE("a server on every address takes both families, and answers from the address that was dialled") {
  if (!has_ipv6_loopback()) return;
  on_private_loopback({"2001:db8::1", "fe80::1"}, [] {
    Endpoint both(transport::listen("[::]:0", {}));
    const std::uint16_t port = both.wire->port();
    CHECK_FALSE(Router("127.0.0.1", {ip_of("127.0.0.1"), port}).connect(both));
    CHECK_FALSE(Router("127.0.0.1", {ip_of("127.0.0.2"), port}).connect(both));
    CHECK_FALSE(Router("::1", {ip_of("::1"), port}).connect(both));
    CHECK_FALSE(Router("::1", {ip_of("2001:db8::1"), port}).connect(both));
    Endpoint neighbour(transport::connect("[fe80::1%lo]:" + std::to_string(port), {}));
    CHECK(joins(both, neighbour));

    Endpoint ipv4(transport::listen("0.0.0.0:0", {}));
    CHECK_FALSE(Router("127.0.0.1", {ip_of("127.0.0.2"), ipv4.wire->port()}).connect(ipv4));
  });
}

TEST_CASE("connections_per_address counts a /64 as one address") {
  if (!has_ipv6_loopback()) return;
  on_private_loopback({"2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"}, [] {
    Endpoint server(transport::listen("[::]:0", {.timeout = 60s, .limits = {.connections_per_address = 1}}));
    const transport::SocketAddress ipv6{ip_of("::1"), server.wire->port()};
    const transport::SocketAddress ipv4{ip_of("127.0.0.1"), server.wire->port()};
    CHECK_FALSE(Router("2001:db8::1", ipv6).connect(server));
    CHECK(Router("2001:db8::2", ipv6).connect(server) == ReasonCode::limit_exceeded);
    CHECK_FALSE(Router("2001:db8:0:1::1", ipv6).connect(server));
    CHECK_FALSE(Router("127.0.0.1", ipv4).connect(server));
    CHECK_FALSE(Router("127.0.0.2", ipv4).connect(server));
  });
}

#endif

}  // namespace
}  // namespace tandem::test
