#include "transport/udp/host.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <system_error>

namespace tandem::transport {
namespace {

constexpr std::size_t max_queued_packets = 8192;
constexpr int max_failed_flushes = 16;
// A service call scans the slots, so even one that reads nothing costs as much as this many datagrams.
constexpr std::size_t service_cost = 16;
// ENet doubles the pause before each repeat of a VERIFY_CONNECT. Its own 500 ms would leave a lossy link too few.
constexpr enet_uint32 first_repeat_ms = 60;
constexpr enet_uint32 never = std::numeric_limits<enet_uint32>::max();

// ENet's pings and timeouts run on the wall clock and trust unauthenticated acknowledgements. Connection has its own.
void disarm(ENetPeer& peer) {
  enet_peer_ping_interval(&peer, never);
  enet_peer_timeout(&peer, 0, never, never);
}

}  // namespace

Host::~Host() {
  if (!host_) return;
  flush();
  host_->peerCount = slots_;
  enet_host_destroy(host_);
}

Status Host::bind(const ENetAddress& address, std::size_t slots) {
  errno = 0;
  host_ = enet_host_create(&address, slots, channel_count, 0, 0);
  if (!host_) return Error{ErrorCode::io, errno ? std::generic_category().message(errno) : "the system refused"};
  slots_ = slots;
  // ENet scans `peerCount` slots on every call and hands out the lowest free one, so the count can follow the need.
  host_->peerCount = 1;
  host_->mtu = mtu;
  host_->maximumPacketSize = max_message_size;
  host_->intercept = intercept;
  host_->peers[0].data = this;  // The callback has no argument for it, and a reset leaves this alone.
  enet_socket_set_option(host_->socket, ENET_SOCKOPT_RCVBUF, wanted_buffer_size);
  enet_socket_set_option(host_->socket, ENET_SOCKOPT_SNDBUF, wanted_buffer_size);
  return {};
}

int Host::receive_buffer_size() const {
  int size = 0;
#ifdef _WIN32
  int length = sizeof size;
#else
  socklen_t length = sizeof size;
#endif
  getsockopt(host_->socket, SOL_SOCKET, SO_RCVBUF, reinterpret_cast<char*>(&size), &length);
  return size;
}

int ENET_CALLBACK Host::intercept(ENetHost* host, ENetEvent* /*event*/) noexcept {
  return static_cast<Host*>(host->peers[0].data)->screen() ? 0 : 1;
}

// Takes the messages out of the datagram just read. True if ENet is to see what is left of it.
bool Host::screen() {
  const ENetAddress from = host_->receivedAddress;
  const Bytes bytes(host_->receivedData, host_->receivedDataLength);
  if (from.port == 0) return false;  // Nothing can be sent there.

  if (Challenge challenge; bytes.size() == sizeof challenge && std::ranges::equal(bytes.first(4), challenge.mark)) {
    std::memcpy(static_cast<void*>(&challenge), bytes.data(), sizeof challenge);
    owner_.on_challenge(challenge, from);
    return false;
  }

  const auto datagram = Datagram::parse(bytes);
  if (!datagram) return false;
  if (datagram->step_number() != ENET_PROTOCOL_COMMAND_CONNECT) {
    if (datagram->slot >= slots_in_use() || !same_address(slot(datagram->slot).address, from)) return false;
    for (const auto& [channel, message] : std::span(datagram->messages).first(datagram->message_count)) {
      inbox_.add(datagram->slot, channel, message);
    }
  }
  host_->receivedDataLength = datagram->step_end;
  return datagram->step_end != 0 && owner_.allows_step(*datagram, from);
}

// One call reads at most 256 datagrams, and stops early at an event, an empty datagram or an error. An error means only
// that one datagram was too long or could not be sent. So the result says nothing of what is left: is_readable() does.
std::size_t Host::service() {
  const enet_uint32 read_before = host_->totalReceivedPackets;
  host_->recalculateBandwidthLimits = 0;  // Or each join sends a reliable command to every peer.
  ENetEvent event;
  if (enet_host_service(host_, &event, 0) > 0 && event.type == ENET_EVENT_TYPE_CONNECT) {
    // Only acknowledgements move the throttle, and none reaches ENet from now on, so it stays open.
    event.peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
  }
  return service_cost + (host_->totalReceivedPackets - read_before);
}

bool Host::is_readable() const {
  enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE;
  return enet_socket_wait(host_->socket, &condition, 0) == 0 && (condition & ENET_SOCKET_WAIT_RECEIVE) != 0;
}

void Host::transmit(Peer peer, Channel channel, Bytes message) {
  if (queued_ >= max_queued_packets) flush();
  if (queued_ >= max_queued_packets) return;

  ENetPacket* packet = enet_packet_create(message.data(), message.size(), ENET_PACKET_FLAG_UNSEQUENCED);
  if (!packet) return;
  ++queued_;
  packet->userData = &queued_;
  packet->freeCallback = [](ENetPacket* sent) { --*static_cast<std::size_t*>(sent->userData); };
  if (enet_peer_send(&host_->peers[peer], static_cast<enet_uint8>(channel), packet) != 0) enet_packet_destroy(packet);
}

// A send error drops that datagram and silently ends ENet's pass, so go round again for the slots after it. A peer
// that cannot be sent to hears nothing, and times out.
void Host::flush() {
  for (int failed = 0; queued_ > 0 && failed < max_failed_flushes;) {
    const std::size_t before = queued_;
    enet_host_flush(host_);
    if (queued_ == before) ++failed;
  }
}

void Host::challenge(const Challenge& challenge, const ENetAddress& to) const {
  Challenge bytes = challenge;
  ENetBuffer buffer;  // Its members come in another order on Windows.
  buffer.data = &bytes;
  buffer.dataLength = sizeof bytes;
  enet_socket_send(host_->socket, &to, &buffer, 1);
}

bool Host::knows(const ENetProtocolConnect& connect, const ENetAddress& from) const {
  return std::any_of(host_->peers, host_->peers + host_->peerCount, [&](const ENetPeer& peer) {
    return peer.state != ENET_PEER_STATE_DISCONNECTED && peer.connectID == connect.connectID &&
           same_address(peer.address, from);
  });
}

std::optional<Peer> Host::prepare_slot() {
  const std::span slots(host_->peers, slots_);
  const auto free = std::ranges::find(slots, ENET_PEER_STATE_DISCONNECTED, &ENetPeer::state);
  if (free == slots.end()) return std::nullopt;
  disarm(*free);
  free->roundTripTime = first_repeat_ms;

  const auto peer = static_cast<Peer>(free - slots.begin());
  host_->peerCount = std::max<std::size_t>(host_->peerCount, peer + 1);
  return peer;
}

void Host::reset(Peer peer) {
  enet_peer_reset(&host_->peers[peer]);
  std::size_t& count = host_->peerCount;
  while (count > 1 && host_->peers[count - 1].state == ENET_PEER_STATE_DISCONNECTED) --count;
}

void Host::dial(const ENetAddress& server, std::uint32_t seed, std::uint32_t cookie) {
  reset(0);                  // This also gives the slot the host's MTU.
  host_->randomSeed = seed;  // The connect ID comes from it.
  if (ENetPeer* peer = enet_host_connect(host_, &server, channel_count, ENET_NET_TO_HOST_32(cookie))) disarm(*peer);
  enet_host_flush(host_);
}

}  // namespace tandem::transport
