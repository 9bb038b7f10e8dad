#include "client.hpp"

#include <emscripten/bind.h>

#include "options.hpp"
#include "script_transport.hpp"

namespace tandem::web {
namespace {

double milliseconds(std::chrono::microseconds time) { return static_cast<double>(time.count()) / 1000; }

/// With a null schema, it adopts the server's.
Js make_client(const Schema* schema, const Js& given, const Js& log) {
  ClientOptions options{
      .log = [log](LogLevel level, std::string_view line) { log(static_cast<int>(level), std::string(line)); }};
  std::string key_text;
  Options reader(given);
  reader.read("serverKey", key_text)
      .read("connectTimeout", options.connect_timeout)
      .read("timeout", options.timeout)
      .read("resumeGrace", options.resume_grace);
  // The default would be all that WebAssembly can address.
  options.max_memory_bytes = std::size_t{512} << 20;
  reader.read("maxMemoryBytes", options.max_memory_bytes);
  if (reader.has("serverKey")) {
    const Result<ServerPublicKey> key = ServerPublicKey::parse(key_text);
    key ? void(options.server_key = *key) : reader.fail("serverKey", key.error());
  }
  if (!reader.status()) return to_js(reader.status());
  return Js(std::make_shared<ScriptClient>(schema != nullptr ? Client(*schema, options) : Client(options)));
}

Js connect(ScriptClient& self, const Js& dial) {
  return to_js(self.client.connect([dial](std::string_view address) -> Result<std::unique_ptr<Transport>> {
    const Js made = dial(std::string(address));
    if (made.isString()) return Error{ErrorCode::invalid_argument, made.as<std::string>()};
    return {std::make_unique<ScriptTransport>(made)};
  }));
}

Js simulate(ScriptClient& self, const Js& given) {
  LinkConditions link;
  Options reader(given);
  reader.read("latency", link.latency)
      .read("jitter", link.jitter)
      .read("loss", link.loss)
      .read("duplicate", link.duplicate)
      .read("seed", link.seed);
  if (reader.status()) self.client.simulate(link);
  return to_js(reader.status());
}

Js stats(const ScriptClient& self) {
  const LinkStats link = self.client.stats();
  Js all = Js::object();
  all.set("roundTrip", milliseconds(link.round_trip));
  all.set("loss", link.loss);
  all.set("lossIn", link.loss_in);
  for (const auto& [name, count] : {std::pair("bytesSent", link.bytes_sent),
                                    {"bytesReceived", link.bytes_received},
                                    {"packetsSent", link.packets_sent},
                                    {"packetsReceived", link.packets_received},
                                    {"updatesDeferred", link.updates_deferred},
                                    {"desyncs", link.desyncs},
                                    {"resumes", link.resumes}})
    all.set(name, static_cast<double>(count));
  return all;
}

Result<Row> row_of(const Js& command, const Js& body) {
  const Result<Shape> shape = Shape::parse(command["body"]);
  return shape ? to_row(body, *shape) : shape.error();
}

Js send(ScriptClient& self, const Js& command, const Js& body, std::uint64_t target) {
  const Result<Row> row = row_of(command, body);
  if (!row) return to_js(row.error());
  const Delivery delivery = command["unreliable"].isTrue() ? Delivery::unreliable : Delivery::reliable;
  return to_js(
      self.client.messages().send(Command<>{command["name"].as<std::string>(), delivery}, *row, EntityId(target)));
}

Js ask(ScriptClient& self, const Js& command, const Js& body, std::uint64_t target, const Js& on_reply) {
  const Result<Row> row = row_of(command, body);
  if (!row) return to_js(row.error());
  const Result<Shape> shape = Shape::parse(command["reply"]);
  if (!shape) return to_js(shape.error());
  const auto answer = [shape = *shape, on_reply](const Result<Row>& reply) {
    const Result<Js> values = reply ? from_row(*reply, shape) : reply.error();
    on_reply(values ? *values : to_js(values.error()));
  };
  return to_js(
      self.client.messages().ask(Command<>{command["name"].as<std::string>()}, *row, EntityId(target), answer));
}

}  // namespace

std::vector<const Entity*> ScriptClient::all() const {
  std::vector<const Entity*> entities;
  for (const Entity& entity : client.entities()) entities.push_back(&entity);
  return entities;
}

Js ScriptClient::on(const std::string& name, const Js& body, const Js& callback) {
  return listen(client.messages(), name, body, callback);
}

int ScriptClient::on_created(const Js& callback) {
  return keep(client.entities().on_created([this, callback](Entity& entity) { lend(entity, callback); }));
}

int ScriptClient::on_destroyed(const Js& callback) {
  return keep(client.entities().on_destroyed(
      [this, callback](Entity& entity, Removal removal) { lend(entity, callback, static_cast<int>(removal)); }));
}

int ScriptClient::on_owner_changed(const Js& callback) {
  return keep(client.entities().on_owner_changed(
      [this, callback](Entity& entity, ClientId old) { lend(entity, callback, old.value()); }));
}

Js ScriptClient::on_changed(std::uint64_t key, const Js& callback) {
  const auto info = find_property(schema(), key);
  if (!info) return to_js(info.error());
  return Js(keep(client.entities().on_changed(
      (*info)->id, [this, callback](Entity& entity, const Property& old) { lend(entity, callback, to_js(old)); })));
}

int ScriptClient::on_synced(const Js& callback) {
  return keep(client.on_synced([callback] { callback(); }));
}

int ScriptClient::on_disconnected(const Js& callback) {
  return keep(client.on_disconnected(
      [callback](const Reason& reason) { callback(static_cast<int>(reason.code), reason.text); }));
}

EMSCRIPTEN_BINDINGS(client) {
  using Self = ScriptClient;
  emscripten::function("makeClient", make_client, emscripten::allow_raw_pointers());
  emscripten::class_<Self, emscripten::base<View>>("Client")
      .smart_ptr<std::shared_ptr<Self>>("Client")
      .function(
          "schema", +[](const Self& self) { return std::make_shared<Schema>(self.client.schema()); })
      .function("connect", connect)
      .function(
          "setTicket", +[](Self& self, const std::string& ticket) { return to_js(self.client.set_ticket(ticket)); })
      .function(
          "poll", +[](Self& self) { self.client.poll(); })
      .function(
          "disconnect", +[](Self& self) { self.client.disconnect(); })
      .function("simulate", simulate)
      .function(
          "state", +[](const Self& self) { return static_cast<int>(self.client.state()); })
      .function(
          "id", +[](const Self& self) { return self.client.id().value(); })
      .function(
          "synced", +[](const Self& self) { return self.client.synced(); })
      .function(
          "serverTick", +[](const Self& self) { return static_cast<double>(self.client.server_tick()); })
      .function(
          "tickRate", +[](const Self& self) { return self.client.tick_rate(); })
      .function(
          "timeScale", +[](const Self& self) { return self.client.time_scale(); })
      .function("stats", stats)
      .function("send", send)
      .function("ask", ask)
      .function("on", &Self::on)
      .function("onCreated", &Self::on_created)
      .function("onDestroyed", &Self::on_destroyed)
      .function("onOwnerChanged", &Self::on_owner_changed)
      .function("onChanged", &Self::on_changed)
      .function("onSynced", &Self::on_synced)
      .function("onDisconnected", &Self::on_disconnected);
}

}  // namespace tandem::web
