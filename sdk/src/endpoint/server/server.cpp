#include <tandem/server.hpp>

#include "base/scope_exit.hpp"
#include "endpoint/server/admission_control.hpp"
#include "endpoint/server/pacing_calls.hpp"
#include "endpoint/server/stats_calls.hpp"
#include "replication/server/interest/interest_calls.hpp"

namespace tandem {

using detail::Access;

class Server::Impl {
 public:
  Impl(const Schema& schema, ServerOptions given) : options(std::move(given)), entities(schema, options.log) {
    Access::track_changes(entities);
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    *owner = nullptr;
    sessions.close({ReasonCode::server_closed, "the server closed"});
  }

  Status check_options() const {
    constexpr std::int64_t huge = std::int64_t{1} << 40;
    return endpoint::OptionsCheck("ServerOptions")
        .range("threads", options.threads, options.submit_job ? 2 : 1, max_threads)
        .range("tick_rate", options.tick_rate, 1, max_tick_rate)
        .range("send_rate", options.send_rate, 0, options.tick_rate)
        .range("bytes_per_second", options.bytes_per_second, endpoint::least_bytes_per_second, huge)
        .range("max_message_bytes", static_cast<std::int64_t>(options.max_message_bytes), endpoint::least_message_bytes,
               huge)
        .range("view_changes_per_tick", options.view_changes_per_tick, 1, huge)
        .range("commands_per_tick", options.commands_per_tick, 1, huge)
        .range("max_queued_bytes", static_cast<std::int64_t>(options.max_queued_bytes), 1024, huge)
        .duration("timeout", options.timeout)
        .duration("resume_grace", options.resume_grace, 0)
        .duration("admission_timeout", options.admission_timeout)
        .status();
  }

  /// Runs a step of the loop, unless it was called from inside one.
  template <class Step>
  void run(const char* name, Step step) {
    if (std::exchange(busy, true))
      return logger.write(LogLevel::error, std::string(name) + " was called from a callback, and does nothing there");
    const detail::ScopeExit done([&] { busy = false; });
    step();
  }

  Result<void> listen(transport::Binding binding) {
    if (Status valid = entities.schema().status(); !valid) return valid;
    if (Status valid = check_options(); !valid) return valid;
    if (Status started = pool.start(); !started) return started;
    return sessions.listen(std::move(binding));
  }

  void poll() {
    sessions.receive();
    router.handle_commands();
    sessions.respond();
  }

  double tick_seconds() const { return shared.time_scale / std::max(options.tick_rate, 1); }

  void tick() {
    shared.time_scale > 0 ? entities.update(tick_seconds()) : Access::detach_orphans(entities);
    const ChangeSet& changes = Access::finish_tick(entities);
    const Access::Freeze freeze(entities);
    replicator.tick(changes);
    ticked(changes);
  }

  ServerOptions options;
  Logger logger{options.log};
  EntityManager entities;
  endpoint::SharedState shared{entities, options, logger};
  ThreadPool pool{static_cast<std::size_t>(std::clamp(options.threads, 1, max_threads)), options.submit_job};
  endpoint::SessionManager sessions{shared, pool};
  endpoint::AdmissionControl admission{sessions, options, logger};
  endpoint::MessageRouter router{entities, shared, sessions};
  endpoint::Replicator replicator{shared, sessions, router, pool};
  replication::InterestCalls interest{shared.interest.rules(), entities, shared.history, logger};
  endpoint::PacingCalls pacing{entities, shared, sessions, router};
  endpoint::StatsCalls stats{replicator.itemizer(), sessions};
  Signal<const ChangeSet&> ticked;
  std::shared_ptr<Server*> owner = std::make_shared<Server*>();
  bool busy = false;
};

Server::Server(const Schema& schema, ServerOptions options)
    : impl_(std::make_unique<Impl>(schema, std::move(options))) {
  *impl_->owner = this;
}
Server::Server(Server&& other) noexcept { *this = std::move(other); }
Server& Server::operator=(Server&& other) noexcept {
  impl_ = std::move(other.impl_);
  if (impl_) *impl_->owner = this;
  return *this;
}
Handle<Server> Server::handle() { return Handle<Server>(impl_->owner); }
Server::~Server() = default;

Result<void> Server::listen(std::string_view address) { return impl_->listen(address); }
Result<void> Server::listen(std::unique_ptr<Transport> transport) { return impl_->listen(std::move(transport)); }

std::uint16_t Server::port() const { return impl_->sessions.port(); }
const ServerPublicKey& Server::public_key() const { return impl_->sessions.public_key(); }

void Server::poll() {
  impl_->run("Server::poll()", [&] { impl_->poll(); });
}
void Server::tick() {
  impl_->run("Server::tick()", [&] { impl_->tick(); });
}

Tick Server::current_tick() const { return impl_->shared.history.now(); }
int Server::tick_rate() const { return impl_->options.tick_rate; }
std::chrono::microseconds Server::now() const { return impl_->sessions.now(); }
double Server::time_scale() const { return impl_->shared.time_scale; }
double Server::tick_seconds() const { return impl_->tick_seconds(); }

Status Server::set_time_scale(double scale) {
  if (!endpoint::is_time_scale(scale)) {
    return impl_->logger.fail(ErrorCode::invalid_argument,
                              "a time scale must lie between 0 and 100, not " + std::to_string(scale));
  }
  impl_->shared.time_scale = scale;
  return {};
}

const ChangeSet& Server::changes() const { return Access::last_changes(impl_->entities); }

Subscription Server::on_ticked(std::function<void(const ChangeSet&)> callback) {
  return impl_->ticked.add(std::move(callback));
}

bool Server::settled() const {
  const auto is_settled = [](const endpoint::ClientEntry* client) {
    return client->stage == endpoint::ClientEntry::Stage::gone || client->session.settled();
  };
  return Access::uncommitted(impl_->entities).empty() && !impl_->shared.interest.has_dirty_rules() &&
         impl_->router.settled() && std::ranges::all_of(impl_->sessions.admitted(), is_settled);
}

EntityManager& Server::entities() { return impl_->entities; }
const EntityManager& Server::entities() const { return impl_->entities; }
Interest& Server::interest() { return impl_->interest; }
Pacing& Server::pacing() { return impl_->pacing; }
ServerMessages& Server::messages() { return impl_->router; }
Admission& Server::admission() { return impl_->admission; }
Stats& Server::stats() { return impl_->stats; }

std::vector<ClientId> Server::clients() const {
  std::vector<ClientId> clients;
  for (const endpoint::ClientEntry* client : impl_->sessions.admitted()) {
    if (client->stage != endpoint::ClientEntry::Stage::gone) clients.push_back(client->applicant.client);
  }
  return clients;
}

Subscription Server::on_connected(std::function<void(ClientId)> callback) {
  return impl_->sessions.connected.add(std::move(callback));
}
Subscription Server::on_disconnected(std::function<void(ClientId, Reason)> callback) {
  return impl_->sessions.disconnected.add(std::move(callback));
}

Status Server::disconnect(ClientId client, const Reason& reason) {
  endpoint::ClientEntry* const found = impl_->sessions.find(client);
  if (found == nullptr || found->stage == endpoint::ClientEntry::Stage::gone)
    return impl_->logger.fail(ErrorCode::not_found, detail::describe(client) + " is not connected");
  impl_->sessions.dismiss(*found, reason);
  return {};
}

Status Server::redirect(ClientId client, std::string_view address, std::string_view ticket) {
  return impl_->router.redirect(client, address, ticket);
}

void Server::close(const Reason& reason) {
  impl_->sessions.close(reason);
  if (!impl_->busy) impl_->run("Server::close()", [&] { impl_->sessions.notify(); });
}

}  // namespace tandem
