#include <algorithm>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "transport/lookup_threads.hpp"
#include "transport/open.hpp"
#include "transport/udp/dial.hpp"
#include "transport/udp/enet_host.hpp"

namespace tandem {
namespace transport {
namespace {

using namespace std::chrono_literals;

constexpr Time connect_interval = 200ms;
// This bounds what a bad server can cost one poll.
constexpr std::size_t most_received_per_poll = 4096;

class UdpClient final : public Transport, EnetHost::Owner {
 public:
  Status look_up(const Address& address) {
    name_ = address.host;
    if (address.is_numeric()) return open(resolve(address));
    auto lookup = lookup_threads_->start([address] { return resolve(address); });
    if (!lookup) return Error{ErrorCode::io, "cannot start looking up " + name_ + ": " + lookup.error().message};
    lookup_ = *std::move(lookup);
    return {};
  }

  Status open(std::vector<SocketAddress> addresses) {
    if (addresses.empty()) return Error{ErrorCode::not_found, name_ + " has no address"};
    const bool is_ipv4 = std::ranges::all_of(addresses, [](const SocketAddress& each) { return each.ip.is_ipv4(); });
    Status opened = socket_.bind({is_ipv4 ? IpAddress::any_ipv4() : IpAddress()});
    if (opened) opened = enet_.emplace(static_cast<EnetHost::Owner&>(*this)).open(1);
    if (opened) addresses_ = std::move(addresses);
    if (opened || opened.error().code != ErrorCode::io) return opened;
    return Error{ErrorCode::io, "cannot open a socket: " + opened.error().message +
                                    "; each client needs one, and two while it connects, so many clients may need a "
                                    "higher ulimit -n"};
  }

  std::size_t payload_size() const override { return udp_payload_size; }
  std::uint32_t dial_id(Remote /*server*/) const override { return connect_id_; }

  Result<bool> is_ready() const override {
    if (!status_) return status_.error();
    return is_connected_;
  }

  void receive(Receiver& receiver) override {
    if (lookup_.valid() && lookup_.wait_for(0s) == std::future_status::ready) status_ = open(lookup_.get());
    if (addresses_.empty()) return;
    DatagramBuffer buffer;
    for (std::size_t count = 0; count < most_received_per_poll; ++count) {
      const auto arrival = socket_.receive(buffer);
      if (!arrival) break;
      if (std::ranges::find(addresses_, arrival->path.remote) != addresses_.end())
        take(Bytes(buffer).first(arrival->size), arrival->path, receiver);
    }
    if (enet_) shake_hands();
  }

  void send(Remote /*server*/, Bytes datagram) override {
    if (!is_connected_ || datagram.size() > udp_payload_size) return;
    if (type_of(datagram) != DatagramType::handshake)
      enet_.reset();  // The server has answered, so ENet's part is done.
    DatagramBuffer buffer;
    socket_.send({addresses_[0]}, writer_.write(datagram, buffer, echo_));
  }

 private:
  void take(Bytes bytes, const Path& from, Receiver& receiver) {
    if (const auto challenge = Challenge::take_from(bytes)) return take_challenge(*challenge, from);
    const auto datagram = EnetDatagram::parse(bytes);
    if (!datagram || datagram->slot != 0) return;
    if (enet_ && allows_step(*datagram, from)) enet_->pass(bytes.first(datagram->step_end), from);
    if (!is_connected_) return;
    echo_.reset();
    datagram->for_each_packet([&](Bytes packet) { receiver.on_datagram(0, packet); });
  }

  void take_challenge(const Challenge& challenge, const Path& from) {
    if (challenge.connect_id != connect_id_) return;
    if (is_connected_) {
      echo_ = challenge;
      return;
    }
    addresses_ = {from.remote};
    if (std::exchange(cookie_, challenge.cookie) != challenge.cookie) next_connect_ = {};
  }

  void shake_hands() {
    enet_->poll();
    if (is_connected_) return;
    if (enet_->peer(0).state == ENET_PEER_STATE_CONNECTED) {
      is_connected_ = true;
      writer_.address_to(enet_->peer(0));
    } else if (const Time now = steady_now(); now >= next_connect_) {
      next_connect_ = now + connect_interval;
      ++connects_;
      connect_id_ = enet_->connect(cookie_);
      enet_->poll();
    }
  }

  // A VERIFY_CONNECT comes again when its acknowledgement was lost.
  bool allows_step(const EnetDatagram& datagram, const Path& /*from*/) override {
    return datagram.step_number() == ENET_PROTOCOL_COMMAND_VERIFY_CONNECT &&
           datagram.step.verifyConnect.connectID == connect_id_;
  }

  // The best address has a head start. Asking the rest costs their servers no state.
  void send_step(const EnetDatagram& /*datagram*/, Bytes bytes) override {
    for (const SocketAddress& address : std::span(addresses_).first(connects_ == 1 ? 1 : addresses_.size()))
      socket_.send({address}, bytes);
  }

  std::shared_ptr<LookupThreads> lookup_threads_ = LookupThreads::shared();
  std::string name_;
  std::future<std::vector<SocketAddress>> lookup_;
  Status status_;
  std::vector<SocketAddress> addresses_;  // Once one has answered, only that.
  UdpSocket socket_;

  std::optional<EnetHost> enet_;
  std::size_t connects_ = 0;
  Time next_connect_{0};
  std::uint32_t connect_id_ = 0;
  std::uint32_t cookie_ = 0;

  bool is_connected_ = false;
  EnetWriter writer_;
  std::optional<Challenge> echo_;  // The server sees a new address. This goes with each packet until it is heard there.
};

}  // namespace

Result<std::unique_ptr<Transport>> dial_first_to_answer(std::vector<SocketAddress> addresses) {
  auto client = std::make_unique<UdpClient>();
  if (const Status opened = client->open(std::move(addresses)); !opened) return opened.error();
  return {std::move(client)};
}

}  // namespace transport

Result<std::unique_ptr<Transport>> dial_udp(std::string_view address) {
  const auto server = transport::parse_server_address(address);
  if (!server) return server.error();
  auto client = std::make_unique<transport::UdpClient>();
  if (const Status begun = client->look_up(*server); !begun) return begun.error();
  return {std::move(client)};
}

}  // namespace tandem
