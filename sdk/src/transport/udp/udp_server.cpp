#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "transport/udp/cookies.hpp"
#include "transport/udp/enet_transport.hpp"
#include "transport/udp/listen.hpp"

namespace tandem::transport {
namespace {

// Transport::max_connections() leaves 95 of these for handshakes, so that a full server can still say so.
constexpr std::size_t server_slots = ENET_PROTOCOL_MAXIMUM_PEER_ID;
// These bound one poll during a flood. A CONNECT with a good cookie costs a scan of the slots.
constexpr std::size_t datagrams_per_poll = 32'768;
constexpr std::size_t connects_per_poll = 512;
// ENet doubles the pause before each repeat of a VERIFY_CONNECT. Its own 500 ms would leave a lossy link too few.
constexpr enet_uint32 first_repeat_ms = 60;

class UdpServer final : public EnetTransport {
 public:
  std::uint16_t port() const { return host().address.port; }

  int buffer_size() const {
    int size = 0;
#ifdef _WIN32
    int length = sizeof size;
#else
    socklen_t length = sizeof size;
#endif
    getsockopt(host().socket, SOL_SOCKET, SO_RCVBUF, reinterpret_cast<char*>(&size), &length);
    return size;
  }

  bool allows_any_thread() const override { return true; }

  void receive(Receiver& receiver) override {
    receiver_ = &receiver;
    connects_left_ = connects_per_poll;
    read(receiver, datagrams_per_poll);
  }

 private:
  bool allows_step(const EnetDatagram& datagram, const ENetAddress& from) override {
    if (datagram.step_number() == ENET_PROTOCOL_COMMAND_CONNECT) return allows_connect(datagram.step.connect, from);
    return datagram.step_number() == ENET_PROTOCOL_COMMAND_ACKNOWLEDGE &&
           slot(datagram.slot).state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT;
  }

  bool allows_connect(const ENetProtocolConnect& connect, const ENetAddress& from) {
    if (const Time now = steady_now(); !cookies_.accepts(connect.data, from, connect.connectID, now)) {
      Challenge challenge{.connect_id = connect.connectID, .cookie = cookies_.issue(from, connect.connectID, now)};
      send_to(from, {reinterpret_cast<const std::uint8_t*>(&challenge), sizeof challenge});
      return false;
    }
    if (connects_left_ == 0) return false;
    --connects_left_;
    const bool has_slot = std::any_of(host().peers, host().peers + host().peerCount, [&](const ENetPeer& peer) {
      return peer.state != ENET_PEER_STATE_DISCONNECTED && peer.connectID == connect.connectID &&
             same_address(peer.address, from);
    });
    return !has_slot && receiver_->reserve(from.host, [this] { return prepare_slot(); });
  }

  // Readies the slot that ENet will give to the next CONNECT, if there is one.
  std::optional<Remote> prepare_slot() const {
    const std::span slots(host().peers, server_slots);
    const auto free = std::ranges::find(slots, ENET_PEER_STATE_DISCONNECTED, &ENetPeer::state);
    if (free == slots.end()) return std::nullopt;
    disable_timers(*free);
    free->roundTripTime = first_repeat_ms;
    const auto number = static_cast<std::size_t>(free - slots.begin());
    host().peerCount = std::max(host().peerCount, number + 1);
    return number;
  }

  Cookies cookies_;
  Receiver* receiver_ = nullptr;  // During receive().
  std::size_t connects_left_ = 0;
};

}  // namespace

Result<std::unique_ptr<Transport>> listen_on_udp(Address& address, std::string& crowd_warning) {
  const std::string failure = "cannot listen on " + address.text() + ": ";
  const auto resolved = resolve(address.host, address.port);
  if (!resolved) return Error{ErrorCode::not_found, failure + "the name has no IPv4 address; 0.0.0.0 means every one"};

  auto server = std::make_unique<UdpServer>();
  if (const Status bound = server->bind(*resolved, server_slots); !bound) {
    return Error{ErrorCode::io, failure + bound.error().message +
                                    "; use an address of this machine, and a port that is free, or 0 for any"};
  }
  address.port = server->port();
  if (const int size = server->buffer_size(); size < UdpServer::wanted_buffer_size) {
    crowd_warning = "the socket's receive buffer is only " + std::to_string(size) +
                    " bytes, so datagrams from this many clients may be lost; on Linux, raise net.core.rmem_max and "
                    "net.core.wmem_max to " +
                    std::to_string(UdpServer::wanted_buffer_size);
  }
  return {std::move(server)};
}

}  // namespace tandem::transport
