#pragma once

// The default transport. docs/wire-format.md lays out how a client gets one of ENet's slots, with a cookie. From then
// on each datagram is an unsequenced ENet packet, whose channel stands for the datagram's first byte.

#include <cstddef>
#include <optional>

#include "transport/udp/enet_datagram.hpp"

namespace tandem::transport {

/// The ENet host that connects slots. It never pings, throttles or times out, and only release() frees a slot.
///
/// ENet's socket knows only IPv4, and cannot choose the address that it answers from. So a UdpSocket faces the network,
/// and the host sits on a loopback port, where every peer has the host's own address. The steps of a handshake go in
/// through pass() and come out through the Owner. Packets never come here: ENet's queues allocate twice for each.
class EnetHost {
 public:
  /// Both are called from poll(), inside ENet's receive loop.
  class Owner {
   public:
    virtual ~Owner() = default;
    /// Whether ENet may act on a step that was passed in.
    virtual bool allows_step(const EnetDatagram& datagram, const Path& from) = 0;
    /// ENet has a step for the other side.
    virtual void send_step(const EnetDatagram& datagram, Bytes bytes) = 0;
  };

  explicit EnetHost(Owner& owner) : owner_(owner) {}
  EnetHost(const EnetHost&) = delete;
  EnetHost& operator=(const EnetHost&) = delete;
  ~EnetHost();

  Status open(std::size_t slots);
  /// `step` is a datagram up to its EnetDatagram::step_end. A later poll() acts on it.
  void pass(Bytes step, const Path& from);
  void poll();

  /// For a client: starts afresh, which repeats one CONNECT without ENet's ever longer pauses. Gives its connect ID.
  std::uint32_t connect(std::uint32_t cookie);
  /// For a server: readies the slot that ENet will give to a CONNECT with this ID, if one is free.
  std::optional<Remote> prepare_slot(std::uint32_t connect_id);
  void release(Remote slot);
  const ENetPeer& peer(Remote slot) const { return host_->peers[slot]; }

 private:
  static int ENET_CALLBACK intercept(ENetHost* host, ENetEvent* event) noexcept;
  bool screen();
  bool is_readable() const;

  Owner& owner_;
  EnetUser sockets_;
  ENetHost* host_ = nullptr;
  std::size_t slots_ = 0;
  enet_uint32 seed_ = 0;
  std::size_t unpolled_steps_ = 0;
  Time next_service_{0};
};

/// Whether a new host of two or more slots has its defaults where these headers expect them. EnetHost writes fields for
/// which ENet has no functions, and a game may have loaded another release or a fork under the same names.
bool has_known_layout(const ENetHost& host, std::size_t slots);

}  // namespace tandem::transport
