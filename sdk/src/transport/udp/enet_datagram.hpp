#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

#include "transport/connection/protocol.hpp"
#include "transport/udp/socket.hpp"

namespace tandem::transport {

constexpr std::uint32_t mtu = 1200;
using DatagramBuffer = std::array<std::uint8_t, mtu>;
/// A connection's longest datagram. Its first byte travels as the ENet channel.
constexpr std::size_t udp_payload_size = default_packet_size + datagram_overhead;

/// Asks a client to show that it can hear at its address. Its start can begin no ENet datagram of ours.
struct Challenge {
  std::array<std::uint8_t, 4> mark{0xff, 0xff, 'T', '1'};
  std::uint32_t connect_id = 0;  ///< Both are opaque, and copied as they lie in ENet's CONNECT.
  std::uint32_t cookie = 0;

  /// Takes one off the front of `datagram`, if it starts with one.
  static std::optional<Challenge> take_from(Bytes& datagram);
  Bytes bytes() const { return {reinterpret_cast<const std::uint8_t*>(this), sizeof *this}; }
};

/// An ENet datagram of the few shapes that Tandem sends: steps of ENet's handshake, then unsequenced packets.
///
/// ENet would act on every other command unauthenticated: reserve memory for fragments, park reliable packets, start
/// its throttle, or disconnect. Even an unsequenced packet moves its duplicate window, which can shut out the next
/// 32,768. So only a first handshake step ever reaches ENet, and the packets are taken from here.
struct EnetDatagram {
  struct Packet {
    DatagramType type;
    Bytes bytes;
  };

  /// Empty for any other shape.
  static std::optional<EnetDatagram> parse(Bytes bytes);

  Remote slot = 0;
  ENetProtocol step{};       ///< A CONNECT or VERIFY_CONNECT with Tandem's parameters, or an ACKNOWLEDGE, or zeros.
  std::size_t step_end = 0;  ///< Where it ends in the datagram; 0 if there is none.
  std::array<Packet, ENET_PROTOCOL_MAXIMUM_PACKET_COMMANDS> packets;
  std::size_t packet_count = 0;

  int step_number() const { return step.header.command & ENET_PROTOCOL_COMMAND_MASK; }

  /// Calls `visit(bytes)` with each packet as the connection's datagram that it stands for.
  template <class Visit>
  void for_each_packet(Visit visit) const {
    DatagramBuffer whole;
    for (const Packet& packet : std::span(packets).first(packet_count)) {
      whole[0] = static_cast<std::uint8_t>(packet.type);
      std::ranges::copy(packet.bytes, &whole[1]);
      visit(Bytes(whole).first(1 + packet.bytes.size()));
    }
  }
};

/// Lays out a connection's datagrams as ENet would lay out unsequenced packets for one peer.
class EnetWriter {
 public:
  void address_to(const ENetPeer& peer);
  /// `datagram` has 1 to udp_payload_size bytes. An echo goes in front.
  Bytes write(Bytes datagram, DatagramBuffer& buffer, const std::optional<Challenge>& echo = {});

 private:
  enet_uint16 header_ = 0;
  enet_uint16 group_ = 0;
};

}  // namespace tandem::transport
