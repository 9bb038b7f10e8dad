#include <future>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "transport/open.hpp"
#include "transport/udp/enet_transport.hpp"

namespace tandem {
namespace transport {
namespace {

using namespace std::chrono_literals;

constexpr Time connect_interval = 200ms;
// This bounds what a bad server can cost one poll.
constexpr std::size_t most_received_per_poll = 4096;

using Lookup = std::future<std::optional<ENetAddress>>;

// DNS can neither be polled nor cancelled, so a name gets a thread, which shares nothing but its answer.
Result<Lookup> look_up(const Address& address) {
  std::packaged_task<std::optional<ENetAddress>()> task([address] { return resolve(address.host, address.port); });
  Lookup answer = task.get_future();
  try {
    address.is_numeric() ? task() : std::thread(std::move(task)).detach();
  } catch (const std::system_error& error) {
    return Error{ErrorCode::io, "cannot start looking up " + address.host + ": " + error.what()};
  }
  return answer;
}

class UdpClient final : public EnetTransport {
 public:
  UdpClient(std::string name, Lookup lookup) : name_(std::move(name)), lookup_(std::move(lookup)) {}

  void receive(Receiver& receiver) override {
    read(receiver, most_received_per_poll);
    if (lookup_.valid() && lookup_.wait_for(0s) == std::future_status::ready) server_ = lookup_.get();
    if (server_ && !is_connected(0) && steady_now() >= next_connect_) send_connect(*server_);
  }

  void send(Remote to, Bytes datagram) override {
    has_keys_ |= type_of(datagram) != DatagramType::handshake;
    EnetTransport::send(to, datagram);
  }

  Result<bool> is_ready() const override {
    if (!lookup_.valid() && !server_) return Error{ErrorCode::not_found, name_ + " has no IPv4 address"};
    return is_connected(0);
  }

 private:
  // Starting afresh from one seed repeats one CONNECT, without ENet's ever longer pauses.
  void send_connect(const ENetAddress& server) {
    next_connect_ = steady_now() + connect_interval;
    forget(0);                  // This also gives the slot the host's MTU.
    host().randomSeed = seed_;  // The connect ID comes from it.
    ENetPeer* peer = enet_host_connect(&host(), &server, datagram_types, ENET_NET_TO_HOST_32(cookie_));
    if (peer) disable_timers(*peer);
    enet_host_flush(&host());
  }

  // A VERIFY_CONNECT comes again when its acknowledgement was lost. After the handshake none is needed.
  bool allows_step(const EnetDatagram& datagram, const ENetAddress& /*from*/) override {
    return datagram.step_number() == ENET_PROTOCOL_COMMAND_VERIFY_CONNECT &&
           datagram.step.verifyConnect.connectID == dial_id(0) && !has_keys_;
  }

  void on_challenge(const Challenge& challenge, const ENetAddress& from) override {
    if (!server_ || !same_address(from, *server_) || challenge.connect_id != dial_id(0)) return;
    if (std::exchange(cookie_, challenge.cookie) != challenge.cookie) next_connect_ = {};
  }

  std::string name_;
  Lookup lookup_;
  std::optional<ENetAddress> server_;
  std::uint32_t seed_ = randombytes_random();
  std::uint32_t cookie_ = 0;
  Time next_connect_{0};
  bool has_keys_ = false;
};

}  // namespace
}  // namespace transport

Result<std::unique_ptr<Transport>> dial_udp(std::string_view address) {
  const auto server = transport::parse_server_address(address);
  if (!server) return server.error();
  auto lookup = transport::look_up(*server);
  if (!lookup) return lookup.error();
  transport::start_sodium();
  auto client = std::make_unique<transport::UdpClient>(server->host, *std::move(lookup));
  if (const Status bound = client->bind({ENET_HOST_ANY, ENET_PORT_ANY}, 1); !bound) {
    return Error{ErrorCode::io, "cannot open a socket: " + bound.error().message +
                                    "; each client needs one, so many clients may need a higher ulimit -n"};
  }
  return {std::move(client)};
}

}  // namespace tandem
