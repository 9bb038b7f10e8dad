#pragma once

// The default transport. docs/wire-format.md lays out how a client gets one of ENet's slots, with a cookie. From then
// on each datagram is an unsequenced ENet packet, whose channel stands for the datagram's first byte.

#include <cstddef>
#include <optional>
#include <string>

#include "transport/datagram_queue.hpp"
#include "transport/udp/enet_datagram.hpp"

namespace tandem::transport {

/// Holds the system's sockets open for use. Windows counts the users; elsewhere it is nothing.
class EnetUser {
 public:
  EnetUser() : started_(enet_initialize() == 0) {}
  EnetUser(const EnetUser&) = delete;
  EnetUser& operator=(const EnetUser&) = delete;
  ~EnetUser() {
    if (started_) enet_deinitialize();
  }

 private:
  bool started_;
};

inline bool same_address(const ENetAddress& a, const ENetAddress& b) { return a.host == b.host && a.port == b.port; }

/// May block for as long as DNS takes.
std::optional<ENetAddress> resolve(const std::string& host, enet_uint16 port);

/// What a server and a client share: an ENet host that connects slots, but never pings, throttles or times out.
/// Packets bypass its queues, which allocate twice for each. A slot's number is its Remote, and only forget() frees it.
class EnetTransport : public Transport {
 public:
  static constexpr int wanted_buffer_size = 4 << 20;

  EnetTransport() = default;
  EnetTransport(const EnetTransport&) = delete;
  EnetTransport& operator=(const EnetTransport&) = delete;
  ~EnetTransport() override;

  /// The error holds only the system's words.
  Status bind(const ENetAddress& address, std::size_t slots);

  std::size_t payload_size() const final { return default_packet_size + datagram_overhead; }
  void send(Remote to, Bytes datagram) override;
  void forget(Remote remote) final;
  std::uint64_t origin(Remote client) const final { return slot(client).address.host; }
  std::uint32_t dial_id(Remote remote) const final { return slot(remote).connectID; }

 protected:
  /// Whether ENet may act on the datagram's step of its handshake. These two run inside ENet's receive loop.
  virtual bool allows_step(const EnetDatagram& datagram, const ENetAddress& from) = 0;
  virtual void on_challenge(const Challenge& /*challenge*/, const ENetAddress& /*from*/) {}

  /// Reads what has arrived, up to about `budget` datagrams.
  void read(Receiver& receiver, std::size_t budget);
  void send_to(const ENetAddress& address, Bytes bytes) const;
  ENetHost& host() const { return *host_; }
  ENetPeer& slot(Remote remote) const { return host_->peers[remote]; }
  bool is_connected(Remote remote) const { return slot(remote).state == ENET_PEER_STATE_CONNECTED; }
  /// ENet's pings and timeouts run on the wall clock and trust acknowledgements that anyone could forge.
  static void disable_timers(ENetPeer& peer);

 private:
  static int ENET_CALLBACK intercept(ENetHost* host, ENetEvent* event) noexcept;
  bool screen();
  std::size_t service();
  bool is_readable() const;

  EnetUser sockets_;
  ENetHost* host_ = nullptr;
  std::size_t slots_ = 0;
  DatagramQueue inbox_;
};

}  // namespace tandem::transport
