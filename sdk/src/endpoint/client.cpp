#include <tandem/client.hpp>
#include <tandem/ticket.hpp>

#include "endpoint/client_post.hpp"
#include "endpoint/inside.hpp"
#include "endpoint/owner_writes.hpp"
#include "model/access.hpp"
#include "model/scope_exit.hpp"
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
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override {
    *owner = nullptr;
    disconnect();
  }

  Status connect(std::string_view address) {
    const Status ready = check_ready();
    if (!ready) return logger_.fail(ready.error().code, ready.error().message);
    address_ = address;
    if (Status dialled = dial(); !dialled) return logger_.fail(dialled.error().code, dialled.error().message);
    uplink.reset();
    state = ClientState::connecting;
    post.end_session(true);
    return {};
  }

  Status set_ticket(std::string ticket) {
    const Result<Ticket> claims = read_ticket(ticket);
    if (!claims) return logger_.fail(claims.error().code, claims.error().message);
    if (options_.server_key && *options_.server_key != claims->server_key) {
      return logger_.fail(ErrorCode::invalid_argument,
                          "the ticket is for another server than ClientOptions::server_key");
    }
    ticket_key_ = claims->server_key;
    ticket_ = std::move(ticket);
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
    for (const Reason& reason : std::exchange(endings_, {})) disconnected(reason);
  }

  void disconnect() {
    if (state == ClientState::connected && post.has_outgoing()) send();
    if (state != ClientState::disconnected) end({ReasonCode::client_left, "the client left"});
  }

  void refuse(const Reason& reason) { give_up(wire::Refusal(reason.code, reason.text)); }

  Time now() const { return now_; }

  EntityManager entities;
  ClientState state = ClientState::disconnected;
  std::unique_ptr<endpoint::Uplink> uplink;
  endpoint::ClientPost post{state, uplink, options_, logger_};
  endpoint::Signal<> synced;
  endpoint::Signal<const endpoint::Uplink&> polled;
  std::unique_ptr<std::vector<std::uint32_t>> updated;
  endpoint::Signal<Reason> disconnected;
  std::shared_ptr<Client*> owner = std::make_shared<Client*>();

 private:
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
    auto opened =
        transport::connect(address_, {options_.network, logger_, options_.timeout, options_.connect_timeout,
                                      ticket_key_ ? ticket_key_ : options_.server_key, options_.simulate, link_});
    if (!opened) return opened.error();
    let_go({ReasonCode::timed_out, "the client is reconnecting"});
    transport_ = *std::move(opened);
    link_ = transport_->link();
    dialled_at_ = transport_->now();
    line_ = Line::dialling;
    return {};
  }

  void keep_trying() {
    if (state == ClientState::resuming && now_ >= give_up_at_) {
      end({ReasonCode::timed_out, "the link dropped, and the server could not be reached again within resume_grace"});
    } else if (line_ == Line::dead && now_ >= dialled_at_ + redial_interval) {
      if (Status dialled = dial(); !dialled) end({ReasonCode::unreachable, dialled.error().message});
    } else if (line_ == Line::open && state == ClientState::connecting && now_ >= give_up_at_) {
      end({ReasonCode::timed_out, "the server did not admit the client within connect_timeout"});
    } else if (line_ == Line::open && now_ >= greet_at_) {
      endpoint::Hello hello{.ticket = ticket_};
      if (uplink)
        hello = {uplink->welcome().client, endpoint::prove(uplink->welcome().token, transport_->server_key()), ticket_};
      transport_->send(0, endpoint::as_bytes(hello.write()));
      greet_at_ = now_ + greeting_interval;
    }
  }

  void on_opened(transport::Peer /*peer*/) override {
    line_ = Line::open;
    greet_at_ = now_;
    if (state == ClientState::connecting) give_up_at_ = now_ + options_.connect_timeout;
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
    post.end_session(false);
    state = ClientState::connecting;
    address_ = redirect.address;
    ticket_ = redirect.ticket;
    const Result<Ticket> claims = read_ticket(ticket_);
    ticket_key_ = claims ? std::optional(claims->server_key) : std::nullopt;
    if (Status dialled = dial(); !dialled) end({ReasonCode::unreachable, dialled.error().message});
  }

  void begin(const endpoint::Welcome& welcome) {
    if (uplink && uplink->welcome().token == welcome.token) {
      uplink->resume(welcome);
    } else {
      writes_.clear();
      post.end_session(false);
      uplink = std::make_unique<endpoint::Uplink>(welcome, entities, adopts_schema_, options_, logger_);
    }
    state = ClientState::connected;
  }

  void on_closed(transport::Peer /*peer*/, const Reason& reason) override {
    line_ = Line::dead;
    const bool link_failed = reason.code == ReasonCode::timed_out || reason.code == ReasonCode::unreachable;
    if (!link_failed || state == ClientState::connecting || options_.resume_grace == 0ms) return end(reason);
    if (state == ClientState::connected) give_up_at_ = now_ + options_.resume_grace;
    state = ClientState::resuming;
  }

  void end(const Reason& reason) {
    let_go(reason);
    state = ClientState::disconnected;
    endings_.push_back(reason);
  }

  // A transport may be let go from inside its own poll, and may still have the reason to repeat.
  void let_go(const Reason& reason) {
    if (!transport_) return;
    if (line_ != Line::dead) transport_->close(0, reason);
    transport_->flush();
    parting_.push_back(std::move(transport_));
  }

  void see_off() {
    std::erase_if(parting_, [](const auto& transport) {
      if (!transport->closing()) return true;
      endpoint::Doorman doorman(*transport, {ReasonCode::client_left, "the client left"});
      transport->poll(doorman);
      transport->flush();
      return false;
    });
  }

  enum class Line : std::uint8_t { dialling, open, dead };

  ClientOptions options_;
  Logger logger_{options_.log};
  bool adopts_schema_;
  bool polling_ = false;
  Line line_ = Line::dead;
  std::unique_ptr<transport::Transport> transport_;
  std::vector<std::unique_ptr<transport::Transport>> parting_;
  std::vector<Reason> endings_;
  std::string address_;
  std::string ticket_;
  std::optional<ServerPublicKey> ticket_key_;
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

Status Client::connect(std::string_view address) { return impl_->connect(address); }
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

Subscription Client::on_synced(std::function<void()> callback) { return impl_->synced.add(std::move(callback)); }
Subscription Client::on_disconnected(std::function<void(Reason)> callback) {
  return impl_->disconnected.add(std::move(callback));
}

}  // namespace tandem
