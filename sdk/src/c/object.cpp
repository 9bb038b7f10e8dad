#include "c/object.hpp"

#include "base/describe.hpp"

namespace tandem::c {

void fail_as_gone(tandem_entity id) {
  fail(ErrorCode::not_found, detail::describe(EntityId(id)) + " is not here: it is gone, out of view, or never was");
}

const PropertyInfo& blendable_in(const Schema& schema, tandem_property property) {
  const PropertyInfo& info = property_in(schema, property);
  if (is_blendable(info.kind)) return info;
  fail(ErrorCode::wrong_type,
       "property " + detail::in_quotes(info.name) + " is " + name_of(info) + ", which has no values in between");
}

Teleports teleports_in(const Schema& schema, const tandem_teleports* teleports) {
  Teleports result;
  if (teleports == nullptr) return result;
  if (std::isnan(teleports->beyond)) fail(ErrorCode::out_of_range, "`beyond` is not a number");
  if (teleports->beyond != 0) result.beyond = std::max(teleports->beyond, 0.0);
  if (teleports->counter != 0) result.counter = property_in(schema, teleports->counter).id;
  return result;
}

Row Object::stats(ClientId /*client*/) { fail(ErrorCode::invalid_argument, "that handle has no statistics"); }

Property World::get(const Entity& entity, const PropertyInfo& info) {
  Property own = entity.get(info.id);
  if (!is_fixed(own.kind()) || own.empty()) return own;
  return visit_fixed(info.kind, [&]<class T>(T) {
    T value = own.stored<T>();
    show(entity, info, &value);
    return Property(value);
  });
}

Entity& World::writable(tandem_entity /*id*/) {
  fail(ErrorCode::read_only, "a view, a prediction or a rewind can only be read; write to its endpoint");
}

void World::destroy(Entity& entity) {
  fail(ErrorCode::read_only, "only the server can destroy " + detail::describe(entity.id()));
}

void Endpoint::follow(EntityManager& followed) {
  entities = &followed;
  schema = followed.schema();
  followed.on_created([this](Entity& entity) { pending.add(TANDEM_ON_CREATED, entity); });
  followed.on_destroyed([this](Entity& entity, Removal removal) { pending.add_removal(entity, removal); });
  followed.on_owner_changed(
      [this](Entity& entity, ClientId old) { pending.add(TANDEM_ON_OWNER_CHANGED, entity).number = old.value(); });
}

Entity& Endpoint::writable(tandem_entity id) {
  Entity* entity = entities->find(EntityId(id));
  if (entity == nullptr) fail_as_gone(id);
  return *entity;
}

void Endpoint::destroy(Entity& entity) {
  if (!entities->destroy(entity.id())) World::destroy(entity);
}

void Endpoint::poll() {
  if (server) server->poll();
  if (client) client->poll();
  if (interpolation) interpolation->update();
}

Subscription Endpoint::subscribe(const Event<>& event) {
  if (server) fail(ErrorCode{TANDEM_BAD_HANDLE}, "the handle does not name a client: a server gets no events");
  return (client ? client->messages() : replay->messages())
      .on(event,
          [this, name = event.name](const Row& body, EntityId subject) { pending.add_event(name, body, subject); });
}

}  // namespace tandem::c
