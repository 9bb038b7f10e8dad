// Servers and clients, and their callbacks as notices.

#include "base/recycle.hpp"
#include "base/scope_exit.hpp"
#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

using std::chrono::milliseconds;

static_assert(TANDEM_RESUMING == int(ClientState::resuming));

/// Applies what both sides' options have in common.
template <class Given, class Options>
std::unique_ptr<Object> make_endpoint(tandem_context& context, const Given& given, Options& options) {
  auto endpoint = std::make_unique<Object>();
  if (given.network != 0) endpoint->network = context.network(given.network);
  options.network = endpoint->network.get();
  options.log = context.log;
  if (given.timeout_ms != 0) options.timeout = milliseconds(given.timeout_ms);
  if (given.resume_grace_ms != 0) options.resume_grace = milliseconds(std::max(given.resume_grace_ms, 0));
  return endpoint;
}

tandem_notice& add_entity_notice(Object& endpoint, std::int32_t type, const Entity& entity) {
  tandem_notice& notice = endpoint.pending.add(type);
  notice.entity = entity.id().value();
  notice.text = entity.type().c_str();
  notice.client = entity.owner().value();
  return notice;
}

void add_disconnect_notice(Object& endpoint, ClientId client, Reason reason) {
  tandem_notice& notice = endpoint.pending.add(TANDEM_ON_DISCONNECTED);
  notice.client = client.value();
  notice.code = static_cast<std::int32_t>(reason.code);
  notice.text = endpoint.pending.storage.text_to_c(std::move(reason.text));
}

void follow_entities(Object& endpoint, EntityManager& entities) {
  endpoint.entities = &entities;
  endpoint.schema = entities.schema();
  entities.on_created([&endpoint](Entity& entity) { add_entity_notice(endpoint, TANDEM_ON_CREATED, entity); });
  entities.on_destroyed([&endpoint](Entity& entity, Removal removal) {
    const std::int32_t type = removal == Removal::destroyed ? TANDEM_ON_DESTROYED : TANDEM_ON_LEFT_VIEW;
    endpoint.pending.storage.fields_to_c(entity.properties(), add_entity_notice(endpoint, type, entity));
  });
  entities.on_owner_changed([&endpoint](Entity& entity, ClientId old) {
    add_entity_notice(endpoint, TANDEM_ON_OWNER_CHANGED, entity).number = old.value();
  });
}

void follow_server(Object& endpoint, Server& server) {
  follow_entities(endpoint, server.entities());
  server.on_connected([&](ClientId client) {
    tandem_notice& notice = endpoint.pending.add(TANDEM_ON_CONNECTED);
    notice.client = client.value();
    notice.number = server.admission().find(client)->user.value();
  });
  server.on_disconnected(
      [&endpoint](ClientId client, Reason reason) { add_disconnect_notice(endpoint, client, std::move(reason)); });
}

void follow_client(Object& endpoint, Client& client) {
  follow_entities(endpoint, client.entities());
  client.on_synced([&endpoint] { endpoint.pending.add(TANDEM_ON_SYNCED); });
  client.on_disconnected([&endpoint](Reason reason) { add_disconnect_notice(endpoint, {}, std::move(reason)); });
}

}  // namespace

tandem_status tandem_network_create(tandem_context* context, uint32_t latency_ms, double loss, tandem_handle* network) {
  return call(context, [&] {
    tandem_handle& result = *non_null(network, "network");
    if (!(loss >= 0 && loss <= 1)) fail(ErrorCode::out_of_range, "`loss` must be from 0 to 1");
    auto object = std::make_unique<Object>();
    object->network =
        std::make_shared<MemoryNetwork>(LinkConditions{.latency = milliseconds(latency_ms), .loss = loss});
    result = context->add(std::move(object));
  });
}

tandem_status tandem_network_advance(tandem_context* context, tandem_handle network, uint32_t milliseconds) {
  return call(context, [&] { context->network(network)->advance(std::chrono::milliseconds(milliseconds)); });
}

tandem_status tandem_server_create(tandem_context* context, tandem_handle schema, const tandem_server_options* options,
                                   tandem_handle* server) {
  return call(context, [&] {
    tandem_handle& result = *non_null(server, "server");
    const tandem_server_options wanted = options != nullptr ? *options : tandem_server_options{};
    ServerOptions chosen;
    auto endpoint = make_endpoint(*context, wanted, chosen);
    if (wanted.key != nullptr) chosen.key = must(ServerSecretKey::parse(wanted.key));
    if (wanted.ticket_key != nullptr) chosen.ticket_key = must(TicketPublicKey::parse(wanted.ticket_key));
    if (wanted.tick_rate != 0) chosen.tick_rate = wanted.tick_rate;
    chosen.max_clients = wanted.max_clients;
    follow_server(*endpoint, endpoint->server.emplace(context->schema(schema), std::move(chosen)));
    result = context->add(std::move(endpoint));
  });
}

tandem_status tandem_server_listen(tandem_context* context, tandem_handle server, const char* address, uint16_t* port) {
  return call(context, [&] {
    Server& found = context->server(server);
    must(found.listen(non_null(address, "address")));
    set_out(port, found.port());
  });
}

tandem_status tandem_server_tick(tandem_context* context, tandem_handle server) {
  return call(context, [&] {
    Server& found = context->server(server);
    context->idle_endpoint(server);
    found.tick();
  });
}

tandem_status tandem_server_disconnect(tandem_context* context, tandem_handle server, tandem_client_id client,
                                       uint16_t code, const char* text) {
  return call(context, [&] {
    must(context->server(server).disconnect(ClientId(client), {ReasonCode{code}, non_null(text, "text")}));
  });
}

tandem_status tandem_server_see_everywhere(tandem_context* context, tandem_handle server, tandem_client_id client,
                                           int32_t everywhere) {
  return call(context, [&] {
    Interest& interest = context->server(server).interest();
    const Scope scope = everywhere != 0 ? Scope::everywhere : Scope::watched;
    must(client != 0 ? interest.set_scope(ClientId(client), scope) : interest.set_scope(scope));
  });
}

tandem_status tandem_server_watch(tandem_context* context, tandem_handle server, tandem_client_id client,
                                  tandem_entity centre, float radius, uint64_t* watch) {
  return call(context, [&] {
    set_out(watch, must(context->server(server).interest().watch(ClientId(client), EntityId(centre), radius)).value());
  });
}

tandem_status tandem_server_unwatch(tandem_context* context, tandem_handle server, uint64_t watch) {
  return call(context, [&] { must(context->server(server).interest().unwatch(WatchId(watch))); });
}

tandem_status tandem_server_join(tandem_context* context, tandem_handle server, tandem_client_id client,
                                 uint64_t room) {
  return call(context, [&] { must(context->server(server).interest().join(ClientId(client), RoomId(room))); });
}

tandem_status tandem_server_leave(tandem_context* context, tandem_handle server, tandem_client_id client,
                                  uint64_t room) {
  return call(context, [&] { must(context->server(server).interest().leave(ClientId(client), RoomId(room))); });
}

tandem_status tandem_server_place(tandem_context* context, tandem_handle server, tandem_entity entity, uint64_t room) {
  return call(context, [&] { must(context->server(server).interest().place(EntityId(entity), RoomId(room))); });
}

tandem_status tandem_client_create(tandem_context* context, tandem_handle schema, const tandem_client_options* options,
                                   tandem_handle* client) {
  return call(context, [&] {
    tandem_handle& result = *non_null(client, "client");
    const tandem_client_options wanted = options != nullptr ? *options : tandem_client_options{};
    ClientOptions chosen;
    auto endpoint = make_endpoint(*context, wanted, chosen);
    if (wanted.server_key != nullptr) chosen.server_key = must(ServerPublicKey::parse(wanted.server_key));
    if (wanted.connect_timeout_ms != 0) chosen.connect_timeout = milliseconds(wanted.connect_timeout_ms);
    endpoint->client = schema != 0 ? Client(context->schema(schema), std::move(chosen)) : Client(std::move(chosen));
    follow_client(*endpoint, *endpoint->client);
    result = context->add(std::move(endpoint));
  });
}

tandem_status tandem_client_connect(tandem_context* context, tandem_handle client, const char* address,
                                    const char* ticket) {
  return call(context, [&] {
    Client& found = context->client(client);
    non_null(address, "address");
    if (ticket != nullptr) must(found.set_ticket(ticket));
    must(found.connect(address));
  });
}

tandem_status tandem_client_disconnect(tandem_context* context, tandem_handle client) {
  return call(context, [&] { context->client(client).disconnect(); });
}

tandem_status tandem_client_describe(tandem_context* context, tandem_handle client, tandem_client_info* info) {
  return call(context, [&] {
    const Client& found = context->client(client);
    const LinkStats stats = found.stats();
    *non_null(info, "info") = {.state = static_cast<std::int32_t>(found.state()),
                               .synced = static_cast<std::int32_t>(found.synced()),
                               .id = found.id().value(),
                               .tick_rate = found.tick_rate(),
                               .server_tick = found.server_tick(),
                               .round_trip_seconds = std::chrono::duration<double>(stats.round_trip).count(),
                               .loss = stats.loss};
  });
}

tandem_status tandem_poll(tandem_context* context, tandem_handle endpoint, const tandem_notice** notices,
                          size_t* count) {
  return call(context, [&] {
    Object& found = context->idle_endpoint(endpoint);
    if ((notices == nullptr) != (count == nullptr)) fail_as_null(notices == nullptr ? "notices" : "count");
    found.reads = {};
    found.delivered.storage = {};
    recycle(found.delivered.list);
    found.polling = true;
    const detail::ScopeExit done([&] { found.polling = false; });
    if (found.server) found.server->poll();
    if (found.client) found.client->poll();
    if (found.interpolation) found.interpolation->update();
    std::swap(found.pending, found.delivered);
    set_out<const tandem_notice*>(notices, found.delivered.list.data());
    set_out(count, found.delivered.list.size());
  });
}

tandem_status tandem_observe(tandem_context* context, tandem_handle endpoint, tandem_property property) {
  return call(context, [&] {
    Object& found = context->endpoint(endpoint);
    const PropertyId id = property_in(*found.schema, property).id;
    found.observers[property] = found.entities->on_changed(id, [&found, id](Entity& entity, const Property& old) {
      tandem_notice& notice = found.pending.add(TANDEM_ON_CHANGED);
      notice.entity = entity.id().value();
      notice.number = to_c(id);
      notice.value = found.pending.storage.to_c(entity.get(id));
      notice.old = found.pending.storage.to_c(old);
    });
  });
}
