#include <list>

#include <tandem/client.hpp>
#include <tandem/ticket.hpp>

#include "base/scope_exit.hpp"
#include "endpoint/client/client_router.hpp"
#include "endpoint/client/closing_connection.hpp"
#include "endpoint/client/owner_writes.hpp"
#include "model/access.hpp"
#include "transport/lookup_threads.hpp"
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
    router.before_post = [this] { writes_.flush(); };
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override {
    *owner = nullptr;
    disconnect();
    for (endpoint::ClosingConnection& old : closing_) {
      if (options_.network == nullptr) old.wait_for_commands();
    }
  }

  Status connect(std::string_view address, Dialer dialer) {
    const Status ready = check_ready();
    if (!ready) return logger_.fail(ready.error());
    address_ = address;
    dialer_ = std::move(dialer);
    redirected_ticket_.reset();
    if (Status dialled = dial(); !dialled) return logger_.fail(dialled.error());
    writes_.clear();
    session.reset();
    state = ClientState::connecting;
    router.end_session();
    return {};
  }

  Status set_ticket(std::string ticket) {
    const Result<Ticket> claims = read_ticket(ticket);
    if (!claims) return logger_.fail(claims.error());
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
    if (connection_) connection_->simulate(conditions);
  }

  void poll() {
    if (std::exchange(polling_, true))
      return logger_.write(LogLevel::error, "Client::poll() was called from a callback, and does nothing there");
    const detail::ScopeExit done([&] { polling_ = false; });
    closing_.remove_if(std::mem_fn(&endpoint::ClosingConnection::is_done));
    for (endpoint::ClosingConnection& old : closing_) old.update();
    if (connection_) {
      const Batch batch(entities);
      now_ = connection_->now();
      has_stalled_ |= polled_.advance(now_) > 0ms;
      if (session) session->mirror().begin_poll();
      writes_.undo();
      const detail::ScopeExit redo([&] { writes_.redo(); });
      connection_->poll(*this);
    } else {
      writes_.clear();
    }
    if (session && session->take_synced()) synced();
    deliver_messages();
    if (state == ClientState::connected) writes_.flush();
    if (state == ClientState::connected) {
      send();
    } else if (state != ClientState::disconnected) {
      keep_trying();
    }
    if (connection_) connection_->flush();
    report_updates();
    for (const Reason& reason : std::exchange(endings_, {})) disconnected(reason);
  }

  void disconnect() {
    const Reason reason = transport::client_left();
    if (state == ClientState::connected) {
      writes_.flush();
      router.flush();
      end(reason, session->part(*connection_, reason));
    } else if (state != ClientState::disconnected) {
      end(reason);
    }
  }

  void abort(const Reason& reason) { give_up(wire::Refusal(reason.code, reason.text)); }

  Time now() const { return now_; }

  void follow_intervals(std::chrono::milliseconds least_delay) {
    least_delay_ = least_delay;
    if (session) session->follow_intervals(least_delay);
  }

  EntityManager entities;
  ClientState state = ClientState::disconnected;
  std::unique_ptr<endpoint::ClientSession> session;
  endpoint::ClientRouter router{state, session, options_, logger_};
  Signal<> synced;
  Signal<std::span<const EntityUpdate>> polled;
  bool lists_updates = false;  // From the first on_polled() on.
  std::uint64_t sessions = 0;
  Signal<Reason> disconnected;
  std::shared_ptr<Client*> owner = std::make_shared<Client*>();

 private:
  /// A ticket's text, and the key that it pins.
  struct HeldTicket {
    std::string text;
    std::optional<ServerPublicKey> server_key;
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
    auto opened = transport::connect(address_, {options_.network, options_.timeout, options_.connect_timeout,
                                                ticket().server_key ? ticket().server_key : options_.server_key,
                                                options_.simulate, simulated_link_, dialer_});
    if (!opened) return opened.error();
    let_go({ReasonCode::timed_out, "the client is reconnecting"});
    connection_ = *std::move(opened);
    if (connection_->link()) simulated_link_ = connection_->link();
    dialled_at_ = connection_->now();
    connected_to_ = address_;
    polled_.advance(dialled_at_);
    has_stalled_ = false;
    dial_state_ = DialState::dialling;
    return {};
  }

  void keep_trying() {
    if (state == ClientState::resuming && polled_.now() >= give_up_at_) {
      end({ReasonCode::timed_out, "the link dropped, and the server could not be reached again within resume_grace"});
    } else if (dial_state_ == DialState::dead && now_ >= dialled_at_ + redial_interval) {
      if (Status dialled = dial(); !dialled) end({ReasonCode::unreachable, dialled.error().message});
    } else if (dial_state_ == DialState::open && state == ClientState::connecting && polled_.now() >= give_up_at_) {
      end({ReasonCode::timed_out, "the server did not admit the client within connect_timeout"});
    } else if (dial_state_ == DialState::open && now_ >= greet_at_ && !is_still_leaving()) {
      endpoint::Hello hello{.ticket = ticket().text};
      if (session)
        hello = {session->welcome().client, endpoint::prove(session->welcome().token, connection_->server_key()),
                 hello.ticket};
      connection_->send(0, endpoint::as_bytes(hello.write()));
      greet_at_ = now_ + greeting_interval;
    }
  }

  // The last session's commands go before the next session on the same server.
  bool is_still_leaving() const {
    return std::ranges::any_of(closing_, [&](const auto& old) { return old.has_commands_for(address_); });
  }

  void on_opened(transport::Peer /*peer*/) override {
    dial_state_ = DialState::open;
    greet_at_ = now_;
    if (state == ClientState::connecting) give_up_at_ = polled_.now() + options_.connect_timeout;
  }

  void on_datagram(transport::Peer /*peer*/, transport::Bytes bytes) override {
    const std::string_view datagram = endpoint::as_text(bytes);
    try {
      if (!endpoint::is_greeting(datagram)) {
        if (state != ClientState::connected) return;
        session->mirror().list_updated_in(lists_updates ? &updated_slots_ : nullptr);
        session->receive(datagram, now_);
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
    logger_.write(LogLevel::error, "disconnecting: " + printable(reason.text));
    end(reason);
  }

  void send() {
    router.flush();
    session->send(*connection_);
  }

  void deliver_messages() {
    const auto redirect = router.deliver([this](const wire::Malformed& error) { give_up(error); });
    if (redirect && state != ClientState::disconnected) follow(*redirect);
  }

  // The server that the client trusts vouches for the next, so a pinned key gives way to the ticket's.
  void follow(const endpoint::ClientRouter::Redirect& redirect) {
    let_go({ReasonCode::moved, "the client went to another server"});
    writes_.clear();
    session.reset();
    router.end_session(true);
    state = ClientState::connecting;
    address_ = redirect.address;
    const Result<Ticket> claims = read_ticket(redirect.ticket);
    redirected_ticket_ = {redirect.ticket, claims ? std::optional(claims->server_key) : std::nullopt};
    if (Status dialled = dial(); !dialled) end({ReasonCode::unreachable, dialled.error().message});
  }

  void begin(const endpoint::Welcome& welcome) {
    if (session && session->welcome().token == welcome.token) {
      session->resume(welcome);
    } else {
      ++sessions;
      writes_.clear();
      // What waits for a session that could not be resumed names its entities, and so does what was aimed at the
      // mirror of a server that redirected the client. After connect(), all is meant for this session.
      if (session || redirected_ticket_) router.end_session(!session);
      session = std::make_unique<endpoint::ClientSession>(welcome, entities, adopts_schema_, options_, logger_);
      if (least_delay_) session->follow_intervals(*least_delay_);
    }
    state = ClientState::connected;
  }

  void on_closed(transport::Peer /*peer*/, const Reason& reason) override {
    dial_state_ = DialState::dead;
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

  // A connection may be let go from inside its own poll, and may still have the reason to repeat.
  void let_go(const Reason& reason, std::optional<endpoint::Linger> linger = {}) {
    if (!connection_) return;
    if (dial_state_ != DialState::dead && !linger) connection_->close(0, reason);
    connection_->flush();
    closing_.emplace_back(std::move(connection_), std::move(linger), connected_to_);
  }

  void report_updates() {
    updates_.clear();
    for (std::size_t i = 0; session && i < updated_slots_.size(); ++i) {
      const Entity* entity = entities.find_by_slot(updated_slots_[i]);
      if (entity != nullptr && entity->is_replica())
        updates_.push_back({entity, session->mirror().tick_of(entity->id())});
    }
    updated_slots_.clear();
    polled(updates_);
  }

  enum class DialState : std::uint8_t { dialling, open, dead };

  std::shared_ptr<transport::LookupThreads> lookup_threads_ = transport::LookupThreads::shared();
  ClientOptions options_;
  Logger logger_{options_.log};
  bool adopts_schema_;
  bool polling_ = false;
  DialState dial_state_ = DialState::dead;
  std::unique_ptr<transport::Connections> connection_;
  Dialer dialer_;  // Empty for UDP or the MemoryNetwork.
  std::list<endpoint::ClosingConnection> closing_;
  std::vector<std::uint32_t> updated_slots_;
  std::vector<EntityUpdate> updates_;
  std::vector<Reason> endings_;
  std::string address_, connected_to_;
  HeldTicket own_ticket_;
  std::optional<HeldTicket> redirected_ticket_;  // From a redirect to the next connect().
  transport::PollClock polled_{options_.connect_timeout};
  bool has_stalled_ = false;  // Since it dialled.
  std::optional<std::size_t> simulated_link_;
  std::optional<std::chrono::milliseconds> least_delay_;  // Once it follows intervals.
  Time now_{}, dialled_at_{}, greet_at_{}, give_up_at_{};
  endpoint::OwnerWrites writes_{entities, router, state, session};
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
ClientId Client::id() const { return impl_->session ? impl_->session->welcome().client : ClientId(); }
Tick Client::server_tick() const { return impl_->session ? impl_->session->mirror().newest() : 0; }
Tick Client::tick_of(EntityId entity) const { return impl_->session ? impl_->session->mirror().tick_of(entity) : 0; }
int Client::tick_rate() const { return impl_->session ? impl_->session->welcome().tick_rate : 0; }
Tick Client::tick_of(const Entity& entity) const {
  if (!entity.is_destroyed()) return tick_of(entity.id());
  return impl_->session ? impl_->session->mirror().removal_tick(entity) : 0;
}
double Client::time_scale() const { return impl_->session ? impl_->session->timing().time_scale() : 1; }
Tick Client::snapshot_ticks() const { return impl_->session ? impl_->session->timing().schedule().tick_of(1) : 1; }
Tick Client::snapshot_of(Tick tick) const {
  return impl_->session ? impl_->session->timing().schedule().next_from(tick) : tick;
}
void Client::follow_intervals(std::chrono::milliseconds least_delay) { impl_->follow_intervals(least_delay); }
Tick Client::interval_of(EntityId entity) const {
  return impl_->session ? std::max(impl_->session->timing().rate_of(entity).interval, snapshot_ticks()) : 1;
}
double Client::extra_delay_of(EntityId entity, double moment) const {
  return longest_extra_delay() != 0 ? impl_->session->timing().rate_of(entity).delay_at(moment) : 0;
}
Tick Client::longest_extra_delay() const { return impl_->session ? impl_->session->timing().longest_extra_delay() : 0; }
Time Client::now() const { return impl_->now(); }
bool Client::synced() const { return impl_->session && impl_->session->synced(); }
LinkStats Client::stats() const { return impl_->session ? impl_->session->stats() : LinkStats{}; }

EntityManager& Client::entities() { return impl_->entities; }
const EntityManager& Client::entities() const { return impl_->entities; }
ClientMessages& Client::messages() { return impl_->router; }
const Schema& Client::schema() const { return impl_->entities.schema(); }

void Client::disconnect(const Reason& reason) { impl_->abort(reason); }
std::uint64_t Client::session() const { return impl_->sessions; }
Property Client::server_default(PropertyId property) const {
  const wire::Format* format = impl_->session ? impl_->session->mirror().remote_schema().format_of(property) : nullptr;
  return format != nullptr ? format->options.default_value : Property();
}
Subscription Client::on_polled(std::function<void(std::span<const EntityUpdate>)> callback) {
  impl_->lists_updates = true;
  return impl_->polled.add(std::move(callback));
}

Subscription Client::on_synced(std::function<void()> callback) { return impl_->synced.add(std::move(callback)); }
Subscription Client::on_disconnected(std::function<void(Reason)> callback) {
  return impl_->disconnected.add(std::move(callback));
}

}  // namespace tandem
