#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "transport/udp/enet.hpp"
#include "transport/udp/protocol.hpp"

namespace tandem::transport {

/// An ENet datagram of the few shapes that Tandem sends: steps of ENet's handshake, then unsequenced packets.
///
/// ENet would act on every other command unauthenticated: reserve memory for fragments, park reliable packets, start
/// its throttle, or disconnect. Even an unsequenced packet moves its duplicate window, which can shut out the next
/// 32,768. So only a first handshake step ever reaches ENet, and the packets are taken from here.
struct Datagram {
  struct Message {
    Channel channel;
    Bytes bytes;
  };

  /// Empty for any other shape.
  static std::optional<Datagram> parse(Bytes bytes);

  Peer slot = 0;
  ENetProtocol step{};       ///< A CONNECT or VERIFY_CONNECT with Tandem's parameters, or an ACKNOWLEDGE, or zeros.
  std::size_t step_end = 0;  ///< Where it ends in the datagram; 0 if there is none.
  std::array<Message, ENET_PROTOCOL_MAXIMUM_PACKET_COMMANDS> messages;
  std::size_t message_count = 0;

  int step_number() const { return step.header.command & ENET_PROTOCOL_COMMAND_MASK; }
};

}  // namespace tandem::transport
