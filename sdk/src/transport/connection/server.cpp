#include <algorithm>
#include <deque>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "transport/connection/connection.hpp"
#include "transport/connection/handshake_queue.hpp"
#include "transport/memory/hub.hpp"
#include "transport/open.hpp"
#include "transport/poll_clock.hpp"
#include "transport/reasons.hpp"
#include "transport/udp/listen.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

// A client that dials again may keep its Remote. Its datagrams are then tried with the keys of each of its connections.
constexpr std::size_t most_connections_per_remote = 4;

// Counts by the second. A longer gap earns a larger allowance, so the backlog of a server's own pause offends nobody.
class RateLimit {
 public:
  bool allows(std::size_t per_second, Time now) {
    if (!start_ || now - *start_ >= 1s) {
      const double seconds = start_ ? std::chrono::duration<double>(now - *start_).count() : 1;
      left_ = static_cast<double>(per_second) * std::min(seconds, 10.0);
      start_ = now;
    }
    return --left_ >= 0;
  }

 private:
  std::optional<Time> start_;
  double left_ = 0;
};

class ServerConnections final : public Connections, Transport::Receiver {
 public:
  explicit ServerConnections(const ListenSettings& settings)
      : logger_(settings.logger),
        timeout_(settings.timeout),
        limits_(settings.limits),
        key_(settings.key ? *settings.key : ServerSecretKey::generate()),
        hub_(Hub::of(settings.network)) {}

  Status listen(Binding binding) override {
    if (auto* transport = std::get_if<std::unique_ptr<Transport>>(&binding)) return add(std::move(*transport));
    if (port_ != 0) return Error{ErrorCode::invalid_state, "the server is already listening; close() it first"};
    auto address = Address::parse(std::get<std::string_view>(binding));
    if (!address) return address.error();
    auto transport = hub_ ? listen_in_memory(hub_, *address) : listen_on_udp(*address, logger_);
    if (!transport) return transport.error();
    port_ = address->port;
    return add(*std::move(transport));
  }

  void poll(Listener& listener) override {
    listener_ = &listener;
    clock_.advance(polled_at_ = now());
    for (Source& source : sources_) {
      source_ = &source;
      source.transport->receive(*this);
      answer_initiations();
    }
    if (clock_.now() >= next_sweep_) sweep();
    flush();
    for (const Peer peer : std::exchange(over_, {})) {
      if (slots_[peer].connection && slots_[peer].connection->is_over()) release(peer);
    }
  }

  std::size_t packet_size(Peer peer) const override { return slots_[peer].source->packet_size; }

  void send(Peer peer, Bytes bytes) override {
    if (is_admitted(peer) && bytes.size() <= packet_size(peer)) slots_[peer].connection->send(bytes, clock_.now());
  }

  void flush() override {
    for (const Source& source : sources_) source.transport->flush();
  }

  void close(Peer peer, const Reason& reason) override {
    if (!is_admitted(peer)) return;
    slots_[peer].connection->close(reason, clock_.now());
    settle(peer);
  }

  // A client in this process may be unable to answer while the server waits, and has lost nothing anyway.
  bool closing() const override {
    return std::ranges::any_of(slots_, [](const Slot& slot) {
      return slot.connection && slot.connection->is_closing() && !slot.source->is_in_process;
    });
  }

  Time now() const override { return time_on(hub_); }
  std::uint16_t port() const override { return port_; }
  ServerPublicKey server_key() const override { return key_.public_key(); }

 private:
  // A transport, and what counts against its limits.
  struct Source {
    std::unique_ptr<Transport> transport;
    std::size_t packet_size;
    bool is_in_process = transport->is_in_process();
    std::unordered_map<Remote, std::vector<Peer>> peers;
    HandshakeQueue handshakes;
    std::size_t admitted = 0;
    OriginCounts admitted_from;
  };

  // One connection, from its first sign to the end of its close.
  struct Slot {
    Source* source = nullptr;
    Remote remote = 0;
    std::uint64_t origin = 0;
    std::optional<Initiation> initiation;
    std::vector<std::uint8_t> response;      // The datagram, kept for when the initiation is repeated.
    std::unique_ptr<Connection> connection;  // From the response on.
    bool admitted = false;                   // It is open, and counts against the limits.
    RateLimit rate;
  };

  Status add(std::unique_ptr<Transport> transport) {
    const auto size = packet_size_of(transport.get());
    if (!size) return size.error();
    sources_.push_back({std::move(transport), *size});
    return {};
  }

  bool is_admitted(Peer peer) const { return peer < slots_.size() && slots_[peer].admitted; }

  bool reserve(std::uint64_t origin, const std::function<std::optional<Remote>()>& allocate) override {
    HandshakeQueue& handshakes = source_->handshakes;
    const bool has_room = source_->is_in_process || handshakes.entries().size() < limits_.half_open_connections;
    std::optional<Remote> remote = has_room ? allocate() : std::nullopt;
    if (const auto displaced = remote ? std::nullopt : handshakes.displaced_by(origin, clock_.now())) {
      release(*displaced);
      remote = allocate();
    }
    if (!remote) return false;

    if (free_.empty()) {
      free_.push_back(static_cast<Peer>(slots_.size()));
      slots_.emplace_back();
    }
    const Peer peer = free_.back();
    free_.pop_back();
    slots_[peer] = {source_, *remote, origin};
    source_->peers[*remote].push_back(peer);
    handshakes.add(peer, origin, clock_.now());
    return true;
  }

  void on_datagram(Remote from, Bytes datagram) override {
    if (datagram.empty()) return;
    if (type_of(datagram) == DatagramType::handshake) return take_initiation(from, datagram.subspan(1));
    Connection::Buffer buffer;
    for (const Peer peer : peers_of(from)) {
      Connection* connection = slots_[peer].connection.get();
      if (const auto contents = connection ? connection->unwrap(datagram, buffer, clock_.now()) : std::nullopt) {
        return take_authentic(peer, type_of(datagram), *contents);
      }
    }
  }

  std::span<const Peer> peers_of(Remote remote) const {
    const auto found = source_->peers.find(remote);
    return found == source_->peers.end() ? std::span<const Peer>() : found->second;
  }

  // Anyone can send one, so it never disturbs the connections that its Remote has.
  void take_initiation(Remote from, Bytes bytes) {
    Transport& transport = *source_->transport;
    Initiation initiation{};
    if (!source_->is_in_process) {
      if (bytes.size() != initiation.size()) return;
      initiation = make_initiation(bytes.first<sizeof(KeyBytes)>(), transport.dial_id(from));
      if (!std::ranges::equal(initiation, bytes)) return;
    }
    for (const Peer peer : peers_of(from)) {
      Slot& slot = slots_[peer];
      if (!slot.initiation) slot.initiation = initiation;  // Its place was reserved.
      if (slot.initiation != initiation) continue;
      if (!slot.response.empty()) transport.send(from, slot.response);
      return;
    }
    if (peers_of(from).size() == most_connections_per_remote) return;
    if (!reserve(transport.origin(from), [&] { return from; })) return;
    const Peer peer = peers_of(from).back();
    slots_[peer].initiation = initiation;
    if (source_->is_in_process) respond(peer);
  }

  void answer_initiations() {
    std::size_t budget = limits_.handshakes_per_poll;
    for (const HandshakeQueue::Entry& entry : source_->handshakes.entries()) {
      if (!slots_[entry.peer].initiation || slots_[entry.peer].connection) continue;
      if (budget-- == 0) return;
      respond(entry.peer);
    }
  }

  void respond(Peer peer) {
    Slot& slot = slots_[peer];
    const auto refusal = refusal_for(slot);
    noise::Message response = refusal ? encode_reason(*refusal) : noise::Message();
    std::optional<noise::Keys> keys;
    if (source_->is_in_process) {
      response.insert(response.begin(), key_.public_key().bytes.begin(), key_.public_key().bytes.end());
    } else {
      auto answer = noise::answer(bytes_of(prologue), *slot.initiation, key_, noise::KeyPair::generate(), response);
      if (!answer) return slot.initiation.reset();
      response = std::move(answer->response);
      keys = answer->keys;
    }
    const auto send = [&transport = *source_->transport, to = slot.remote](Bytes bytes) { transport.send(to, bytes); };
    slot.connection = std::make_unique<Connection>(send, peer, keys, timeout_, clock_.now());
    slot.response = make_datagram(DatagramType::handshake, response);
    send(slot.response);
    if (source_->is_in_process) admit(peer);
  }

  std::optional<Reason> refusal_for(const Slot& slot) const {
    const std::size_t most = source_->transport->max_connections();
    if (source_->admitted >= most) return server_full(most);
    if (source_->is_in_process || source_->admitted_from.of(slot.origin) < limits_.connections_per_address) return {};
    return limit_exceeded("this address has reached the server's connections_per_address",
                          limits_.connections_per_address);
  }

  void take_authentic(Peer peer, DatagramType type, Bytes contents) {
    Slot& slot = slots_[peer];
    // The first sealed datagram shows that the initiation was no replay.
    if (slot.connection->is_new() && type != DatagramType::close) admit(peer);
    // Only authentic datagrams count, or a stranger could get a client dropped.
    if (slot.admitted && !source_->is_in_process && !slot.rate.allows(limits_.datagrams_per_second, polled_at_)) {
      const Reason reason =
          limit_exceeded("the client sent more than the server's datagrams_per_second", limits_.datagrams_per_second);
      close(peer, reason);
      listener_->on_closed(peer, reason);
    }
    slot.connection->handle(type, contents, *listener_, clock_.now());
    settle(peer);
  }

  // Others may have filled the server since the response.
  void admit(Peer peer) {
    Slot& slot = slots_[peer];
    if (const auto refusal = refusal_for(slot)) return slot.connection->close(*refusal, clock_.now());
    source_->handshakes.remove(peer);
    slot.admitted = true;
    ++source_->admitted;
    source_->admitted_from.add(slot.origin);
    if (!source_->is_in_process) slot.response = {};  // The client has shown that it has it.
    slot.connection->open(*listener_, clock_.now());
  }

  void sweep() {
    next_sweep_ = clock_.now() + Connection::keep_alive_interval(timeout_) / 4;
    for (const Source& source : sources_) {
      while (const auto peer = source.handshakes.overdue(clock_.now())) release(*peer);
    }
    for (Peer peer = 0; peer < slots_.size(); ++peer) {
      if (!slots_[peer].connection) continue;
      slots_[peer].connection->maintain(*listener_, clock_.now());
      if (is_admitted(peer)) next_sweep_ = std::min(next_sweep_, slots_[peer].connection->times_out_at());
      settle(peer);
    }
  }

  // Counts a change in a connection's state. A slot is released only after its last datagram has been flushed.
  void settle(Peer peer) {
    Slot& slot = slots_[peer];
    if (slot.connection->is_open()) return;
    if (std::exchange(slot.admitted, false)) {
      --slot.source->admitted;
      slot.source->admitted_from.remove(slot.origin);
    }
    if (slot.connection->is_over()) over_.push_back(peer);
  }

  void release(Peer peer) {
    const Slot slot = std::exchange(slots_[peer], {});
    free_.push_back(peer);
    slot.source->handshakes.remove(peer);
    std::vector<Peer>& peers = slot.source->peers[slot.remote];
    std::erase(peers, peer);
    if (!peers.empty()) return;
    slot.source->peers.erase(slot.remote);
    slot.source->transport->forget(slot.remote);
  }

  Logger logger_;
  Time timeout_;
  ConnectionLimits limits_;
  ServerSecretKey key_;
  std::shared_ptr<Hub> hub_;
  std::uint16_t port_ = 0;

  std::deque<Source> sources_;
  std::vector<Slot> slots_;  // By peer.
  std::vector<Peer> free_;
  std::vector<Peer> over_;
  PollClock clock_{timeout_};
  Time next_sweep_{0};

  // Of the poll that is under way.
  Time polled_at_{0};
  Listener* listener_ = nullptr;
  Source* source_ = nullptr;
};

}  // namespace

Result<std::unique_ptr<Connections>> listen(Binding binding, const ListenSettings& settings) {
  const ConnectionLimits& limits = settings.limits;
  const Status valid = require({
      {settings.timeout > Time{0}, "timeout must be above zero"},
      {limits.connections_per_address > 0, "connections_per_address must be above zero"},
      {limits.half_open_connections > 0, "half_open_connections must be above zero"},
      {limits.handshakes_per_poll > 0, "handshakes_per_poll must be above zero"},
      {limits.datagrams_per_second > 0, "datagrams_per_second must be above zero"},
  });
  if (!valid) return valid.error();
  auto server = std::make_unique<ServerConnections>(settings);
  if (const Status bound = server->listen(std::move(binding)); !bound) return bound.error();
  return {std::move(server)};
}

}  // namespace tandem::transport
