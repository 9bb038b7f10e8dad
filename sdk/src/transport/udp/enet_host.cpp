#include "transport/udp/enet_host.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <string>
#include <system_error>

namespace tandem::transport {
namespace {

// ENet doubles the pause before each repeat of a VERIFY_CONNECT. Its own 500 ms would leave a lossy link too few.
constexpr enet_uint32 first_repeat_ms = 60;
// A service call scans the slots, so with nothing to read it is made only as often as those repeats need.
constexpr Time service_interval = std::chrono::milliseconds(50);
// These and their answers fit in any system's socket buffer.
constexpr std::size_t most_unpolled_steps = 64;

// Precedes a step that is passed in. ENet itself sends nothing that starts so.
struct Envelope {
  std::uint32_t mark = 0xffffffff;
  Path from;
};

// ENet's pings and timeouts run on the wall clock and trust acknowledgements that anyone could forge.
void disable_timers(ENetPeer& peer) {
  constexpr enet_uint32 never = std::numeric_limits<enet_uint32>::max();
  enet_peer_ping_interval(&peer, never);
  enet_peer_timeout(&peer, 0, never, never);
}

std::string version_text(ENetVersion version) {
  return std::to_string(ENET_VERSION_GET_MAJOR(version)) + '.' + std::to_string(ENET_VERSION_GET_MINOR(version)) + '.' +
         std::to_string(ENET_VERSION_GET_PATCH(version));
}

Error foreign_enet() {
  return {ErrorCode::invalid_state, "the ENet " + version_text(enet_linked_version()) +
                                        " in this process is not laid out as the " + version_text(ENET_VERSION) +
                                        " that Tandem was built with; build Tandem against the game's ENet"};
}

}  // namespace

bool has_known_layout(const ENetHost& host, std::size_t slots) {
  if (host.peerCount != slots || host.channelLimit != datagram_types ||
      host.duplicatePeers != ENET_PROTOCOL_MAXIMUM_PEER_ID ||
      host.maximumPacketSize != ENET_HOST_DEFAULT_MAXIMUM_PACKET_SIZE) {
    return false;
  }
  const ENetPeer& second = host.peers[1];
  return second.host == &host && second.incomingPeerID == 1 && second.mtu == host.mtu &&
         second.roundTripTime == ENET_PEER_DEFAULT_ROUND_TRIP_TIME;
}

EnetHost::~EnetHost() {
  if (!host_) return;
  if (slots_ != 0) host_->peerCount = slots_;
  enet_host_destroy(host_);
}

Status EnetHost::open(std::size_t slots) {
  if (enet_linked_version() >> 8 != ENET_VERSION >> 8) return foreign_enet();
  slots = std::max<std::size_t>(slots, 2);
  const ENetAddress loopback{ENET_HOST_TO_NET_32(INADDR_LOOPBACK), ENET_PORT_ANY};
  errno = 0;
  host_ = enet_host_create(&loopback, slots, datagram_types, 0, 0);
  if (!host_) {
    return Error{ErrorCode::io, "cannot open ENet's socket on 127.0.0.1: " +
                                    (errno ? std::generic_category().message(errno) : "the system refused")};
  }
  if (!has_known_layout(*host_, slots)) return foreign_enet();
  slots_ = slots;
  keep_from_child_processes(host_->socket);
  // ENet scans `peerCount` slots on every call and hands out the lowest free one, so the count can follow the need.
  host_->peerCount = 1;
  host_->mtu = mtu;
  host_->intercept = intercept;
  host_->peers[0].data = this;  // The callback has no argument for it, and a reset leaves this alone.
  start_sodium();
  seed_ = randombytes_random();
  return {};
}

void EnetHost::pass(Bytes step, const Path& from) {
  Envelope envelope{.from = from};
  std::array<ENetBuffer, 2> parts;  // Their members come in another order on Windows.
  parts[0].data = &envelope;
  parts[0].dataLength = sizeof envelope;
  parts[1].data = const_cast<std::uint8_t*>(step.data());
  parts[1].dataLength = step.size();
  enet_socket_send(host_->socket, &host_->address, parts.data(), parts.size());
  if (++unpolled_steps_ == most_unpolled_steps) poll();
}

// A service call stops early at an event or an error, and what it sends is there to be read only afterwards.
void EnetHost::poll() {
  unpolled_steps_ = 0;
  const Time now = steady_now();
  bool is_due = now >= next_service_;
  for (std::size_t calls = 0; calls < 2 * most_unpolled_steps && (is_due || is_readable()); ++calls) {
    next_service_ = now + service_interval;
    host_->recalculateBandwidthLimits = 0;  // Or each join sends a reliable command to every peer.
    ENetEvent event;
    is_due = enet_host_service(host_, &event, 0) > 0;
  }
}

bool EnetHost::is_readable() const {
  enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE;
  return enet_socket_wait(host_->socket, &condition, 0) == 0 && (condition & ENET_SOCKET_WAIT_RECEIVE) != 0;
}

int ENET_CALLBACK EnetHost::intercept(ENetHost* host, ENetEvent* /*event*/) noexcept {
  return static_cast<EnetHost*>(host->peers[0].data)->screen() ? 0 : 1;
}

// True if ENet is to see the datagram just read, less its envelope.
bool EnetHost::screen() {
  const ENetAddress sender = host_->receivedAddress;
  if (sender.host != host_->address.host || sender.port != host_->address.port) return false;
  const Bytes bytes(host_->receivedData, host_->receivedDataLength);
  if (const auto own = EnetDatagram::parse(bytes)) {
    owner_.send_step(*own, bytes);
    return false;
  }

  Envelope envelope;
  if (bytes.size() < sizeof envelope || std::memcmp(bytes.data(), &envelope.mark, sizeof envelope.mark) != 0)
    return false;
  std::memcpy(static_cast<void*>(&envelope), bytes.data(), sizeof envelope);
  host_->receivedData += sizeof envelope;
  host_->receivedDataLength -= sizeof envelope;
  const auto passed = EnetDatagram::parse(bytes.subspan(sizeof envelope));
  return passed && owner_.allows_step(*passed, envelope.from);
}

std::uint32_t EnetHost::connect(std::uint32_t cookie) {
  release(0);                 // This also gives the slot the host's MTU.
  host_->randomSeed = seed_;  // The connect ID comes from it.
  if (ENetPeer* server = enet_host_connect(host_, &host_->address, datagram_types, ENET_NET_TO_HOST_32(cookie)))
    disable_timers(*server);
  enet_host_flush(host_);
  return peer(0).connectID;
}

std::optional<Remote> EnetHost::prepare_slot(std::uint32_t connect_id) {
  const std::span peers(host_->peers, slots_);
  const auto free = std::ranges::find(peers, ENET_PEER_STATE_DISCONNECTED, &ENetPeer::state);
  if (free == peers.end()) return std::nullopt;
  // All have one address, so ENet would take another client's equal ID for a repeat. It has no other use for the ID.
  for (ENetPeer& other : peers.first(host_->peerCount)) {
    if (other.connectID == connect_id) other.connectID = ~connect_id;
  }
  disable_timers(*free);
  free->roundTripTime = first_repeat_ms;
  const auto slot = static_cast<std::size_t>(free - peers.begin());
  host_->peerCount = std::max(host_->peerCount, slot + 1);
  return slot;
}

void EnetHost::release(Remote slot) {
  enet_peer_reset(&host_->peers[slot]);
  std::size_t& count = host_->peerCount;
  while (count > 1 && peer(count - 1).state == ENET_PEER_STATE_DISCONNECTED) --count;
}

}  // namespace tandem::transport
