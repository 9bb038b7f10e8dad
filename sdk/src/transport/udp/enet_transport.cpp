#include "transport/udp/enet_transport.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <system_error>

namespace tandem::transport {
namespace {

// A service call scans the slots, so even one that reads nothing costs as much as this many datagrams.
constexpr std::size_t service_cost = 16;

}  // namespace

std::optional<ENetAddress> resolve(const std::string& host, enet_uint16 port) {
  const EnetUser sockets;
  ENetAddress address{.port = port};
  if (enet_address_set_host(&address, host.c_str()) != 0) return std::nullopt;
  return address;
}

void EnetTransport::disable_timers(ENetPeer& peer) {
  constexpr enet_uint32 never = std::numeric_limits<enet_uint32>::max();
  enet_peer_ping_interval(&peer, never);
  enet_peer_timeout(&peer, 0, never, never);
}

EnetTransport::~EnetTransport() {
  if (!host_) return;
  host_->peerCount = slots_;
  enet_host_destroy(host_);
}

Status EnetTransport::bind(const ENetAddress& address, std::size_t slots) {
  errno = 0;
  host_ = enet_host_create(&address, slots, datagram_types, 0, 0);
  if (!host_) return Error{ErrorCode::io, errno ? std::generic_category().message(errno) : "the system refused"};
  slots_ = slots;
  // ENet scans `peerCount` slots on every call and hands out the lowest free one, so the count can follow the need.
  host_->peerCount = 1;
  host_->mtu = mtu;
  host_->maximumPacketSize = max_enet_packet_size;
  host_->intercept = intercept;
  host_->peers[0].data = this;  // The callback has no argument for it, and a reset leaves this alone.
  enet_socket_set_option(host_->socket, ENET_SOCKOPT_RCVBUF, wanted_buffer_size);
  enet_socket_set_option(host_->socket, ENET_SOCKOPT_SNDBUF, wanted_buffer_size);
  return {};
}

void EnetTransport::read(Receiver& receiver, std::size_t budget) {
  std::size_t spent = 0;
  do {
    spent += service();
    inbox_.drain([&](Remote from, Bytes datagram) {
      if (is_connected(from)) receiver.on_datagram(from, datagram);
    });
  } while (spent < budget && is_readable());
}

int ENET_CALLBACK EnetTransport::intercept(ENetHost* host, ENetEvent* /*event*/) noexcept {
  return static_cast<EnetTransport*>(host->peers[0].data)->screen() ? 0 : 1;
}

// Takes the packets out of the datagram just read. True if ENet is to see what is left of it.
bool EnetTransport::screen() {
  const ENetAddress from = host_->receivedAddress;
  const Bytes bytes(host_->receivedData, host_->receivedDataLength);
  if (from.port == 0) return false;  // Nothing can be sent there.

  if (Challenge challenge; bytes.size() == sizeof challenge && std::ranges::equal(bytes.first(4), challenge.mark)) {
    std::memcpy(static_cast<void*>(&challenge), bytes.data(), sizeof challenge);
    on_challenge(challenge, from);
    return false;
  }

  const auto datagram = EnetDatagram::parse(bytes);
  if (!datagram) return false;
  if (datagram->step_number() != ENET_PROTOCOL_COMMAND_CONNECT) {
    if (datagram->slot >= host_->peerCount || !same_address(slot(datagram->slot).address, from)) return false;
    for (const auto& [type, packet] : std::span(datagram->packets).first(datagram->packet_count)) {
      inbox_.add(datagram->slot, type, packet);
    }
  }
  host_->receivedDataLength = datagram->step_end;
  return datagram->step_end != 0 && allows_step(*datagram, from);
}

// One call reads at most 256 datagrams, and stops early at an event, an empty datagram or an error. An error means only
// that one datagram was too long or could not be sent. So the result says nothing of what is left: is_readable() does.
std::size_t EnetTransport::service() {
  const enet_uint32 read_before = host_->totalReceivedPackets;
  host_->recalculateBandwidthLimits = 0;  // Or each join sends a reliable command to every peer.
  ENetEvent event;
  // The last step's acknowledgement must leave before the packets that follow it.
  if (enet_host_service(host_, &event, 0) > 0 && event.type == ENET_EVENT_TYPE_CONNECT) enet_host_flush(host_);
  return service_cost + (host_->totalReceivedPackets - read_before);
}

bool EnetTransport::is_readable() const {
  enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE;
  return enet_socket_wait(host_->socket, &condition, 0) == 0 && (condition & ENET_SOCKET_WAIT_RECEIVE) != 0;
}

void EnetTransport::send(Remote to, Bytes datagram) {
  if (!is_connected(to) || datagram.size() > payload_size()) return;
  std::array<std::uint8_t, mtu> buffer;
  send_to(slot(to).address, write_enet_datagram(slot(to), {type_of(datagram), datagram.subspan(1)}, buffer));
}

// An error drops the datagram. A peer that cannot be sent to hears nothing, and times out.
void EnetTransport::send_to(const ENetAddress& address, Bytes bytes) const {
  ENetBuffer buffer;  // Its members come in another order on Windows.
  buffer.data = const_cast<std::uint8_t*>(bytes.data());
  buffer.dataLength = bytes.size();
  enet_socket_send(host_->socket, &address, &buffer, 1);
}

void EnetTransport::forget(Remote remote) {
  enet_peer_reset(&slot(remote));
  std::size_t& count = host_->peerCount;
  while (count > 1 && slot(count - 1).state == ENET_PEER_STATE_DISCONNECTED) --count;
}

}  // namespace tandem::transport
