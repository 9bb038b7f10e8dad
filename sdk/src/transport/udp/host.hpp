#pragma once

#include <cstddef>
#include <optional>

#include <tandem/result.hpp>

#include "transport/batch.hpp"
#include "transport/udp/datagram.hpp"

namespace tandem::transport {

/// An ENet host with its traps disarmed: it connects slots and carries unsequenced packets, and does nothing of its own
/// accord. A slot is freed only by reset(), and its number is the Peer.
class Host final : public Outlet {
 public:
  static constexpr std::size_t max_slots = ENET_PROTOCOL_MAXIMUM_PEER_ID;
  static constexpr int wanted_buffer_size = 4 << 20;

  class Owner {
   public:
    virtual ~Owner() = default;
    /// Whether ENet may act on the datagram's step. These two run inside ENet's receive loop.
    virtual bool allows_step(const Datagram& datagram, const ENetAddress& from) = 0;
    virtual void on_challenge(const Challenge& /*challenge*/, const ENetAddress& /*from*/) {}
  };

  explicit Host(Owner& owner) : owner_(owner) {}
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() override;

  /// The error holds only the system's words.
  Status bind(const ENetAddress& address, std::size_t slots);
  std::uint16_t port() const { return host_->address.port; }
  /// What the system granted, which may be less than wanted.
  int receive_buffer_size() const;

  /// Reads what has arrived, up to about `budget` datagrams, into `visit(peer, channel, message)`.
  template <class Visit>
  void receive(std::size_t budget, Visit visit) {
    std::size_t spent = 0;
    do {
      spent += service();
      inbox_.drain([&](Peer peer, Channel channel, Bytes message) {
        if (is_connected(peer)) visit(peer, channel, message);
      });
    } while (spent < budget && is_readable());
  }

  void transmit(Peer peer, Channel channel, Bytes message) override;
  void flush();
  void challenge(const Challenge& challenge, const ENetAddress& to) const;

  const ENetPeer& slot(Peer peer) const { return host_->peers[peer]; }
  /// Every slot from here on is free.
  std::size_t slots_in_use() const { return host_->peerCount; }
  bool is_connected(Peer peer) const { return slot(peer).state == ENET_PEER_STATE_CONNECTED; }
  /// Whether this CONNECT has a slot already.
  bool knows(const ENetProtocolConnect& connect, const ENetAddress& from) const;
  /// Readies the slot that ENet will give to the next CONNECT, if there is one.
  std::optional<Peer> prepare_slot();
  void reset(Peer peer);

  /// Connects slot 0 afresh. Calls with one `seed` repeat one CONNECT, without ENet's ever longer pauses.
  void dial(const ENetAddress& server, std::uint32_t seed, std::uint32_t cookie);

 private:
  static int ENET_CALLBACK intercept(ENetHost* host, ENetEvent* event) noexcept;
  bool screen();
  std::size_t service();
  bool is_readable() const;

  EnetUser sockets_;
  Owner& owner_;
  ENetHost* host_ = nullptr;
  std::size_t slots_ = 0;
  std::size_t queued_ = 0;  // Packets that ENet has yet to send.
  Batch<Channel> inbox_;
};

}  // namespace tandem::transport
