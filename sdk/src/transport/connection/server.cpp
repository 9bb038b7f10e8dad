#include "transport/connection/server.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "transport/connection/connection.hpp"
#include "transport/connection/handshake_queue.hpp"
#include "transport/memory/hub.hpp"
#include "transport/poll_clock.hpp"
#include "transport/reasons.hpp"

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
  ServerConnections(std::unique_ptr<Transport> transport, std::size_t packet_size, const ListenSettings& settings)
      : transport_(std::move(transport)),
        packet_size_(packet_size),
        timeout_(settings.timeout),
        limits_(settings.limits),
        key_(*settings.key),
        hub_(Hub::of(settings.network)) {}

  void poll(Listener& listener) override {
    listener_ = &listener;
    clock_.advance(polled_at_ = now());
    transport_->receive(*this);
    answer_initiations();
    if (clock_.now() >= next_sweep_) sweep();
    flush();
    for (const Peer peer : std::exchange(over_, {})) {
      if (slots_[peer].connection && slots_[peer].connection->is_over()) release(peer);
    }
  }

  std::size_t packet_size(Peer /*peer*/) const override { return packet_size_; }

  void send(Peer peer, Bytes bytes) override {
    if (is_admitted(peer) && bytes.size() <= packet_size_) slots_[peer].connection->send(bytes, clock_.now());
  }

  void flush() override { transport_->flush(); }

  void close(Peer peer, const Reason& reason) override {
    if (!is_admitted(peer)) return;
    slots_[peer].connection->close(reason, clock_.now());
    settle(peer);
  }

  // A client in this process may be unable to answer while the server waits, and has lost nothing anyway.
  bool closing() const override {
    return !is_in_process_ && std::ranges::any_of(slots_, [](const Slot& slot) {
      return slot.connection && slot.connection->is_closing();
    });
  }

  bool is_lossless(Peer /*peer*/) const override { return is_in_process_ && !hub_; }
  Time now() const override { return time_on(hub_); }
  ServerPublicKey server_key() const override { return key_.public_key(); }

 private:
  // One connection, from its first sign to the end of its close.
  struct Slot {
    Remote remote = 0;
    std::uint64_t origin = 0;
    std::optional<Initiation> initiation;
    std::vector<std::uint8_t> response;      // The datagram, kept for when the initiation is repeated.
    std::unique_ptr<Connection> connection;  // From the response on.
    bool admitted = false;                   // It is open, and counts against the limits.
    RateLimit rate;
  };

  bool is_admitted(Peer peer) const { return peer < slots_.size() && slots_[peer].admitted; }

  bool reserve(std::uint64_t origin, const std::function<std::optional<Remote>()>& allocate) override {
    const bool has_room = is_in_process_ || handshakes_.entries().size() < limits_.half_open_connections;
    std::optional<Remote> remote = has_room ? allocate() : std::nullopt;
    if (const auto displaced = remote ? std::nullopt : handshakes_.displaced_by(origin, clock_.now())) {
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
    slots_[peer] = {*remote, origin};
    peers_[*remote].push_back(peer);
    handshakes_.add(peer, origin, clock_.now());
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

  // Only the newest datagram says where a client is: an older one may have been delayed on the path that it has left.
  void on_roaming(Remote from, Bytes datagram, std::uint64_t origin, const std::function<bool()>& move) override {
    Connection::Buffer buffer;
    for (const Peer peer : peers_of(from)) {
      Slot& slot = slots_[peer];
      if (!slot.connection || (origin != slot.origin && is_crowded(origin))) continue;
      const std::uint64_t newest = slot.connection->newest_heard();
      const auto contents = slot.connection->unwrap(datagram, buffer, clock_.now());
      if (!contents) continue;
      if (slot.admitted && slot.connection->newest_heard() > newest && move()) {
        admitted_from_.add(origin);
        admitted_from_.remove(std::exchange(slot.origin, origin));
      }
      return take_authentic(peer, type_of(datagram), *contents);
    }
  }

  bool is_crowded(std::uint64_t origin) const { return admitted_from_.of(origin) >= limits_.connections_per_address; }

  std::span<const Peer> peers_of(Remote remote) const {
    const auto found = peers_.find(remote);
    return found == peers_.end() ? std::span<const Peer>() : found->second;
  }

  // Anyone can send one, so it never disturbs the connections that its Remote has.
  void take_initiation(Remote from, Bytes bytes) {
    Initiation initiation{};
    if (!is_in_process_) {
      if (bytes.size() != initiation.size()) return;
      initiation = make_initiation(bytes.first<sizeof(KeyBytes)>(), transport_->dial_id(from));
      if (!std::ranges::equal(initiation, bytes)) return;
    }
    for (const Peer peer : peers_of(from)) {
      Slot& slot = slots_[peer];
      if (!slot.initiation) slot.initiation = initiation;  // Its place was reserved.
      if (slot.initiation != initiation) continue;
      if (!slot.response.empty()) transport_->send(from, slot.response);
      return;
    }
    if (peers_of(from).size() == most_connections_per_remote) return;
    if (!reserve(transport_->origin(from), [&] { return from; })) return;
    const Peer peer = peers_of(from).back();
    slots_[peer].initiation = initiation;
    if (is_in_process_) respond(peer);
  }

  void answer_initiations() {
    std::size_t budget = limits_.handshakes_per_poll;
    for (const HandshakeQueue::Entry& entry : handshakes_.entries()) {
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
    if (is_in_process_) {
      response.insert(response.begin(), key_.public_key().bytes.begin(), key_.public_key().bytes.end());
    } else {
      auto answer = noise::answer(as_bytes(prologue), *slot.initiation, key_, noise::KeyPair::generate(), response);
      if (!answer) return slot.initiation.reset();
      response = std::move(answer->response);
      keys = answer->keys;
    }
    const auto send = [&transport = *transport_, to = slot.remote](Bytes bytes) { transport.send(to, bytes); };
    slot.connection = std::make_unique<Connection>(send, peer, keys, timeout_, clock_.now());
    slot.response = make_datagram(DatagramType::handshake, response);
    send(slot.response);
    if (is_in_process_) admit(peer);
  }

  std::optional<Reason> refusal_for(const Slot& slot) const {
    const std::size_t most = transport_->max_connections();
    if (admitted_ >= most) return server_full(most);
    if (is_in_process_ || !is_crowded(slot.origin)) return {};
    return limit_exceeded("this address has reached the server's connections_per_address",
                          limits_.connections_per_address);
  }

  void take_authentic(Peer peer, DatagramType type, Bytes contents) {
    Slot& slot = slots_[peer];
    // The first sealed datagram shows that the initiation was no replay.
    if (slot.connection->is_new() && type != DatagramType::close) admit(peer);
    // Only authentic datagrams count, or a stranger could get a client dropped.
    if (slot.admitted && !is_in_process_ && !slot.rate.allows(limits_.datagrams_per_second, polled_at_)) {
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
    handshakes_.remove(peer);
    slot.admitted = true;
    ++admitted_;
    admitted_from_.add(slot.origin);
    if (!is_in_process_) slot.response = {};  // The client has shown that it has it.
    slot.connection->open(*listener_, clock_.now());
  }

  void sweep() {
    next_sweep_ = clock_.now() + Connection::keep_alive_interval(timeout_) / 4;
    while (const auto peer = handshakes_.overdue(clock_.now())) release(*peer);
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
      --admitted_;
      admitted_from_.remove(slot.origin);
    }
    if (slot.connection->is_over()) over_.push_back(peer);
  }

  void release(Peer peer) {
    const Slot slot = std::exchange(slots_[peer], {});
    free_.push_back(peer);
    handshakes_.remove(peer);
    std::vector<Peer>& peers = peers_[slot.remote];
    std::erase(peers, peer);
    if (!peers.empty()) return;
    peers_.erase(slot.remote);
    transport_->forget(slot.remote);
  }

  std::unique_ptr<Transport> transport_;
  std::size_t packet_size_;
  bool is_in_process_ = transport_->is_in_process();
  Time timeout_;
  ConnectionLimits limits_;
  ServerSecretKey key_;
  std::shared_ptr<Hub> hub_;

  std::vector<Slot> slots_;  // By peer.
  std::unordered_map<Remote, std::vector<Peer>> peers_;
  HandshakeQueue handshakes_;
  std::size_t admitted_ = 0;
  OriginCounts admitted_from_;
  std::vector<Peer> free_;
  std::vector<Peer> over_;
  PollClock clock_{timeout_};
  Time next_sweep_{0};

  // Of the poll that is under way.
  Time polled_at_{0};
  Listener* listener_ = nullptr;
};

}  // namespace

Result<std::unique_ptr<Connections>> serve(std::unique_ptr<Transport> transport, const ListenSettings& settings) {
  const auto size = packet_size_of(transport.get());
  if (!size) return size.error();
  return {std::make_unique<ServerConnections>(std::move(transport), *size, settings)};
}

}  // namespace tandem::transport
