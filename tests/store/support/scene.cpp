#include "store/support/scene.hpp"

#include <algorithm>

#include <tandem/ticket.hpp>

Result<Host*> Scene::open(StoreOptions options, const std::optional<Schema>& other_schema) {
  ServerOptions server_options{.network = &network, .log = [](LogLevel, std::string_view) {}};
  if (tickets) server_options.ticket_key = signing_key.public_key();
  Host& host = hosts_.emplace_back(other_schema.value_or(schema), server_options);
  options.signing_key = signing_key;
  options.log = [&host](LogLevel, std::string_view line) { host.log.append(line).append("\n"); };
  auto store = Store::open(host.server, options);
  if (!store) {
    hosts_.pop_back();
    return store.error();
  }
  host.store = *std::move(store);
  host.store->on_joined([&host](ClientId client, const std::vector<EntityId>& ids) { host.joined[client] = ids; });
  return &host;
}

Host& Scene::start(const StoreOptions& options, const std::optional<Schema>& other_schema) {
  const Result<Host*> opened = open(options, other_schema);
  REQUIRE_OK(opened);
  Host& host = **opened;
  REQUIRE_OK(host.store->load());
  return serve(host);
}

Host& Scene::serve(Host& host) {
  REQUIRE_OK(host.server.listen("127.0.0.1:0"));
  host.address = "127.0.0.1:" + std::to_string(host.server.port());
  host.store->announce(host.address);
  return host;
}

void Scene::crash(Host& host) {
  hosts_.remove_if([&](const Host& each) { return &each == &host; });
}

void Scene::stop(Host& host) {
  host.server.close();
  REQUIRE_OK(host.store->close());
  crash(host);
}

Client& Scene::connect(const std::string& address, const std::string& ticket) {
  Client& client =
      clients_.emplace_back(schema, ClientOptions{.network = &network, .log = [](LogLevel, std::string_view) {}});
  client.on_disconnected([this, &client](const Reason& reason) { endings[&client] = reason; });
  if (!ticket.empty()) REQUIRE_OK(client.set_ticket(ticket));
  REQUIRE_OK(client.connect(address));
  return client;
}

Client& Scene::connect(Host& host, std::uint64_t user) {
  return connect(host.address,
                 user == 0 ? "" : *mint_ticket(signing_key, {UserId(user), host.server.public_key(), "pass", 1h}));
}

Client& Scene::join(Host& host, std::uint64_t user) {
  Client& client = connect(host, user);
  until([&] { return client.id() && host.joined.contains(client.id()); });
  return client;
}

void Scene::step() {
  for (Host& host : hosts_) {
    host.server.poll();
    host.store->poll();
    if (host.content) host.content->update(0.005);
    host.server.tick();
    host.store->after_tick();
  }
  network.advance(5ms);
  for (Client& client : clients_) client.poll();
}

void Scene::until(const std::function<bool()>& holds) {
  wait_until(holds, [this] { step(); });
}

void Scene::save(Host& host) {
  bool durable = false;
  host.store->when_durable([&] { durable = true; });
  until([&] { return durable; });
}

Result<SavedUser> Scene::read_user(Host& host, std::uint64_t user) {
  std::optional<Result<SavedUser>> outcome;
  host.store->read_user(UserId(user), [&](const Result<SavedUser>& read) { outcome = read; });
  until([&] { return outcome.has_value(); });
  return *outcome;
}

Result<SavedEntity> Scene::edit_offline(Host& host, const OfflineEdit& edit) {
  std::optional<Result<SavedEntity>> outcome;
  host.store->edit_offline(edit, [&](const Result<SavedEntity>& edited) { outcome = edited; });
  until([&] { return outcome.has_value(); });
  return *outcome;
}

Property value_in(const SavedEntity& entity, std::string_view name) {
  const auto found = std::ranges::find(entity.properties, name, &NamedValue::name);
  return found != entity.properties.end() ? found->value : Property();
}
