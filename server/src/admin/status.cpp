#include <cmath>

#include <tandem/data/dump.hpp>
#include <tandem/data/load.hpp>

#include "admin/api.hpp"

namespace tandem::dedicated::admin {
namespace {

double milliseconds(Seconds time) { return std::round(time.count() * 1e6) / 1e3; }

Json by_name(const std::vector<ByteCount>& counts) {
  Json bytes = Json::object();
  for (const ByteCount& count : counts) bytes[count.name] = count.bytes;
  return bytes;
}

}  // namespace

Json read_status(Context& context, const ApiCall& /*call*/) {
  Json status;
  TickTimes times;
  on_main_thread(context, [&] {
    const ClientStats total = context.server.stats().total();
    times = context.times;
    status = {{"run", this_run()},
              {"tick", context.server.current_tick()},
              {"tick_rate", context.server.tick_rate()},
              {"entities", context.server.entities().size()},
              {"clients", context.health.players.load()},
              {"bytes_sent", total.bytes_sent},
              {"bytes_received", total.bytes_received},
              {"overruns", times.overruns},
              {"saving", context.store != nullptr},
              {"obstacle", context.health.unready_reason()}};
  });
  Json& recent = status["tick_ms"] = Json::array();
  for (std::size_t age = std::min<std::size_t>(times.count, times.recent.size()); age-- > 0;)
    recent.push_back(milliseconds(Seconds(times.before(age))));
  return status;
}

Json read_schema(Context& context, const ApiCall& /*call*/) {
  std::vector<const PropertyInfo*> infos;
  Json types = Json::array();
  on_main_thread(context, [&] {
    const Schema& schema = context.server.entities().schema();
    for (std::size_t i = 0; i < schema.property_count(); ++i) infos.push_back(&schema.property(i));
    for (std::size_t i = 0; i < schema.type_count(); ++i) types.push_back(schema.type(i).name);
  });
  Json properties = Json::array();
  for (const PropertyInfo* info : infos) {
    properties.push_back({{"name", info->name},
                          {"type", name_of(*info)},
                          {"audience", data::audience_names.at(static_cast<std::size_t>(info->options.audience))},
                          {"default", Json::parse(data::to_json(info->options.default_value))}});
  }
  return {{"properties", properties}, {"types", types}};
}

Json read_bandwidth(Context& context, const ApiCall& /*call*/) {
  Json bandwidth;
  on_main_thread(context, [&] {
    context.sampler.watch();
    bandwidth = {{"tick", context.server.current_tick()},
                 {"sampled_ticks", context.sampler.sampled_ticks()},
                 {"by_property", by_name(context.server.stats().bytes_by_property())},
                 {"by_type", by_name(context.server.stats().bytes_by_type())}};
  });
  return bandwidth;
}

Json list_clients(Context& context, const ApiCall& /*call*/) {
  std::vector<std::tuple<ClientId, UserId, ClientStats>> found;
  on_main_thread(context, [&] {
    for (const ClientId client : context.server.clients()) {
      const Applicant* applicant = context.server.admission().find(client);
      const Result<ClientStats> stats = context.server.stats().client(client);
      if (applicant != nullptr && stats) found.emplace_back(client, applicant->user, *stats);
    }
  });
  Json clients = Json::array();
  for (const auto& [client, user, stats] : found) {
    clients.push_back({{"id", client.value()},
                       {"user", user ? Json(std::to_string(user.value())) : Json()},
                       {"connected", stats.connected},
                       {"round_trip_ms", milliseconds(stats.round_trip)},
                       {"loss", stats.loss},
                       {"entities_in_view", stats.entities_in_view},
                       {"bytes_sent", stats.bytes_sent},
                       {"bytes_received", stats.bytes_received}});
  }
  return {{"clients", std::move(clients)}};
}

Json kick_client(Context& context, const ApiCall& call) {
  const ClientId client(call.number<std::uint32_t>("id", 0, 1));
  const Reason reason{ReasonCode::kicked, call.text("reason", "kicked by an operator")};
  on_main_thread(context, [&] {
    require_client(context.server, client);
    context.server.disconnect(client, reason);
  });
  log(LogLevel::info, "admin: kicked client " + std::to_string(client.value()));
  return Json::object();
}

}  // namespace tandem::dedicated::admin
