#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "transport/conditions.hpp"
#include "transport/connection/connection.hpp"
#include "transport/memory/hub.hpp"
#include "transport/open.hpp"
#include "transport/poll_clock.hpp"
#include "transport/reasons.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

constexpr Time initiation_interval = 200ms;
constexpr Time first_patience = 4s;
// This bounds what a bad server can cost one poll, since reading a response takes a key exchange.
constexpr int responses_per_poll = 8;

// One direction of ClientOptions::simulate.
struct SimulatedPath {
  void carry(Bytes datagram, Time now) {
    simulator.carry([&](Time delay) { line.hold(now + delay, {}, datagram); });
  }

  LinkSimulator simulator;
  DelayLine<std::monostate> line;
};

// One run through the handshake.
struct Attempt {
  noise::KeyPair ephemeral = noise::KeyPair::generate();
  std::optional<Time> began;  // When the transport became ready.
  Time next_initiation{0};
};

class ClientConnection final : public Connections, Transport::Receiver {
 public:
  ClientConnection(std::string_view address, const ConnectSettings& settings)
      : address_(address), settings_(settings), hub_(Hub::of(settings.network)) {
    if (hub_ && !settings.dialer) link_ = settings.link.value_or(hub_->links());
  }

  Status dial() {
    transport_.reset();
    attempt_.reset();
    auto made = settings_.dialer ? settings_.dialer(address_)
                : link_          ? dial_in_memory(hub_, address_, *link_)
                                 : dial_udp(address_);
    if (!made) return made.error();
    const auto size = packet_size_of(made->get());
    if (!size) return size.error();
    transport_ = *std::move(made);
    packet_size_ = *size;
    attempt_.emplace();
    if (settings_.simulate) simulate(*settings_.simulate);
    if (transport_->is_in_process()) {
      make_connection(std::nullopt);
      initiate();
    }
    return {};
  }

  void poll(Listener& listener) override {
    listener_ = &listener;
    const Time stall = clock_.advance(now());
    // The server's deadlines ran on meanwhile, so a response that has waited may be for a handshake that it gave up.
    if (attempt_ && attempt_->began) *attempt_->began -= stall;
    if (stall > 0s && has_waited(first_patience)) start_over();
    if (!transport_) return;

    responses_left_ = responses_per_poll;
    transport_->receive(*this);
    inbound_.line.release(now(), [&](std::monostate, Bytes datagram) { take(datagram); });
    if (attempt_) {
      pursue();
    } else if (connection_) {
      connection_->maintain(listener, clock_.now());
      notice_cut();
    }
    flush();
  }

  std::size_t packet_size(Peer /*peer*/) const override { return packet_size_; }

  void send(Peer /*peer*/, Bytes bytes) override {
    if (connection_ && bytes.size() <= packet_size_) connection_->send(bytes, clock_.now());
  }

  void flush() override {
    if (!transport_) return;
    outbound_.line.release(now(), [&](std::monostate, Bytes datagram) { transport_->send(0, datagram); });
    transport_->flush();
  }

  void close(Peer /*peer*/, const Reason& reason) override {
    attempt_.reset();
    if (connection_) connection_->close(reason, clock_.now());
  }

  bool closing() const override {
    if (!connection_ || connection_->is_new() || connection_->is_open()) return false;
    return !outbound_.line.empty() || (connection_->is_closing() && !transport_->is_in_process());
  }

  bool is_lossless(Peer /*peer*/) const override {
    return transport_ && transport_->is_in_process() && !hub_ && !settings_.simulate;
  }
  Time now() const override { return time_on(hub_); }
  ServerPublicKey server_key() const override { return server_key_; }
  std::optional<std::size_t> link() const override { return link_; }

  void simulate(const LinkConditions& conditions) override {
    settings_.simulate = conditions;
    if (link_) return hub_->link(*link_).set(conditions);
    inbound_.simulator.set(conditions);
    outbound_.simulator.set(conditions);
  }

 private:
  bool is_simulating() const { return settings_.simulate && !link_; }

  void transmit(Bytes datagram) {
    // Nobody may poll again after a close_seen, and without it the server would wait out its deadline.
    if (is_simulating() && type_of(datagram) != DatagramType::close_seen) return outbound_.carry(datagram, now());
    transport_->send(0, datagram);
  }

  void on_datagram(Remote /*from*/, Bytes datagram) override {
    if (!datagram.empty()) is_simulating() ? inbound_.carry(datagram, now()) : take(datagram);
  }

  void take(Bytes datagram) {
    if (type_of(datagram) == DatagramType::handshake) return take_response(datagram.subspan(1));
    Connection::Buffer buffer;
    const auto contents = connection_ && !attempt_ ? connection_->unwrap(datagram, buffer, clock_.now()) : std::nullopt;
    if (contents) connection_->handle(type_of(datagram), *contents, *listener_, clock_.now());
  }

  void make_connection(const std::optional<noise::Keys>& keys) {
    connection_.emplace([this](Bytes datagram) { transmit(datagram); }, 0, keys, settings_.timeout, clock_.now());
  }

  Initiation initiation() const {
    return make_initiation(attempt_->ephemeral.public_key().bytes, transport_->dial_id(0));
  }

  void initiate() {
    attempt_->next_initiation = clock_.now() + initiation_interval;
    if (transport_->is_in_process()) return transmit(make_datagram(DatagramType::handshake, {}));
    if (!attempt_->began) attempt_->began = clock_.now();
    transmit(make_datagram(DatagramType::handshake, initiation()));
  }

  bool has_waited(Time patience) const {
    return attempt_ && attempt_->began && clock_.now() - *attempt_->began >= patience;
  }

  void pursue() {
    if (clock_.now() >= settings_.connect_timeout) return give_up(unreachable(address_, settings_.connect_timeout));
    if (has_waited(patience_)) {
      // The server has dropped the handshake, or the transport's own was damaged on the way.
      patience_ *= 2;
      return start_over();
    }
    const Result<bool> ready = transport_->is_ready();
    if (!ready) return give_up({ReasonCode::unreachable, ready.error().message});
    if (*ready && clock_.now() >= attempt_->next_initiation) initiate();
  }

  // A transport that knows that it was cut, as TCP may, saves waiting for the timeout before a resume.
  void notice_cut() {
    if (!connection_ || !connection_->is_open() || !inbound_.line.empty()) return;
    if (const Result<bool> ready = transport_->is_ready(); !ready)
      connection_->abandon({ReasonCode::timed_out, ready.error().message}, *listener_, clock_.now());
  }

  void start_over() {
    if (const Status dialled = dial(); !dialled) give_up({ReasonCode::unreachable, dialled.error().message});
  }

  void give_up(const Reason& reason) {
    attempt_.reset();
    connection_.reset();
    transport_.reset();
    listener_->on_closed(0, reason);
  }

  void take_response(Bytes response) {
    if (!attempt_ || responses_left_-- <= 0) return;
    noise::Message refusal;
    if (transport_->is_in_process()) {
      if (response.size() < sizeof(KeyBytes)) return;
      std::ranges::copy(response.first<sizeof(KeyBytes)>(), server_key_.bytes.begin());
      refusal.assign(response.begin() + sizeof(KeyBytes), response.end());
      make_connection(std::nullopt);
    } else {
      auto outcome = noise::finish(as_bytes(prologue), initiation(), attempt_->ephemeral, response);
      if (!outcome) return;
      server_key_ = outcome->server_key;
      refusal = std::move(outcome->payload);
      make_connection(outcome->keys);
    }
    attempt_.reset();
    if (settings_.server_key && *settings_.server_key != server_key_) {
      connection_->abandon(wrong_server_key(server_key_, *settings_.server_key), *listener_, clock_.now());
    } else if (!refusal.empty()) {
      connection_->abandon(decode_reason(refusal), *listener_, clock_.now());
    } else {
      connection_->open(*listener_, clock_.now());
    }
  }

  std::string address_;
  ConnectSettings settings_;
  std::shared_ptr<Hub> hub_;
  std::optional<std::size_t> link_;  // Set if the transport is the MemoryNetwork's, which simulates links itself.
  std::unique_ptr<Transport> transport_;
  std::size_t packet_size_ = 0;

  std::optional<Attempt> attempt_;
  Time patience_ = first_patience;
  std::optional<Connection> connection_;  // With no cipher it exists during the attempt too, so that it can close.
  ServerPublicKey server_key_;
  SimulatedPath outbound_{LinkSimulator(0)};
  SimulatedPath inbound_{LinkSimulator(1)};
  PollClock clock_{std::min(settings_.timeout, settings_.connect_timeout)};

  // Of the poll that is under way.
  Listener* listener_ = nullptr;
  int responses_left_ = 0;
};

bool is_chance(double number) { return number >= 0 && number <= 1; }

}  // namespace

Result<std::unique_ptr<Connections>> connect(std::string_view address, const ConnectSettings& settings) {
  const LinkConditions link = settings.simulate.value_or(LinkConditions{});
  const Status valid = require({
      {settings.timeout > Time{0}, "timeout must be above zero"},
      {settings.connect_timeout > Time{0}, "connect_timeout must be above zero"},
      {link.latency >= Time{0} && link.jitter >= Time{0}, "latency and jitter cannot be negative"},
      {is_chance(link.loss) && is_chance(link.duplicate), "loss and duplicate must be from 0 to 1; 10% is 0.1"},
  });
  if (!valid) return valid.error();
  auto client = std::make_unique<ClientConnection>(address, settings);
  if (const Status dialled = client->dial(); !dialled) return dialled.error();
  return {std::move(client)};
}

}  // namespace tandem::transport
