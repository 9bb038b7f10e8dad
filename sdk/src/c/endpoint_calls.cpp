// Servers and clients, and their callbacks as notices.

#include "base/recycle.hpp"
#include "c/context.hpp"
#include "c/named.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

using std::chrono::milliseconds;

static_assert(TANDEM_RESUMING == int(ClientState::resuming));

/// Applies what both sides' options have in common.
template <class Given, class Options>
void read_shared_options(tandem_context& context, const Given& given, NamedOptions& more, Endpoint& endpoint,
                         Options& options) {
  if (given.network != 0) endpoint.network = context.network(given.network);
  options.network = endpoint.network.get();
  options.log = context.log;
  if (given.timeout_ms != 0) options.timeout = milliseconds(given.timeout_ms);
  if (given.resume_grace_ms != 0) options.resume_grace = milliseconds(std::max(given.resume_grace_ms, 0));
  more.read("timeout_ms", options.timeout)
      .read("resume_grace_ms", options.resume_grace)
      .read("max_message_bytes", options.max_message_bytes)
      .read("max_queued_bytes", options.max_queued_bytes);
}

void read_server_options(const tandem_server_options& given, NamedOptions& more, ServerOptions& options) {
  if (given.key != nullptr) options.key = must(ServerSecretKey::parse(given.key));
  if (given.ticket_key != nullptr) options.ticket_key = must(TicketPublicKey::parse(given.ticket_key));
  if (given.tick_rate != 0) options.tick_rate = given.tick_rate;
  options.max_clients = given.max_clients;
  more.read("tick_rate", options.tick_rate)
      .read("send_rate", options.send_rate)
      .read("threads", options.threads)
      .read("max_clients", options.max_clients)
      .read("bytes_per_second", options.bytes_per_second)
      .read("checks_per_second", options.checks_per_second)
      .read("admission_timeout_ms", options.admission_timeout)
      .read("commands_per_tick", options.commands_per_tick)
      .read("view_changes_per_tick", options.view_changes_per_tick)
      .read("connections_per_address", options.limits.connections_per_address)
      .read("half_open_connections", options.limits.half_open_connections)
      .read("handshakes_per_poll", options.limits.handshakes_per_poll)
      .read("datagrams_per_second", options.limits.datagrams_per_second)
      .finish();
}

void read_client_options(const tandem_client_options& given, NamedOptions& more, ClientOptions& options) {
  if (given.server_key != nullptr) options.server_key = must(ServerPublicKey::parse(given.server_key));
  if (given.connect_timeout_ms != 0) options.connect_timeout = milliseconds(given.connect_timeout_ms);
  more.read("connect_timeout_ms", options.connect_timeout)
      .read("max_entities", options.max_entities)
      .read("max_properties", options.max_properties)
      .read("max_entity_bytes", options.max_entity_bytes)
      .read("max_memory_bytes", options.max_memory_bytes)
      .finish();
}

double checked_loss(double loss) {
  if (!(loss >= 0 && loss <= 1)) fail(ErrorCode::out_of_range, "`loss` must be from 0 to 1");
  return loss;
}

void add_disconnect_notice(Endpoint& endpoint, ClientId client, Reason reason) {
  tandem_notice& notice = endpoint.pending.add(TANDEM_ON_DISCONNECTED);
  notice.client = client.value();
  notice.code = static_cast<std::int32_t>(reason.code);
  notice.text = endpoint.pending.storage.text_to_c(std::move(reason.text));
}

void follow_server(Endpoint& endpoint, Server& server) {
  endpoint.follow(server.entities());
  server.on_connected([&](ClientId client) {
    tandem_notice& notice = endpoint.pending.add(TANDEM_ON_CONNECTED);
    notice.client = client.value();
    notice.number = server.admission().find(client)->user.value();
  });
  server.on_disconnected(
      [&endpoint](ClientId client, Reason reason) { add_disconnect_notice(endpoint, client, std::move(reason)); });
}

void follow_client(Endpoint& endpoint, Client& client) {
  endpoint.follow(client.entities());
  client.on_synced([&endpoint] { endpoint.pending.add(TANDEM_ON_SYNCED); });
  client.on_disconnected([&endpoint](Reason reason) { add_disconnect_notice(endpoint, {}, std::move(reason)); });
}

}  // namespace

tandem_status tandem_network_create(tandem_context* context, uint32_t latency_ms, double loss, tandem_handle* network) {
  return call(context, [&] {
    context->make<Object>(network, [&](Object& object) {
      object.network = std::make_shared<MemoryNetwork>(
          LinkConditions{.latency = milliseconds(latency_ms), .loss = checked_loss(loss)});
    });
  });
}

tandem_status tandem_network_advance(tandem_context* context, tandem_handle network, uint32_t milliseconds) {
  return call(context, [&] { context->network(network)->advance(std::chrono::milliseconds(milliseconds)); });
}

tandem_status tandem_server_create(tandem_context* context, tandem_handle schema, const tandem_server_options* options,
                                   tandem_handle* server) {
  return tandem_server_create_with(context, schema, options, nullptr, 0, server);
}

tandem_status tandem_server_create_with(tandem_context* context, tandem_handle schema,
                                        const tandem_server_options* options, const tandem_field* more,
                                        size_t more_count, tandem_handle* server) {
  return call(context, [&] {
    context->make<Endpoint>(server, [&](Endpoint& endpoint) {
      const tandem_server_options given = options != nullptr ? *options : tandem_server_options{};
      NamedOptions named(more, more_count);
      ServerOptions chosen;
      read_shared_options(*context, given, named, endpoint, chosen);
      read_server_options(given, named, chosen);
      follow_server(endpoint, endpoint.server.emplace(context->schema(schema), std::move(chosen)));
    });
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
    const auto busy = context->enter(context->endpoint(server));
    found.tick();
  });
}

tandem_status tandem_server_set_time_scale(tandem_context* context, tandem_handle server, double scale) {
  return call(context, [&] { must(context->server(server).set_time_scale(scale)); });
}

tandem_status tandem_client_create(tandem_context* context, tandem_handle schema, const tandem_client_options* options,
                                   tandem_handle* client) {
  return tandem_client_create_with(context, schema, options, nullptr, 0, client);
}

tandem_status tandem_client_create_with(tandem_context* context, tandem_handle schema,
                                        const tandem_client_options* options, const tandem_field* more,
                                        size_t more_count, tandem_handle* client) {
  return call(context, [&] {
    context->make<Endpoint>(client, [&](Endpoint& endpoint) {
      const tandem_client_options given = options != nullptr ? *options : tandem_client_options{};
      NamedOptions named(more, more_count);
      ClientOptions chosen;
      read_shared_options(*context, given, named, endpoint, chosen);
      read_client_options(given, named, chosen);
      endpoint.client = schema != 0 ? Client(context->schema(schema), std::move(chosen)) : Client(std::move(chosen));
      follow_client(endpoint, *endpoint.client);
    });
  });
}

tandem_status tandem_client_simulate(tandem_context* context, tandem_handle client, uint32_t latency_ms,
                                     uint32_t jitter_ms, double loss) {
  return call(context, [&] {
    context->client(client).simulate({milliseconds(latency_ms), milliseconds(jitter_ms), checked_loss(loss)});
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
    auto& found = context->get<Polled>(endpoint);
    const auto busy = context->enter(found);
    if ((notices == nullptr) != (count == nullptr)) fail_as_null(notices == nullptr ? "notices" : "count");
    found.reads = {};
    found.delivered.storage = {};
    recycle(found.delivered.list);
    found.poll();
    std::swap(found.pending, found.delivered);
    set_out<const tandem_notice*>(notices, found.delivered.list.data());
    set_out(count, found.delivered.list.size());
  });
}

tandem_status tandem_observe(tandem_context* context, tandem_handle endpoint, tandem_property property) {
  return call(context, [&] {
    Endpoint& found = context->endpoint(endpoint);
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
