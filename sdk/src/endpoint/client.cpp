#include <list>
#include <thread>

#include <tandem/client.hpp>
#include <tandem/ticket.hpp>

#include "base/scope_exit.hpp"
#include "endpoint/client_post.hpp"
#include "endpoint/inside.hpp"
#include "endpoint/owner_writes.hpp"
#include "model/access.hpp"
#include "transport/open.hpp"

namespace tandem {

using namespace std::chrono_literals;
using endpoint::Time;

/// Keeps a connection to the server, making new ones while the session can be resumed.
class Client::Impl final : transport::Listener {
 public:
  Impl(const Schema& schema, bool adopts_schema, ClientOptions options)
      : entities(schema, options.log), options_(std::move(options)), adopts_schema_(adopts_schema) {
    detail::Access::make_mirror(entities);
    post.before_post = [this] { writes_.flush(); };
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override {
    *owner = nullptr;
    disconnect();
    if (options_.network == nullptr) wait_for_last_commands();
    for (Parting& parting : parting_) parting.close();
  }

  Status connect(std::string_view address, Dialer dialer) {
    const Status ready = check_ready();
    if (!ready) return logger_.fail(ready.error().code, ready.error().message);
    address_ = address;
    dialer_ = std::move(dialer);
    redirected_ticket_.reset();
    if (Status dialled = dial(); !dialled) return logger_.fail(dialled.error().code, dialled.error().message);
    uplink.reset();
    state = ClientState::connecting;
    post.end_session();
    return {};
  }

  Status set_ticket(std::string ticket) {
    const Result<Ticket> claims = read_ticket(ticket);
    if (!claims) return logger_.fail(claims.error().code, claims.error().message);
    const bool is_for_redirect = redirected_ticket_ && state != ClientState::disconnected &&
                                 redirected_ticket_->server_key.value_or(claims->server_key) == claims->server_key;
    if (is_for_redirect) redirected_ticket_ = {ticket, claims->server_key};
    if (options_.server_key && *options_.server_key != claims->server_key) {
      if (is_for_redirect) return {};
      return logger_.fail(ErrorCode::invalid_argument,
                          "the ticket is for another server than ClientOptions::server_key");
    }
    own_ticket_ = {std::move(ticket), claims->server_key};
    return {};
  }

  void simulate(const LinkConditions& conditions) {
    options_.simulate = conditions;
    if (transport_) transport_->simulate(conditions);
  }

  void poll() {
    if (std::exchange(polling_, true))
      return logger_.write(LogLevel::error, "Client::poll() was called from a callback, and does nothing there");
    const detail::ScopeExit done([&] { polling_ = false; });
    if (!parting_.empty()) see_off();
    if (updated) updated->clear();
    if (transport_) {
      const Batch batch(entities);
      now_ = transport_->now();
      has_stalled_ |= polled_.advance(now_) > 0ms;
      if (uplink) uplink->begin_poll();
      writes_.lift();
      const detail::ScopeExit lay([&] { writes_.lay(); });
      transport_->poll(*this);
    } else {
      writes_.clear();
    }
    if (uplink && uplink->take_synced()) synced();
    deliver_mail();
    if (state == ClientState::connected) writes_.flush();
    if (state == ClientState::connected) {
      send();
    } else if (state != ClientState::disconnected) {
      keep_trying();
    }
    if (transport_) transport_->flush();
    if (uplink) polled(*uplink);
    updates_.clear();
    for (std::size_t i = 0; updated && uplink && i < updated->size(); ++i) {
      const Entity* entity = detail::Access::slots(entities)[(*updated)[i]];
      if (entity != nullptr && entity->is_replica()) updates_.push_back({entity, uplink->tick_of(entity->id())});
    }
    poll_ended(updates_);
    for (const Reason& reason : std::exchange(endings_, {})) disconnected(reason);
  }

  void disconnect() {
    const Reason reason{ReasonCode::client_left, "the client left"};
    if (state == ClientState::connected) {
      writes_.flush();
      post.flush();
      end(reason, uplink->part(*transport_, reason));
    } else if (state != ClientState::disconnected) {
      end(reason);
    }
  }

  void refuse(const Reason& reason) { give_up(wire::Refusal(reason.code, reason.text)); }

  Time now() const { return now_; }

  EntityManager entities;
  ClientState state = ClientState::disconnected;
  std::unique_ptr<endpoint::Uplink> uplink;
  endpoint::ClientPost post{state, uplink, options_, logger_};
  Signal<> synced;
  Signal<const endpoint::Uplink&> polled;
  Signal<std::span<const EntityUpdate>> poll_ended;
  std::uint64_t sessions = 0;
  std::unique_ptr<std::vector<std::uint32_t>> updated;
  Signal<Reason> disconnected;
  std::shared_ptr<Client*> owner = std::make_shared<Client*>();

 private:
  /// A ticket's text, and the key that it pins.
  struct HeldTicket {
    std::string text;
    std::optional<ServerPublicKey> server_key;
  };

  /// A connection that the client has left, and that has yet to deliver its last commands or its reason.
  struct Parting final : transport::Listener {
    Parting(std::unique_ptr<transport::Connections> old, std::optional<endpoint::Linger> last, std::string_view to)
        : transport(std::move(old)), linger(std::move(last)), address(to) {}

    void update() {
      transport->poll(*this);
      if (linger && linger->update(*transport, 0)) linger.reset();
      transport->flush();
    }
    void close() {
      if (linger) std::exchange(linger, {})->close(*transport, 0);
      transport->flush();
    }
    void on_opened(transport::Peer peer) override {
      transport->close(peer, {ReasonCode::client_left, "the client left"});
    }
    void on_datagram(transport::Peer /*peer*/, transport::Bytes bytes) override {
      if (linger) linger->receive(endpoint::as_text(bytes), transport->now());
    }
    void on_closed(transport::Peer /*peer*/, const Reason& /*reason*/) override { linger.reset(); }

    std::unique_ptr<transport::Connections> transport;
    std::optional<endpoint::Linger> linger;
    std::string address;
  };

  const HeldTicket& ticket() const { return redirected_ticket_ ? *redirected_ticket_ : own_ticket_; }

  static constexpr Time greeting_interval = 100ms;
  static constexpr Time redial_interval = 250ms;

  Status check_ready() const {
    if (state != ClientState::disconnected)
      return Error{ErrorCode::invalid_state, "the client is already connecting or connected; disconnect() it first"};
    if (Status valid = entities.schema().status(); !valid) return valid;
    return endpoint::OptionsCheck("ClientOptions")
        .duration("connect_timeout", options_.connect_timeout)
        .duration("timeout", options_.timeout)
        .duration("resume_grace", options_.resume_grace, 0)
        .status();
  }

  Status dial() {
    auto opened = transport::connect(
        address_, {options_.network, options_.timeout, options_.connect_timeout,
                   ticket().server_key ? ticket().server_key : options_.server_key, options_.simulate, link_, dialer_});
    if (!opened) return opened.error();
    let_go({ReasonCode::timed_out, "the client is reconnecting"});
    transport_ = *std::move(opened);
    if (transport_->link()) link_ = transport_->link();
    dialled_at_ = transport_->now();
    connected_to_ = address_;
    polled_.advance(dialled_at_);
    has_stalled_ = false;
    line_ = Line::dialling;
    return {};
  }

  void keep_trying() {
    if (state == ClientState::resuming && polled_.now() >= give_up_at_) {
      end({ReasonCode::timed_out, "the link dropped, and the server could not be reached again within resume_grace"});
    } else if (line_ == Line::dead && now_ >= dialled_at_ + redial_interval) {
      if (Status dialled = dial(); !dialled) end({ReasonCode::unreachable, dialled.error().message});
    } else if (line_ == Line::open && state == ClientState::connecting && polled_.now() >= give_up_at_) {
      end({ReasonCode::timed_out, "the server did not admit the client within connect_timeout"});
    } else if (line_ == Line::open && now_ >= greet_at_ && !is_still_leaving()) {
      endpoint::Hello hello{.ticket = ticket().text};
      if (uplink)
        hello = {uplink->welcome().client, endpoint::prove(uplink->welcome().token, transport_->server_key()),
                 hello.ticket};
      transport_->send(0, endpoint::as_bytes(hello.write()));
      greet_at_ = now_ + greeting_interval;
    }
  }

  // The last session's commands go before the next session on the same server.
  bool is_still_leaving() const {
    return std::ranges::any_of(parting_, [&](const Parting& old) { return old.linger && old.address == address_; });
  }

  void on_opened(transport::Peer /*peer*/) override {
    line_ = Line::open;
    greet_at_ = now_;
    if (state == ClientState::connecting) give_up_at_ = polled_.now() + options_.connect_timeout;
  }

  void on_datagram(transport::Peer /*peer*/, transport::Bytes bytes) override {
    const std::string_view datagram = endpoint::as_text(bytes);
    try {
      if (!endpoint::is_greeting(datagram)) {
        if (state != ClientState::connected) return;
        uplink->list_updated_in(updated.get());
        uplink->receive(datagram, now_);
      } else if (state == ClientState::connecting || state == ClientState::resuming) {
        begin(endpoint::Welcome::read(datagram));
      }
    } catch (const wire::Malformed& error) {
      give_up(error);
    }
  }

  void give_up(const wire::Malformed& error) {
    if (state == ClientState::disconnected) return;
    const Reason reason = endpoint::reason_for(error);
    logger_.write(LogLevel::error, "disconnecting: " + endpoint::printable(reason.text));
    end(reason);
  }

  void send() {
    post.flush();
    uplink->send(*transport_);
  }

  void deliver_mail() {
    const auto redirect = post.deliver([this](const wire::Malformed& error) { give_up(error); });
    if (redirect && state != ClientState::disconnected) follow(*redirect);
  }

  // The server that the client trusts vouches for the next, so a pinned key gives way to the ticket's.
  void follow(const endpoint::ClientPost::Redirect& redirect) {
    let_go({ReasonCode::moved, "the client went to another server"});
    uplink.reset();
    post.end_session(true);
    state = ClientState::connecting;
    address_ = redirect.address;
    const Result<Ticket> claims = read_ticket(redirect.ticket);
    redirected_ticket_ = {redirect.ticket, claims ? std::optional(claims->server_key) : std::nullopt};
    if (Status dialled = dial(); !dialled) end({ReasonCode::unreachable, dialled.error().message});
  }

  void begin(const endpoint::Welcome& welcome) {
    if (uplink && uplink->welcome().token == welcome.token) {
      uplink->resume(welcome);
    } else {
      ++sessions;
      writes_.clear();
      // What waits for a session that could not be resumed names its entities, and so does what was aimed at the
      // mirror of a server that redirected the client. After connect(), all is meant for this session.
      if (uplink || redirected_ticket_) post.end_session(!uplink);
      uplink = std::make_unique<endpoint::Uplink>(welcome, entities, adopts_schema_, options_, logger_);
    }
    state = ClientState::connected;
  }

  void on_closed(transport::Peer /*peer*/, const Reason& reason) override {
    line_ = Line::dead;
    const bool link_failed = reason.code == ReasonCode::timed_out || reason.code == ReasonCode::unreachable;
    // A handshake that failed while this side was not polling is tried again.
    if (link_failed && state == ClientState::connecting && has_stalled_) return;
    if (!link_failed || state == ClientState::connecting || options_.resume_grace == 0ms) return end(reason);
    if (state == ClientState::connected) give_up_at_ = polled_.now() + options_.resume_grace;
    state = ClientState::resuming;
  }

  void end(const Reason& reason, std::optional<endpoint::Linger> linger = {}) {
    let_go(reason, std::move(linger));
    state = ClientState::disconnected;
    endings_.push_back(reason);
  }

  // A transport may be let go from inside its own poll, and may still have the reason to repeat.
  void let_go(const Reason& reason, std::optional<endpoint::Linger> linger = {}) {
    if (!transport_) return;
    if (line_ != Line::dead && !linger) transport_->close(0, reason);
    transport_->flush();
    parting_.emplace_back(std::move(transport_), std::move(linger), connected_to_);
  }

  void see_off() {
    parting_.remove_if([](const Parting& parting) { return !parting.linger && !parting.transport->closing(); });
    for (Parting& parting : parting_) parting.update();
  }

  // Only for a few round trips, since the server may be gone, or may run on this very thread.
  void wait_for_last_commands() {
    for (Parting& parting : parting_) {
      if (!parting.linger) continue;
      const Time until = parting.transport->now() + std::min<Time>(100ms + 4 * parting.linger->round_trip(), 1s);
      for (; parting.linger && parting.transport->now() < until; parting.update()) std::this_thread::sleep_for(2ms);
    }
  }

  enum class Line : std::uint8_t { dialling, open, dead };

  ClientOptions options_;
  Logger logger_{options_.log};
  bool adopts_schema_;
  bool polling_ = false;
  Line line_ = Line::dead;
  std::unique_ptr<transport::Connections> transport_;
  std::list<Parting> parting_;
  std::vector<EntityUpdate> updates_;
  std::vector<Reason> endings_;
  std::string address_, connected_to_;
  Dialer dialer_;  // Empty for UDP or the MemoryNetwork.
  HeldTicket own_ticket_;
  std::optional<HeldTicket> redirected_ticket_;  // From a redirect to the next connect().
  transport::PollClock polled_{options_.connect_timeout};
  bool has_stalled_ = false;  // Since it dialled.
  std::optional<std::size_t> link_;
  Time now_{}, dialled_at_{}, greet_at_{}, give_up_at_{};
  endpoint::OwnerWrites writes_{entities, post, state, uplink};
};

Client::Client(const Schema& schema, ClientOptions options)
    : impl_(std::make_unique<Impl>(schema, false, std::move(options))) {
  *impl_->owner = this;
}
Client::Client(ClientOptions options) : impl_(std::make_unique<Impl>(Schema(), true, std::move(options))) {
  *impl_->owner = this;
}
Client::Client(Client&& other) noexcept { *this = std::move(other); }
Client& Client::operator=(Client&& other) noexcept {
  impl_ = std::move(other.impl_);
  if (impl_) *impl_->owner = this;
  return *this;
}
Handle<Client> Client::handle() { return Handle<Client>(impl_->owner); }
Handle<const Client> Client::handle() const { return Handle<const Client>(impl_->owner); }
Client::~Client() = default;

Status Client::connect(std::string_view address) { return impl_->connect(address, {}); }
Status Client::connect(Dialer dialer) {
  if (!dialer) dialer = [](std::string_view) { return Error{ErrorCode::invalid_argument, "the dialer is empty"}; };
  return impl_->connect({}, std::move(dialer));
}
Status Client::set_ticket(std::string ticket) { return impl_->set_ticket(std::move(ticket)); }
void Client::poll() { impl_->poll(); }
void Client::disconnect() { impl_->disconnect(); }
void Client::simulate(const LinkConditions& conditions) { impl_->simulate(conditions); }

ClientState Client::state() const { return impl_->state; }
ClientId Client::id() const { return impl_->uplink ? impl_->uplink->welcome().client : ClientId(); }
Tick Client::server_tick() const { return impl_->uplink ? impl_->uplink->server_tick() : 0; }
Tick Client::tick_of(EntityId entity) const {
  return impl_->uplink && !is_local(entity) && entities().find(entity) != nullptr ? impl_->uplink->tick_of(entity) : 0;
}
int Client::tick_rate() const { return impl_->uplink ? impl_->uplink->welcome().tick_rate : 0; }
Time Client::now() const { return impl_->now(); }
bool Client::synced() const { return impl_->uplink && impl_->uplink->synced(); }
LinkStats Client::stats() const { return impl_->uplink ? impl_->uplink->stats() : LinkStats{}; }

EntityManager& Client::entities() { return impl_->entities; }
const EntityManager& Client::entities() const { return impl_->entities; }
ClientMessages& Client::messages() { return impl_->post; }
const Schema& Client::schema() const { return impl_->entities.schema(); }

const std::vector<std::uint32_t>& endpoint::Inside::updated(Client& client) {
  if (!client.impl_->updated) client.impl_->updated = std::make_unique<std::vector<std::uint32_t>>();
  return *client.impl_->updated;
}

void endpoint::Inside::refuse(Client& client, const Reason& reason) { client.impl_->refuse(reason); }

Subscription endpoint::Inside::on_polled(Client& client, std::function<void(const Uplink&)> callback) {
  return client.impl_->polled.add(std::move(callback));
}

void Client::disconnect(const Reason& reason) { impl_->refuse(reason); }
std::uint64_t Client::session() const { return impl_->sessions; }
Property Client::server_default(PropertyId property) const {
  return impl_->uplink ? impl_->uplink->server_default(property) : Property();
}
Subscription Client::on_polled(std::function<void(std::span<const EntityUpdate>)> callback) {
  endpoint::Inside::updated(*this);
  return impl_->poll_ended.add(std::move(callback));
}

Subscription Client::on_synced(std::function<void()> callback) { return impl_->synced.add(std::move(callback)); }
Subscription Client::on_disconnected(std::function<void(Reason)> callback) {
  return impl_->disconnected.add(std::move(callback));
}

}  // namespace tandem
