#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "transport/udp/cookies.hpp"
#include "transport/udp/enet_host.hpp"
#include "transport/udp/listen.hpp"

namespace tandem::transport {
namespace {

// Transport::max_connections() leaves 95 of these for handshakes, so that a full server can still say so.
constexpr std::size_t server_slots = ENET_PROTOCOL_MAXIMUM_PEER_ID;
// These bound one poll during a flood. A step of ENet's handshake costs a scan of the slots.
constexpr std::size_t datagrams_per_poll = 32'768;
constexpr std::size_t steps_per_poll = 1024;
// A client moves only when its old path has been silent for this long since it was heard on another. So someone who
// races copies of its datagrams from elsewhere cannot draw the server's away.
constexpr Time silence_before_moving = std::chrono::milliseconds(200);

// A client's Remote is the number of its slot in ENet.
class UdpServer final : public Transport, EnetHost::Owner {
 public:
  Status open(const SocketAddress& address) {
    if (const Status bound = socket_.bind(address); !bound) {
      return Error{ErrorCode::io,
                   bound.error().message + "; use an address of this machine, and a port that is free, or 0 for any"};
    }
    if (address.ip.is_unspecified()) socket_.track_local_addresses();
    return enet_.open(server_slots);
  }

  const UdpSocket& socket() const { return socket_; }

  std::size_t payload_size() const override { return udp_payload_size; }
  std::uint64_t origin(Remote client) const override { return slots_[client]->path.remote.ip.origin(); }
  std::uint32_t dial_id(Remote client) const override { return slots_[client]->connect_id; }
  bool allows_any_thread() const override { return true; }

  void receive(Receiver& receiver) override {
    receiver_ = &receiver;
    steps_left_ = steps_per_poll;
    DatagramBuffer buffer;
    for (std::size_t count = 0; count < datagrams_per_poll; ++count) {
      const auto arrival = socket_.receive(buffer);
      if (!arrival) break;
      take(Bytes(buffer).first(arrival->size), arrival->path);
    }
    enet_.poll();
  }

  void send(Remote to, Bytes datagram) override {
    DatagramBuffer buffer;
    if (Slot* slot = find(to); slot && datagram.size() <= udp_payload_size)
      socket_.send(slot->path, slot->writer.write(datagram, buffer));
  }

  void forget(Remote client) override {
    slots_[client].reset();
    enet_.release(client);
  }

 private:
  struct Slot {
    Path path;
    std::uint32_t connect_id = 0;
    EnetWriter writer;
    std::optional<Time> heard_elsewhere;  // When that began, if nothing has come by `path` since.
  };

  Slot* find(Remote client) { return client < slots_.size() && slots_[client] ? &*slots_[client] : nullptr; }

  void take(Bytes bytes, const Path& from) {
    const std::optional<Challenge> echo = Challenge::take_from(bytes);
    const auto datagram = EnetDatagram::parse(bytes);
    if (!datagram) return;
    const Bytes step = bytes.first(datagram->step_end);
    if (datagram->step_number() == ENET_PROTOCOL_COMMAND_CONNECT) {
      const ENetProtocolConnect& connect = datagram->step.connect;
      return is_proven(from, connect.connectID, connect.data) ? pass(step, from) : challenge(from, connect.connectID);
    }

    Slot* const slot = find(datagram->slot);
    if (!slot) return;
    if (slot->path != from) return take_roamer(*datagram, from, echo);
    slot->heard_elsewhere.reset();
    if (is_last_step(*datagram, from)) pass(step, from);
    datagram->for_each_packet([&](Bytes packet) {
      if (find(datagram->slot)) receiver_->on_datagram(datagram->slot, packet);
    });
  }

  // A client could name a victim as its sender, so it must also show that it hears at its new address.
  void take_roamer(const EnetDatagram& datagram, const Path& from, const std::optional<Challenge>& echo) {
    if (datagram.packet_count != 1) return;
    const auto move = [&] {
      Slot& slot = *slots_[datagram.slot];
      const Time now = steady_now();
      if (!slot.heard_elsewhere) slot.heard_elsewhere = now;
      if (!echo || !is_proven(from, slot.connect_id, echo->cookie)) {
        challenge(from, slot.connect_id);
        return false;
      }
      if (now - *slot.heard_elsewhere < silence_before_moving) return false;
      slot.path = from;
      slot.heard_elsewhere.reset();
      return true;
    };
    datagram.for_each_packet(
        [&](Bytes packet) { receiver_->on_roaming(datagram.slot, packet, from.remote.ip.origin(), std::ref(move)); });
  }

  bool is_proven(const Path& path, std::uint32_t connect_id, std::uint32_t cookie) const {
    return cookies_.accepts(cookie, path.remote, connect_id, steady_now());
  }

  void challenge(const Path& path, std::uint32_t connect_id) const {
    const std::uint32_t cookie = cookies_.issue(path.remote, connect_id, steady_now());
    socket_.send(path, Challenge{.connect_id = connect_id, .cookie = cookie}.bytes());
  }

  void pass(Bytes step, const Path& from) {
    if (steps_left_ == 0) return;
    --steps_left_;
    enet_.pass(step, from);
  }

  bool is_last_step(const EnetDatagram& datagram, const Path& from) {
    if (datagram.step_number() != ENET_PROTOCOL_COMMAND_ACKNOWLEDGE) return false;
    const Slot* const slot = find(datagram.slot);
    return slot && slot->path == from && enet_.peer(datagram.slot).state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT;
  }

  bool allows_step(const EnetDatagram& datagram, const Path& from) override {
    if (datagram.step_number() != ENET_PROTOCOL_COMMAND_CONNECT) return is_last_step(datagram, from);
    const std::uint32_t connect_id = datagram.step.connect.connectID;
    const bool has_slot = std::ranges::any_of(slots_, [&](const std::optional<Slot>& slot) {
      return slot && slot->connect_id == connect_id && slot->path == from;
    });
    return !has_slot && receiver_->reserve(from.remote.ip.origin(), [&] { return add_slot(from, connect_id); });
  }

  std::optional<Remote> add_slot(const Path& path, std::uint32_t connect_id) {
    const std::optional<Remote> client = enet_.prepare_slot(connect_id);
    if (!client) return std::nullopt;
    if (*client == slots_.size()) slots_.emplace_back();
    slots_[*client] = Slot{.path = path, .connect_id = connect_id};
    return client;
  }

  void send_step(const EnetDatagram& datagram, Bytes bytes) override {
    if (datagram.step_number() != ENET_PROTOCOL_COMMAND_VERIFY_CONNECT) return;
    const Remote client = ENET_NET_TO_HOST_16(datagram.step.verifyConnect.outgoingPeerID);
    Slot* const slot = find(client);
    if (!slot || slot->connect_id != datagram.step.verifyConnect.connectID) return;
    slot->writer.address_to(enet_.peer(client));
    socket_.send(slot->path, bytes);
  }

  UdpSocket socket_;
  EnetHost enet_{*this};
  Cookies cookies_;
  std::vector<std::optional<Slot>> slots_;

  // Of the receive() that is under way.
  Receiver* receiver_ = nullptr;
  std::size_t steps_left_ = 0;
};

}  // namespace

Result<std::unique_ptr<Transport>> listen_on_udp(Address& address, std::string& crowd_warning) {
  const std::string failure = "cannot listen on " + address.text() + ": ";
  const std::vector<SocketAddress> found = resolve(address);
  if (found.empty()) return Error{ErrorCode::not_found, failure + "the host has no address; [::] means every one"};
  // A server on "localhost" must take a client that dials 127.0.0.1.
  const auto ipv4 = std::ranges::find_if(found, [](const SocketAddress& each) { return each.ip.is_ipv4(); });

  auto server = std::make_unique<UdpServer>();
  if (const Status opened = server->open(ipv4 != found.end() ? *ipv4 : found[0]); !opened)
    return Error{opened.error().code, failure + opened.error().message};
  address.port = server->socket().port();
  if (const int size = server->socket().buffer_size(); size < UdpSocket::wanted_buffer_size) {
    crowd_warning = "the socket's receive buffer is only " + std::to_string(size) +
                    " bytes, so datagrams from this many clients may be lost; on Linux, raise net.core.rmem_max and "
                    "net.core.wmem_max to " +
                    std::to_string(UdpSocket::wanted_buffer_size);
  }
  return {std::move(server)};
}

}  // namespace tandem::transport
