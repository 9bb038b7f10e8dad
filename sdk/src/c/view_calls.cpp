// Views on a client, and rewinds on a server.

#include <tandem/lag_compensation.hpp>

#include "c/named.hpp"
#include "c/view.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

struct Rewind final : World {
  static constexpr const char* sort = "a rewind";

  const Entity* find(EntityId id) override { return server ? server->entities().find(id) : nullptr; }
  void for_each(const std::function<void(const Entity&)>& visit) override {
    if (!server) return;
    for (const Entity& entity : server->entities()) visit(entity);
  }
  void show(const Entity& entity, const PropertyInfo& info, void* stored) override {
    visit_blendable(
        info, [&]<class T>(Key<T> key) { *static_cast<T*>(stored) = past->seen_by(client, claim).get(entity, key); });
  }

  Handle<Server> server;
  std::optional<LagCompensation> past;
  ClientId client;
  Moment claim = 0;
};

}  // namespace

Subscription View::subscribe(const Event<>& event) {
  return view->on(
      event, [this, name = event.name](const Row& body, EntityId subject) { pending.add_event(name, body, subject); });
}

Row View::stats(ClientId /*client*/) {
  return {{"moment", view->moment()},
          {"delay_ms", view->delay().count() * 1000},
          {"server_moment", view->clock().now()},
          {"jitter_ms", view->clock().jitter().count() * 1000}};
}

tandem_status tandem_view_create(tandem_context* context, tandem_handle endpoint, const tandem_field* options,
                                 size_t option_count, tandem_handle* view) {
  return call(context, [&] {
    InterpolationOptions chosen;
    NamedOptions(options, option_count)
        .read("min_delay_ms", chosen.min_delay)
        .read("max_delay_ms", chosen.max_delay)
        .read("max_extrapolation_ms", chosen.max_extrapolation)
        .read("handover_ms", chosen.handover)
        .finish();
    context->make<View>(view, [&](View& made) {
      Endpoint& source = context->endpoint(endpoint);
      made.view = source.replay ? Interpolation(*source.replay) : Interpolation(context->client(endpoint), chosen);
      made.schema = source.schema;
      made.source = endpoint;
      made.view->on_created([&made](const Entity& entity) { made.pending.add(TANDEM_ON_CREATED, entity); });
      made.view->on_destroyed(std::bind_front(&Notices::add_removal, &made.pending));
    });
  });
}

tandem_status tandem_view_add(tandem_context* context, tandem_handle view, tandem_property property,
                              const tandem_teleports* teleports) {
  return call(context, [&] {
    auto& found = context->get<View>(view);
    found.view->add(property_in(*found.schema, property).id, teleports_in(*found.schema, teleports));
  });
}

tandem_status tandem_view_moment(tandem_context* context, tandem_handle view, double* moment) {
  return call(context, [&] { *non_null(moment, "moment") = context->get<View>(view).view->moment(); });
}

tandem_status tandem_rewind_create(tandem_context* context, tandem_handle server, const tandem_field* options,
                                   size_t option_count, tandem_handle* rewind) {
  return call(context, [&] {
    LagCompensationOptions chosen;
    NamedOptions(options, option_count).read("window_ms", chosen.window).read("slack_ms", chosen.slack).finish();
    context->make<Rewind>(rewind, [&](Rewind& made) {
      made.server = context->server(server).handle();
      made.past.emplace(*made.server, chosen);
      made.schema = context->schema(server);
    });
  });
}

tandem_status tandem_rewind_add(tandem_context* context, tandem_handle rewind, tandem_property property,
                                const tandem_teleports* teleports) {
  return call(context, [&] {
    auto& found = context->get<Rewind>(rewind);
    visit_blendable(blendable_in(*found.schema, property),
                    [&](auto key) { found.past->add(key, teleports_in(*found.schema, teleports)); });
  });
}

tandem_status tandem_rewind_to(tandem_context* context, tandem_handle rewind, tandem_client_id client, double moment) {
  return call(context, [&] {
    auto& found = context->get<Rewind>(rewind);
    found.reads = {};
    found.client = ClientId(client);
    found.claim = moment;
  });
}
