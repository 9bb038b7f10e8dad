#include <future>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "transport/conditions.hpp"
#include "transport/poll_clock.hpp"
#include "transport/reasons.hpp"
#include "transport/udp/connection.hpp"
#include "transport/udp/endpoints.hpp"
#include "transport/udp/host.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

constexpr Time repeat_interval = 200ms;
constexpr Time first_patience = 4s;
// These bound what a bad server can cost one poll. Reading a welcome takes a key exchange.
constexpr std::size_t most_received_per_poll = 4096;
constexpr int welcomes_per_poll = 8;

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

// One direction of a simulated link.
struct Detour {
  void carry(Channel channel, Bytes message, Time now) {
    lane.carry([&](Time delay) { line.hold(now + delay, channel, message); });
  }

  Lane lane;
  DelayLine<Channel> line;
};

// One run through the handshake.
struct Attempt {
  noise::KeyPair ephemeral = noise::KeyPair::generate();
  std::uint32_t seed = randombytes_random();
  std::uint32_t cookie = 0;
  Time next_repeat{0};
  std::optional<Time> verified;  // When ENet's part was done.
};

class UdpClient final : public Transport, Host::Owner, Outlet {
 public:
  UdpClient(Address address, Lookup lookup, const ConnectSettings& settings)
      : address_(std::move(address)),
        lookup_(std::move(lookup)),
        expected_key_(settings.server_key),
        timeout_(settings.timeout),
        connect_timeout_(settings.connect_timeout) {
    if (settings.simulate) simulate(*settings.simulate);
  }

  Status bind() { return host_.bind({ENET_HOST_ANY, ENET_PORT_ANY}, 1); }

  void poll(Listener& listener) override {
    const Time stall = clock_.advance(now());
    now_ = clock_.now();
    // The server's deadlines ran on, so a welcome that has waited may be for a slot that is gone.
    if (attempt_ && attempt_->verified) *attempt_->verified -= stall;
    if (attempt_ && attempt_->verified && stall > 0s && now_ - *attempt_->verified >= first_patience) start_over();
    welcomes_left_ = welcomes_per_poll;
    const auto take = [&](Channel channel, Bytes message) {
      channel == Channel::handshake ? take_welcome(message, listener) : take_message(channel, message, listener);
    };
    host_.receive(most_received_per_poll, [&](Peer, Channel channel, Bytes message) {
      simulating_ ? inbound_.carry(channel, message, now()) : take(channel, message);
    });
    inbound_.line.release(now(), take);

    if (connection_) {
      connection_->maintain(listener, now_);
    } else if (attempt_) {
      pursue(listener);
    }
    flush();
  }

  void send(Peer /*peer*/, Bytes bytes) override {
    if (connection_) connection_->send(bytes, now_);
  }

  void flush() override {
    outbound_.line.release(now(), [&](Channel channel, Bytes message) { host_.transmit(0, channel, message); });
    host_.flush();
  }

  void close(Peer /*peer*/, const Reason& reason) override {
    attempt_.reset();
    if (connection_) connection_->close(reason, now_);
  }

  bool closing() const override {
    return connection_ && (connection_->is_closing() || (connection_->is_over() && !outbound_.line.empty()));
  }

  Time now() const override { return steady_now(); }
  ServerPublicKey server_key() const override { return server_key_; }

  void simulate(const LinkConditions& conditions) override {
    simulating_ = true;
    inbound_.lane.set(conditions);
    outbound_.lane.set(conditions);
  }

 private:
  Hello hello() const { return make_hello(attempt_->ephemeral.public_key().bytes, host_.slot(0).connectID); }

  void transmit(Peer peer, Channel channel, Bytes message) override {
    // Nobody may poll again after a close_seen, and without it the server would wait out its deadline.
    if (simulating_ && channel != Channel::close_seen) return outbound_.carry(channel, message, now());
    host_.transmit(peer, channel, message);
  }

  // A VERIFY_CONNECT comes again when its acknowledgement was lost.
  bool allows_step(const Datagram& datagram, const ENetAddress& /*from*/) override {
    return attempt_ && datagram.step_number() == ENET_PROTOCOL_COMMAND_VERIFY_CONNECT &&
           datagram.step.verifyConnect.connectID == host_.slot(0).connectID;
  }

  void on_challenge(const Challenge& challenge, const ENetAddress& from) override {
    if (!attempt_ || !server_ || !same_address(from, *server_) || challenge.connect_id != host_.slot(0).connectID)
      return;
    if (std::exchange(attempt_->cookie, challenge.cookie) != challenge.cookie) attempt_->next_repeat = now_;
  }

  void pursue(Listener& listener) {
    if (now_ >= connect_timeout_) return give_up(unreachable(address_.text(), connect_timeout_), listener);
    if (!server_) {
      if (lookup_.wait_for(0s) != std::future_status::ready) return;
      server_ = lookup_.get();
      if (!server_) return give_up({ReasonCode::unreachable, address_.host + " has no IPv4 address"}, listener);
    }

    if (host_.is_connected(0) && !attempt_->verified) {
      attempt_->verified = attempt_->next_repeat = now_;
    } else if (attempt_->verified && now_ - *attempt_->verified >= patience_) {
      // The server has dropped the slot, or ENet's unprotected steps were damaged on the way.
      patience_ *= 2;
      start_over();
    }

    if (now_ < attempt_->next_repeat) return;
    attempt_->next_repeat = now_ + repeat_interval;
    attempt_->verified ? transmit(0, Channel::handshake, hello())
                       : host_.dial(*server_, attempt_->seed, attempt_->cookie);
  }

  void start_over() {
    attempt_.emplace();
    host_.reset(0);
  }

  void give_up(const Reason& reason, Listener& listener) {
    attempt_.reset();
    listener.on_closed(0, reason);
  }

  void take_welcome(Bytes message, Listener& listener) {
    if (!attempt_ || welcomes_left_ == 0) return;
    --welcomes_left_;
    const auto outcome = noise::finish(bytes_of(prologue), hello(), attempt_->ephemeral, message);
    if (!outcome) return;

    attempt_.reset();
    server_key_ = outcome->server_key;
    connection_.emplace(static_cast<Outlet&>(*this), 0, outcome->keys, timeout_, now_);
    if (expected_key_ && *expected_key_ != outcome->server_key) {
      connection_->abandon(wrong_server_key(outcome->server_key, *expected_key_), listener, now_);
    } else if (!outcome->payload.empty()) {
      connection_->abandon(decode_reason(outcome->payload), listener, now_);
    } else {
      connection_->open(listener, now_);
    }
  }

  void take_message(Channel channel, Bytes message, Listener& listener) {
    if (!connection_) return;
    Connection::Buffer buffer;
    if (const auto contents = connection_->unwrap(channel, message, buffer, now_)) {
      connection_->handle(channel, *contents, listener, now_);
    }
  }

  Address address_;
  Lookup lookup_;
  std::optional<ENetAddress> server_;
  std::optional<ServerPublicKey> expected_key_;
  ServerPublicKey server_key_;
  Time timeout_;
  Time connect_timeout_;

  Host host_{*this};
  std::optional<Attempt> attempt_ = Attempt{};
  Time patience_ = first_patience;
  std::optional<Connection> connection_;

  bool simulating_ = false;
  Detour outbound_{Lane(0)};
  Detour inbound_{Lane(1)};

  PollClock clock_{std::min(timeout_, connect_timeout_)};
  Time now_{0};  // On that clock.
  int welcomes_left_ = 0;
};

}  // namespace

Result<std::unique_ptr<Transport>> connect_on_udp(const Address& address, const ConnectSettings& settings) {
  auto lookup = look_up(address);
  if (!lookup) return lookup.error();
  auto client = std::make_unique<UdpClient>(address, *std::move(lookup), settings);
  if (const Status bound = client->bind(); !bound) {
    return Error{ErrorCode::io, "cannot open a socket: " + bound.error().message +
                                    "; each client needs one, so many clients may need a higher ulimit -n"};
  }
  return {std::move(client)};
}

}  // namespace tandem::transport
