#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "transport/poll_clock.hpp"
#include "transport/reasons.hpp"
#include "transport/udp/connection.hpp"
#include "transport/udp/endpoints.hpp"
#include "transport/udp/host.hpp"
#include "transport/udp/lobby.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

// These bound one poll during a flood. A CONNECT with a good cookie costs a scan of the slots.
constexpr std::size_t datagrams_per_poll = 32'768;
constexpr std::size_t connects_per_poll = 512;
// The connections that a system's default socket buffer can serve without loss.
constexpr std::size_t few_connections = 100;

// Counts by the second. A longer gap earns a larger allowance, so the backlog of a server's own pause offends nobody.
class RateLimit {
 public:
  bool allows(std::size_t per_second, Time now) {
    if (now - start_ >= 1s) {
      const double seconds = start_ == Time{0} ? 1 : std::chrono::duration<double>(now - start_).count();
      left_ = static_cast<double>(per_second) * std::min(seconds, 10.0);
      start_ = now;
    }
    return --left_ >= 0;
  }

 private:
  Time start_{0};
  double left_ = 0;
};

class UdpServer final : public Transport, Host::Owner {
 public:
  UdpServer(const ListenSettings& settings, const ServerSecretKey& key)
      : logger_(settings.logger),
        timeout_(settings.timeout),
        limits_(settings.limits),
        max_connections_(settings.max_connections != 0 ? settings.max_connections : max_udp_connections),
        key_(key),
        slots_(std::min(max_connections_ + std::min(limits_.half_open_connections, Host::max_slots), Host::max_slots)) {
  }

  Status bind(const ENetAddress& address) { return host_.bind(address, slots_.size()); }

  void poll(Listener& listener) override {
    real_now_ = now();
    clock_.advance(real_now_);
    now_ = clock_.now();
    connects_left_ = connects_per_poll;
    host_.receive(datagrams_per_poll, [&](Peer peer, Channel channel, Bytes message) {
      channel == Channel::handshake ? take_hello(peer, message) : take_message(peer, channel, message, listener);
    });
    answer_hellos();
    if (now_ >= next_sweep_) sweep(listener);
    host_.flush();
    for (const Peer peer : std::exchange(over_, {})) {
      if (slots_[peer].connection && slots_[peer].connection->is_over()) release(peer);
    }
  }

  void send(Peer peer, Bytes bytes) override {
    if (Connection* connection = admitted(peer)) connection->send(bytes, now_);
  }

  void flush() override { host_.flush(); }

  void close(Peer peer, const Reason& reason) override {
    if (Connection* connection = admitted(peer)) {
      connection->close(reason, now_);
      settle(peer);
    }
  }

  bool closing() const override {
    return std::ranges::any_of(std::span(slots_).first(host_.slots_in_use()),
                               [](const Slot& slot) { return slot.connection && slot.connection->is_closing(); });
  }

  Time now() const override { return steady_now(); }
  std::uint16_t port() const override { return host_.port(); }
  ServerPublicKey server_key() const override { return key_.public_key(); }

 private:
  struct Slot {
    std::unique_ptr<Connection> connection;  // From the welcome on.
    bool admitted = false;                   // It is open, and counts against the limits.
    RateLimit rate;
  };

  Connection* admitted(Peer peer) const {
    return peer < slots_.size() && slots_[peer].admitted ? slots_[peer].connection.get() : nullptr;
  }
  std::uint32_t ip_of(Peer peer) const { return host_.slot(peer).address.host; }

  bool allows_step(const Datagram& datagram, const ENetAddress& from) override {
    if (datagram.step_number() == ENET_PROTOCOL_COMMAND_CONNECT) return allows_connect(datagram.step.connect, from);
    return datagram.step_number() == ENET_PROTOCOL_COMMAND_ACKNOWLEDGE &&
           host_.slot(datagram.slot).state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT;
  }

  bool allows_connect(const ENetProtocolConnect& connect, const ENetAddress& from) {
    if (!cookies_.accepts(connect.data, from, connect.connectID, now_)) {
      host_.challenge({.connect_id = connect.connectID, .cookie = cookies_.issue(from, connect.connectID, now_)}, from);
      return false;
    }
    if (connects_left_ == 0) return false;
    --connects_left_;
    if (host_.knows(connect, from)) return false;

    auto peer = lobby_.guests().size() < limits_.half_open_connections ? host_.prepare_slot() : std::nullopt;
    if (!peer) {
      const auto displaced = lobby_.displaced_by(from.host, now_);
      if (!displaced) return false;
      release(*displaced);
      peer = host_.prepare_slot();
    }
    lobby_.add(*peer, from.host, now_);
    return true;
  }

  void take_hello(Peer peer, Bytes message) {
    Lobby::Guest* guest = message.size() == sizeof(Hello) ? lobby_.find(peer) : nullptr;
    if (!guest) return;
    if (!guest->hello) {
      const Hello hello = make_hello(message.first<sizeof(KeyBytes)>(), host_.slot(peer).connectID);
      if (std::ranges::equal(hello, message)) guest->hello = hello;
    } else if (!guest->welcome.empty() && std::ranges::equal(*guest->hello, message)) {
      host_.transmit(peer, Channel::handshake, guest->welcome);
    }
  }

  void answer_hellos() {
    std::size_t budget = limits_.handshakes_per_poll;
    for (Lobby::Guest& guest : lobby_.guests()) {
      if (!guest.hello || !guest.welcome.empty()) continue;
      if (budget-- == 0) return;

      const auto refusal = refusal_for(guest.peer);
      auto answer = noise::answer(bytes_of(prologue), *guest.hello, key_, noise::KeyPair::generate(),
                                  refusal ? encode_reason(*refusal) : noise::Message());
      if (!answer) {
        guest.hello.reset();
        continue;
      }
      guest.welcome = std::move(answer->welcome);
      slots_[guest.peer].connection = std::make_unique<Connection>(host_, guest.peer, answer->keys, timeout_, now_);
      host_.transmit(guest.peer, Channel::handshake, guest.welcome);
    }
  }

  std::optional<Reason> refusal_for(Peer peer) const {
    if (admitted_ >= max_connections_) return server_full(max_connections_);
    if (admitted_from_.of(ip_of(peer)) < limits_.connections_per_address) return std::nullopt;
    return Reason{ReasonCode::limit_exceeded, "this address has reached the server's connections_per_address of " +
                                                  std::to_string(limits_.connections_per_address)};
  }

  void take_message(Peer peer, Channel channel, Bytes message, Listener& listener) {
    Slot& slot = slots_[peer];
    if (!slot.connection) return;
    Connection& connection = *slot.connection;
    Connection::Buffer buffer;
    const auto contents = connection.unwrap(channel, message, buffer, now_);
    if (!contents) return;

    if (connection.is_new() && channel != Channel::close) admit(peer, listener);
    // Only authentic messages count, or a stranger could get a client dropped.
    if (connection.is_open() && !slot.rate.allows(limits_.datagrams_per_second, real_now_)) {
      const Reason reason{ReasonCode::limit_exceeded,
                          "the client sent more than the server's datagrams_per_second of " +
                              std::to_string(limits_.datagrams_per_second)};
      close(peer, reason);
      listener.on_closed(peer, reason);
    }
    connection.handle(channel, *contents, listener, now_);
    settle(peer);
  }

  // The first sealed message shows that the hello was no replay. Others may have filled the server since the welcome.
  void admit(Peer peer, Listener& listener) {
    Slot& slot = slots_[peer];
    if (const auto refusal = refusal_for(peer)) return slot.connection->close(*refusal, now_);
    lobby_.remove(peer);
    slot.admitted = true;
    admitted_from_.add(ip_of(peer));
    if (++admitted_ > few_connections && !std::exchange(buffer_checked_, true)) check_buffer();
    slot.connection->open(listener, now_);
  }

  void check_buffer() const {
    const int size = host_.receive_buffer_size();
    if (size >= Host::wanted_buffer_size) return;
    logger_.write(LogLevel::warning, "the socket's receive buffer is only " + std::to_string(size) +
                                         " bytes, so datagrams from this many clients may be lost; on Linux, raise "
                                         "net.core.rmem_max and net.core.wmem_max to " +
                                         std::to_string(Host::wanted_buffer_size));
  }

  void sweep(Listener& listener) {
    next_sweep_ = now_ + Connection::keep_alive_interval(timeout_) / 4;
    while (const auto peer = lobby_.overdue(now_)) release(*peer);
    for (Peer peer = 0; peer < host_.slots_in_use(); ++peer) {
      if (!slots_[peer].connection) continue;
      slots_[peer].connection->maintain(listener, now_);
      settle(peer);
    }
  }

  // Books a change in a connection's state. A slot is released only after its last message has been flushed.
  void settle(Peer peer) {
    Slot& slot = slots_[peer];
    if (slot.connection->is_open()) return;
    if (std::exchange(slot.admitted, false)) {
      --admitted_;
      admitted_from_.remove(ip_of(peer));
    }
    if (slot.connection->is_over()) over_.push_back(peer);
  }

  void release(Peer peer) {
    lobby_.remove(peer);
    slots_[peer] = {};
    host_.reset(peer);
  }

  Logger logger_;
  Time timeout_;
  ConnectionLimits limits_;
  std::size_t max_connections_;
  ServerSecretKey key_;

  Host host_{*this};
  Cookies cookies_;
  Lobby lobby_;
  std::vector<Slot> slots_;
  std::vector<Peer> over_;
  std::size_t admitted_ = 0;
  AddressCounts admitted_from_;

  PollClock clock_{timeout_};
  Time now_{0};  // On that clock.
  Time real_now_{0};
  Time next_sweep_{0};
  std::size_t connects_left_ = 0;
  bool buffer_checked_ = false;
};

}  // namespace

Result<std::unique_ptr<Transport>> listen_on_udp(const Address& address, const ListenSettings& settings,
                                                 const ServerSecretKey& key) {
  const std::string failure = "cannot listen on " + address.text() + ": ";
  if (settings.max_connections > max_udp_connections) {
    return Error{
        ErrorCode::limit_exceeded,
        failure + "one port serves at most " + std::to_string(max_udp_connections) +
            " clients (ENet has 4095 slots, and handshakes need the rest); lower the limit, or run more servers"};
  }
  const auto resolved = resolve(address.host, address.port);
  if (!resolved) return Error{ErrorCode::not_found, failure + "the name has no IPv4 address; 0.0.0.0 means every one"};

  auto server = std::make_unique<UdpServer>(settings, key);
  if (const Status bound = server->bind(*resolved); !bound) {
    return Error{ErrorCode::io, failure + bound.error().message +
                                    "; use an address of this machine, and a port that is free, or 0 for any"};
  }
  return {std::move(server)};
}

}  // namespace tandem::transport
