#pragma once

#if defined(_WIN32) && !defined(NOMINMAX)
#define NOMINMAX  // ENet includes winsock2.h.
#endif
#include <enet/enet.h>

#include <array>
#include <cstddef>
#include <optional>

#include "transport/connection/protocol.hpp"

namespace tandem::transport {

constexpr std::uint32_t mtu = 1200;
/// A connection's longest datagram, less the first byte, which travels as the ENet channel.
constexpr std::size_t max_enet_packet_size = default_packet_size + datagram_overhead - 1;

/// Asks a client to show that it can hear at its address. Its start can begin no ENet datagram of ours.
struct Challenge {
  std::array<std::uint8_t, 4> mark{0xff, 0xff, 'T', '1'};
  std::uint32_t connect_id = 0;  ///< Both are opaque, and copied as they lie in ENet's CONNECT.
  std::uint32_t cookie = 0;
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
};

/// Lays out one unsequenced packet for this peer in `buffer`, as ENet would.
Bytes write_enet_datagram(ENetPeer& peer, const EnetDatagram::Packet& packet, std::span<std::uint8_t, mtu> buffer);

}  // namespace tandem::transport
