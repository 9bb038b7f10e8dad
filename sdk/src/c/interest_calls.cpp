// What each client sees, and what it is sent first.

#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

static_assert(TANDEM_AXES_XZ == int(Axes::xz) && TANDEM_HIDDEN == int(Visibility::hidden));

DVec3 point_from_c(const double* centre) { return fixed_from_c<DVec3>(non_null(centre, "centre")); }

}  // namespace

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

tandem_status tandem_server_set_position(tandem_context* context, tandem_handle server,
                                         const tandem_property* properties, size_t count, uint32_t axes) {
  return call(context, [&] {
    Interest& interest = context->server(server).interest();
    std::vector<PropertyId> ids;
    for (const tandem_property property : non_null(properties, count, "properties"))
      ids.push_back(property_in(context->schema(server), property).id);
    must(interest.set_position(ids, checked_enum(axes, Axes::xz, "axes")));
  });
}

tandem_status tandem_server_watch_point(tandem_context* context, tandem_handle server, tandem_client_id client,
                                        const double* centre, float radius, uint64_t* watch) {
  return call(context, [&] {
    set_out(watch,
            must(context->server(server).interest().watch(ClientId(client), point_from_c(centre), radius)).value());
  });
}

tandem_status tandem_server_move_watch(tandem_context* context, tandem_handle server, uint64_t watch,
                                       const double* centre) {
  return call(context, [&] { must(context->server(server).interest().move(WatchId(watch), point_from_c(centre))); });
}

tandem_status tandem_server_spectate(tandem_context* context, tandem_handle server, tandem_client_id spectator,
                                     tandem_client_id player) {
  return call(context,
              [&] { must(context->server(server).interest().spectate(ClientId(spectator), ClientId(player))); });
}

tandem_status tandem_server_set_visibility(tandem_context* context, tandem_handle server, tandem_entity entity,
                                           uint32_t to, uint64_t whom, uint32_t visibility) {
  return call(context, [&] {
    Interest& interest = context->server(server).interest();
    const Visibility rule = checked_enum(visibility, Visibility::hidden, "visibility");
    const To::Kind kind = to_from_c(to, whom, To::Kind::room).kind;
    if (kind == To::Kind::everyone) return must(interest.set_visibility(EntityId(entity), rule));
    if (kind == To::Kind::room) return must(interest.set_visibility(EntityId(entity), RoomId(whom), rule));
    must(interest.set_visibility(EntityId(entity), ClientId(static_cast<std::uint32_t>(whom)), rule));
  });
}

tandem_status tandem_server_set_predicate(tandem_context* context, tandem_handle server, tandem_predicate predicate,
                                          void* user) {
  return call(context, [&] {
    Interest& interest = context->server(server).interest();
    ScopedSubscription& subscription = context->endpoint(server).predicate;
    subscription.cancel();
    if (predicate == nullptr) return;
    subscription = interest.set_predicate([predicate, user](ClientId client, const Entity& entity) {
      return predicate(user, client.value(), entity.id().value()) != 0;
    });
  });
}

tandem_status tandem_server_recheck(tandem_context* context, tandem_handle server, tandem_client_id client,
                                    tandem_entity entity) {
  return call(context, [&] {
    Interest& interest = context->server(server).interest();
    if (client != 0) must(interest.recheck(ClientId(client)));
    if (entity != 0) must(interest.recheck(EntityId(entity)));
  });
}

tandem_status tandem_server_sees(tandem_context* context, tandem_handle server, tandem_client_id client,
                                 tandem_entity entity, tandem_property property, int32_t* result) {
  return call(context, [&] {
    const Interest& interest = context->server(server).interest();
    const bool sees = property == 0 ? interest.sees(ClientId(client), EntityId(entity))
                                    : interest.sees(ClientId(client), EntityId(entity),
                                                    property_in(context->schema(server), property).id);
    *non_null(result, "result") = sees ? 1 : 0;
  });
}

tandem_status tandem_server_set_budget(tandem_context* context, tandem_handle server, tandem_client_id client,
                                       uint32_t bytes_per_second) {
  return call(context, [&] { must(context->server(server).pacing().set_budget(ClientId(client), bytes_per_second)); });
}

tandem_status tandem_server_set_send_rate(tandem_context* context, tandem_handle server, tandem_client_id client,
                                          int32_t snapshots_per_second) {
  return call(context,
              [&] { must(context->server(server).pacing().set_send_rate(ClientId(client), snapshots_per_second)); });
}

tandem_status tandem_server_set_type_importance(tandem_context* context, tandem_handle server, const char* type,
                                                float importance) {
  return call(context,
              [&] { must(context->server(server).pacing().set_importance(non_null(type, "type"), importance)); });
}

tandem_status tandem_server_set_importance(tandem_context* context, tandem_handle server, tandem_entity entity,
                                           float importance) {
  return call(context, [&] { must(context->server(server).pacing().set_importance(EntityId(entity), importance)); });
}

tandem_status tandem_server_set_interval(tandem_context* context, tandem_handle server, const char* type,
                                         uint32_t ticks) {
  return call(context, [&] { must(context->server(server).pacing().set_interval(non_null(type, "type"), ticks)); });
}

tandem_status tandem_server_set_interval_beyond(tandem_context* context, tandem_handle server, float distance,
                                                uint32_t ticks) {
  return call(context, [&] { must(context->server(server).pacing().set_interval_beyond(distance, ticks)); });
}

tandem_status tandem_server_link(tandem_context* context, tandem_handle server, const tandem_entity* entities,
                                 size_t count) {
  return call(context, [&] {
    std::vector<EntityId> ids;
    for (const tandem_entity entity : non_null(entities, count, "entities")) ids.emplace_back(entity);
    must(context->server(server).pacing().link(ids));
  });
}
