#include "bare_enet.hpp"

#include <enet/enet.h>
#include <sodium.h>

#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "process.hpp"

namespace bench {
namespace {

constexpr std::size_t counter_size = 4;
constexpr std::size_t cipher_overhead = counter_size + crypto_aead_chacha20poly1305_ietf_ABYTES;
constexpr int socket_buffer = 4 << 20;
constexpr enet_uint32 no_pings_ms = 3'600'000;
constexpr int seconds_to_connect = 30;
constexpr std::size_t most_ticks = 45;  // Its ticks are all alike, so more would only take longer.

using Nonce = std::array<std::uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES>;

ENetAddress loopback(std::uint16_t port) { return {ENET_HOST_TO_NET_32(0x7f000001), port}; }

/// One ENet socket on loopback. What it seals is zeros, so one fixed key serves.
class Host {
 public:
  explicit Host(std::size_t peers) {
    const ENetAddress address = loopback(0);
    host_.reset(enet_host_create(&address, peers, 1, 0, 0));
    if (!host_) throw std::runtime_error("cannot open a socket for bare ENet");
    enet_socket_set_option(host_->socket, ENET_SOCKOPT_RCVBUF, socket_buffer);
    enet_socket_set_option(host_->socket, ENET_SOCKOPT_SNDBUF, socket_buffer);
  }

  std::uint16_t port() const { return host_->address.port; }
  std::size_t peers() const { return peers_.size(); }

  void connect(std::uint16_t port) {
    const ENetAddress address = loopback(port);
    enet_host_connect(host_.get(), &address, 1, 0);
  }

  void receive() {
    for (ENetEvent event; enet_host_service(host_.get(), &event, 0) > 0;) {
      if (event.type == ENET_EVENT_TYPE_CONNECT) {
        enet_peer_throttle_configure(event.peer, 5000, ENET_PEER_PACKET_THROTTLE_SCALE, 0);
        enet_peer_ping_interval(event.peer, no_pings_ms);
        peers_.push_back(event.peer);
      } else if (event.type == ENET_EVENT_TYPE_RECEIVE) {
        open(*event.packet);
        enet_packet_destroy(event.packet);
      }
    }
  }

  /// To each peer in turn.
  void send(std::size_t size) {
    ENetPacket* packet = enet_packet_create(nullptr, size + cipher_overhead, ENET_PACKET_FLAG_UNSEQUENCED);
    Nonce nonce{};
    std::memcpy(nonce.data(), &++counter_, counter_size);
    std::memcpy(packet->data, nonce.data(), counter_size);
    crypto_aead_chacha20poly1305_ietf_encrypt(packet->data + counter_size, nullptr, plain_.data(), size, nullptr, 0,
                                              nullptr, nonce.data(), key_.data());
    if (enet_peer_send(peers_[counter_ % peers_.size()], 0, packet) != 0)
      throw std::runtime_error("bare ENet lost a connection");
  }

  void flush() { enet_host_flush(host_.get()); }

 private:
  void open(const ENetPacket& packet) {
    Nonce nonce{};
    std::memcpy(nonce.data(), packet.data, counter_size);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(plain_.data(), nullptr, nullptr, packet.data + counter_size,
                                                  packet.dataLength - counter_size, nullptr, 0, nonce.data(),
                                                  key_.data()) != 0)
      throw std::runtime_error("bare ENet received a damaged datagram");
  }

  std::unique_ptr<ENetHost, decltype(&enet_host_destroy)> host_{nullptr, enet_host_destroy};
  std::vector<ENetPeer*> peers_;
  std::uint32_t counter_ = 0;
  std::array<std::uint8_t, crypto_aead_chacha20poly1305_ietf_KEYBYTES> key_{};
  std::array<std::uint8_t, ENET_PROTOCOL_MAXIMUM_MTU> plain_{};
};

/// Sizes that add up to the total, and differ by at most a byte.
std::size_t size_of(const Datagrams& datagrams, std::uint64_t number) {
  return (datagrams.bytes + number) / datagrams.count;
}

enum Command : char { shake_hands, answer };

}  // namespace

Samples time_bare_enet(const std::vector<Exchange>& ticks, std::size_t clients, int tick_rate) {
  if (enet_initialize() != 0 || sodium_init() < 0) throw std::runtime_error("cannot start ENet or libsodium");
  Host server(clients);

  std::vector<Host> hosts;  // These three are the child's.
  std::size_t next_host = 0;
  std::size_t next_tick = 0;
  Child child(std::chrono::seconds(1), [&](std::optional<char> command) {
    while (hosts.size() < clients) hosts.emplace_back(1).connect(server.port());
    for (Host& host : hosts) host.receive();
    if (command != answer) return;
    const Datagrams& answers = ticks[next_tick++].received;
    for (std::uint64_t number = 0; number < answers.count; ++number) {
      Host& host = hosts[next_host++ % clients];
      host.send(size_of(answers, number));
      host.flush();
    }
  });

  Metronome metronome(tick_rate);
  for (int tick = 0; tick < tick_rate || server.peers() < clients; ++tick) {
    if (tick > seconds_to_connect * tick_rate) throw std::runtime_error("bare ENet's clients did not all connect");
    child.ask(shake_hands);
    server.receive();
    metronome.wait();
  }

  Samples ms;
  for (const Exchange& tick : std::span(ticks).first(std::min(ticks.size(), most_ticks))) {
    child.tell(answer);
    metronome.wait();
    ms.add(cpu_ms([&] {
      server.receive();
      for (std::uint64_t number = 0; number < tick.sent.count; ++number) server.send(size_of(tick.sent, number));
      server.flush();
    }));
  }
  return ms;
}

}  // namespace bench
