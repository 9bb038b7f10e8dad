#include "transport/udp/enet_datagram.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::transport {
namespace {

constexpr int reliable = ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE;
constexpr int connect_step = ENET_PROTOCOL_COMMAND_CONNECT | reliable;
constexpr int verify_step = ENET_PROTOCOL_COMMAND_VERIFY_CONNECT | reliable;
constexpr int packet_command = ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED | int{ENET_PROTOCOL_COMMAND_FLAG_UNSEQUENCED};

static_assert(sizeof(Challenge) + sizeof(ENetProtocolHeader) + sizeof(ENetProtocolSendUnsequenced) + udp_payload_size <=
              mtu);

std::size_t size_of(int command) {
  switch (command) {
    case connect_step:
      return sizeof(ENetProtocolConnect);
    case verify_step:
      return sizeof(ENetProtocolVerifyConnect);
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
      return sizeof(ENetProtocolAcknowledge);
    case packet_command:
      return sizeof(ENetProtocolSendUnsequenced);
    default:
      return 0;
  }
}

// ENet lets the other side choose these. Another MTU would make fragments, and a bandwidth would start the throttle.
template <class Step>
bool has_our_parameters(const Step& step) {
  return ENET_NET_TO_HOST_32(step.mtu) == mtu && ENET_NET_TO_HOST_32(step.channelCount) == datagram_types &&
         step.incomingBandwidth == 0 && step.outgoingBandwidth == 0;
}

bool is_sound(const ENetProtocol& step, Remote slot) {
  if (step.header.command == connect_step) {
    return slot == ENET_PROTOCOL_MAXIMUM_PEER_ID && step.connect.outgoingPeerID == 0 &&
           has_our_parameters(step.connect);
  }
  return step.header.command != verify_step || has_our_parameters(step.verifyConnect);
}

}  // namespace

std::optional<Challenge> Challenge::take_from(Bytes& datagram) {
  Challenge challenge;
  if (datagram.size() < sizeof challenge || !std::ranges::equal(datagram.first(4), challenge.mark)) return std::nullopt;
  std::memcpy(static_cast<void*>(&challenge), datagram.data(), sizeof challenge);
  datagram = datagram.subspan(sizeof challenge);
  return challenge;
}

std::optional<EnetDatagram> EnetDatagram::parse(Bytes bytes) {
  if (bytes.size() < sizeof(ENetProtocolHeader) || bytes.size() > mtu) return std::nullopt;
  const int header = bytes[0] << 8 | bytes[1];
  if (header & ENET_PROTOCOL_HEADER_FLAG_COMPRESSED) return std::nullopt;

  EnetDatagram datagram;
  datagram.slot = header & ENET_PROTOCOL_MAXIMUM_PEER_ID;
  const std::size_t start = header & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME ? sizeof(ENetProtocolHeader)
                                                                         : offsetof(ENetProtocolHeader, sentTime);
  for (std::size_t at = start; at < bytes.size();) {
    const std::size_t size = size_of(bytes[at]);
    if (size == 0 || size > bytes.size() - at) return std::nullopt;

    if (bytes[at] == packet_command) {
      ENetProtocolSendUnsequenced command;
      std::memcpy(&command, &bytes[at], sizeof command);
      const std::size_t length = ENET_NET_TO_HOST_16(command.dataLength);
      if (command.header.channelID >= datagram_types || length == 0 || length > bytes.size() - at - size ||
          datagram.packet_count == datagram.packets.size()) {
        return std::nullopt;
      }
      datagram.packets[datagram.packet_count++] = {DatagramType{command.header.channelID},
                                                   bytes.subspan(at + size, length)};
      at += length;
    } else if (at == start) {
      std::memcpy(&datagram.step, &bytes[at], size);
      if (!is_sound(datagram.step, datagram.slot)) return std::nullopt;
      datagram.step_end = at + size;
    }
    at += size;
  }
  return datagram;
}

void EnetWriter::address_to(const ENetPeer& peer) {
  header_ =
      static_cast<enet_uint16>(peer.outgoingPeerID | peer.outgoingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT);
}

Bytes EnetWriter::write(Bytes datagram, DatagramBuffer& buffer, const std::optional<Challenge>& echo) {
  std::size_t size = 0;
  const auto append = [&](const void* bytes, std::size_t count) {
    std::memcpy(&buffer[size], bytes, count);
    size += count;
  };
  ++group_;
  const enet_uint16 header = ENET_HOST_TO_NET_16(header_);
  const auto length = static_cast<enet_uint16>(datagram.size() - 1);
  const ENetProtocolSendUnsequenced command{
      {packet_command, datagram[0], 0}, ENET_HOST_TO_NET_16(group_), ENET_HOST_TO_NET_16(length)};
  if (echo) append(&*echo, sizeof *echo);
  append(&header, sizeof header);
  append(&command, sizeof command);
  append(datagram.data() + 1, length);
  return Bytes(buffer).first(size);
}

}  // namespace tandem::transport
