#include <tandem/server.hpp>

#include "base/scope_exit.hpp"
#include "endpoint/features.hpp"
#include "endpoint/inside.hpp"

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
    lobby.close({ReasonCode::server_closed, "the server closed"});
  }

  Status check_options() const {
    constexpr std::int64_t huge = std::int64_t{1} << 40;
    return endpoint::OptionsCheck("ServerOptions")
        .range("tick_rate", options.tick_rate, 1, endpoint::max_tick_rate)
        .range("bytes_per_second", options.bytes_per_second, endpoint::least_bytes_per_second, huge)
        .range("max_message_bytes", static_cast<std::int64_t>(options.max_message_bytes), endpoint::least_message_bytes,
               huge)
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

  void poll() {
    lobby.receive();
    post.handle_commands();
    lobby.respond();
  }

  void tick() {
    entities.update(1.0 / std::max(options.tick_rate, 1));
    const ChangeSet& changes = Access::finish_tick(entities);
    const Access::Freeze freeze(entities);
    replicator.journal.commit(changes);
    replicator.views.follow(changes);
    post.dispatch();
    lobby.tick();
    replicator.views.forget_destroyed(changes);
    replicator.scheduler.forget_destroyed(changes);
    replicator.encoder.end_tick();
    replicator.ticked();
    ticked(changes);
  }

  ServerOptions options;
  Logger logger{options.log};
  EntityManager entities;
  endpoint::Replicator replicator{entities, logger};
  endpoint::Lobby lobby{replicator, options, logger};
  endpoint::PostOffice post{entities, replicator, lobby, options, logger};
  endpoint::PacingFeature pacing{entities, replicator.scheduler, lobby, post, logger};
  endpoint::StatsFeature stats{replicator.encoder.itemizer(), lobby};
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

Result<void> Server::listen(std::string_view address) {
  if (Status valid = entities().schema().status(); !valid) return valid;
  if (Status valid = impl_->check_options(); !valid) return valid;
  return impl_->lobby.listen(address);
}

Result<void> Server::listen(std::unique_ptr<Transport> transport) {
  if (Status valid = entities().schema().status(); !valid) return valid;
  if (Status valid = impl_->check_options(); !valid) return valid;
  return impl_->lobby.listen(std::move(transport));
}

std::uint16_t Server::port() const { return impl_->lobby.port(); }
const ServerPublicKey& Server::public_key() const { return impl_->lobby.public_key(); }

void Server::poll() {
  impl_->run("Server::poll()", [&] { impl_->poll(); });
}
void Server::tick() {
  impl_->run("Server::tick()", [&] { impl_->tick(); });
}

Tick Server::current_tick() const { return impl_->replicator.journal.now(); }
int Server::tick_rate() const { return impl_->options.tick_rate; }
const ChangeSet& Server::changes() const { return Access::last_changes(impl_->entities); }

Subscription Server::on_ticked(std::function<void(const ChangeSet&)> callback) {
  return impl_->ticked.add(std::move(callback));
}

bool Server::settled() const {
  bool settled =
      !Access::has_uncommitted(impl_->entities) && !impl_->replicator.views.has_news() && impl_->post.settled();
  impl_->lobby.for_each_session(
      [&](ClientId, const endpoint::Session& session) { settled = settled && session.settled(); });
  return settled;
}

EntityManager& Server::entities() { return impl_->entities; }
const EntityManager& Server::entities() const { return impl_->entities; }
Interest& Server::interest() { return impl_->replicator.views; }
Pacing& Server::pacing() { return impl_->pacing; }
ServerMessages& Server::messages() { return impl_->post; }
Admission& Server::admission() { return impl_->lobby; }
Stats& Server::stats() { return impl_->stats; }

std::vector<ClientId> Server::clients() const {
  std::vector<ClientId> clients;
  impl_->lobby.for_each_session([&](ClientId client, const endpoint::Session&) { clients.push_back(client); });
  return clients;
}

Subscription Server::on_connected(std::function<void(ClientId)> callback) {
  return impl_->lobby.connected.add(std::move(callback));
}
Subscription Server::on_disconnected(std::function<void(ClientId, Reason)> callback) {
  return impl_->lobby.disconnected.add(std::move(callback));
}

Status Server::disconnect(ClientId client, const Reason& reason) { return impl_->lobby.disconnect(client, reason); }

endpoint::Replicator& endpoint::Inside::replicator(Server& server) { return server.impl_->replicator; }

Status Server::redirect(ClientId client, std::string_view address, std::string_view ticket) {
  return impl_->post.redirect(client, address, ticket);
}

void Server::close(const Reason& reason) {
  impl_->lobby.close(reason);
  if (!impl_->busy) impl_->run("Server::close()", [&] { impl_->lobby.notify(); });
}

}  // namespace tandem
