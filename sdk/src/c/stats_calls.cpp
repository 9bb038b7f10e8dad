#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

Row link_stats(const LinkStats& link) {
  return {{"round_trip_ms", std::chrono::duration<double, std::milli>(link.round_trip).count()},
          {"loss", link.loss},
          {"loss_in", link.loss_in},
          {"bytes_sent", link.bytes_sent},
          {"bytes_received", link.bytes_received},
          {"packets_sent", link.packets_sent},
          {"packets_received", link.packets_received},
          {"updates_deferred", link.updates_deferred},
          {"desyncs", link.desyncs},
          {"resumes", link.resumes}};
}

Row server_stats(Server& server, ClientId client) {
  const ClientStats counts = client ? must(server.stats().client(client)) : server.stats().total();
  Row row = link_stats(counts);
  row.insert(row.end(), {{"updates_sent", counts.updates_sent},
                         {"entities_in_view", std::uint64_t{counts.entities_in_view}},
                         {"tick", server.current_tick()},
                         {"tick_rate", server.tick_rate()},
                         {"time_scale", server.time_scale()},
                         {"settled", server.settled()}});
  if (client) {
    row.insert(row.end(), {{"connected", counts.connected}, {"send_rate", counts.send_rate}});
    return row;
  }
  for (const auto& [name, bytes] : server.stats().bytes_by_property()) row.push_back({"property:" + name, bytes});
  for (const auto& [name, bytes] : server.stats().bytes_by_type()) row.push_back({"type:" + name, bytes});
  return row;
}

}  // namespace

Row Endpoint::stats(ClientId about) {
  if (server) return server_stats(*server, about);
  if (replay) {
    return {{"tick", replay->tick()},
            {"first_tick", replay->first_tick()},
            {"last_tick", replay->last_tick()},
            {"tick_rate", replay->tick_rate()},
            {"is_cut_off", replay->is_cut_off()},
            {"recorded_by", replay->recorded_by().value()}};
  }
  Row row = link_stats(client->stats());
  row.insert(row.end(), {{"tick", client->server_tick()},
                         {"tick_rate", client->tick_rate()},
                         {"time_scale", client->time_scale()},
                         {"session", client->session()}});
  return row;
}

tandem_status tandem_stats(tandem_context* context, tandem_handle handle, tandem_client_id client,
                           const tandem_field** fields, size_t* count) {
  return call(context, [&] {
    non_null(fields, "fields");
    non_null(count, "count");
    const Row row = context->get<Object>(handle).stats(ClientId(client));
    tandem_notice listed{};
    context->stats = {};
    context->stats.fields_to_c(row, listed);
    *fields = listed.fields;
    *count = listed.field_count;
  });
}

tandem_status tandem_server_itemize(tandem_context* context, tandem_handle server, int32_t on) {
  return call(context, [&] { context->server(server).stats().itemize(on != 0); });
}
