#include "base/describe.hpp"
#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

static_assert(TANDEM_ASSIGN == int(Edit::Op::assign) && TANDEM_ERASE == int(Edit::Op::erase));

template <class T>
void set_fixed(Entity& entity, const PropertyInfo& info, const void* bytes) {
  const T value = fixed_from_c<T>(bytes);
  // A typed key would not check the range of a narrow integer.
  must(info.bits == 0 ? entity.set(key_of<T>(info), value) : entity.set(info.id, value));
}

/// Calls `visit(T{}, info)` with the type of a packed array's elements.
template <class Visitor>
void visit_packed(const Schema& schema, tandem_property property, std::uint32_t kind, Visitor visit) {
  const PropertyInfo& info = property_in(schema, property);
  if (!is_fixed(info.kind) || kind != static_cast<std::uint32_t>(info.kind)) {
    fail(ErrorCode::wrong_type,
         "property " + detail::in_quotes(info.name) + " is " + name_of(info) +
             (is_fixed(info.kind) ? "; pass that as `kind`" : ", whose size varies; use tandem_get or tandem_set"));
  }
  visit_fixed(info.kind, [&](auto zero) { visit(zero, info); });
}

template <class Getter>
void read_packed(World& source, tandem_property property, std::uint32_t kind, std::span<const tandem_entity> entities,
                 void* values, std::uint8_t* found, Getter get) {
  visit_packed(*source.schema, property, kind, [&]<class T>(T, const PropertyInfo& info) {
    const Key<T> key = key_of<T>(info);
    std::byte* next = non_null(static_cast<std::byte*>(values), entities.size(), "values").data();
    for (const tandem_entity id : entities) {
      const Entity* entity =
          source.entities != nullptr ? source.entities->find(EntityId(id)) : source.find(EntityId(id));
      if (found != nullptr) *found++ = static_cast<std::uint8_t>(entity != nullptr);
      if (found == nullptr && entity == nullptr) fail_as_gone(id);
      const T value = entity != nullptr ? get(*entity, key, info) : info.options.default_value.stored<T>();
      std::memcpy(next, &value, sizeof value);
      next += sizeof value;
    }
  });
}

}  // namespace

tandem_status tandem_create(tandem_context* context, tandem_handle endpoint, const char* type,
                            const tandem_field* fields, size_t field_count, tandem_entity* entity) {
  return call(context, [&] {
    EntityManager& entities = *context->endpoint(endpoint).entities;
    set_out(entity, must(entities.create(non_null(type, "type"), from_c(fields, field_count)))->id().value());
  });
}

tandem_status tandem_create_local(tandem_context* context, tandem_handle endpoint, const char* type,
                                  const tandem_field* fields, size_t field_count, tandem_entity* entity) {
  return call(context, [&] {
    EntityManager& entities = *context->endpoint(endpoint).entities;
    set_out(entity, must(entities.create_local(non_null(type, "type"), from_c(fields, field_count)))->id().value());
  });
}

tandem_status tandem_destroy(tandem_context* context, tandem_handle endpoint, tandem_entity entity) {
  return call(context, [&] {
    World& world = context->world(endpoint);
    world.destroy(world.writable(entity));
  });
}

tandem_status tandem_describe(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                              tandem_entity_info* info) {
  return call(context, [&] {
    const Entity& found = context->world(endpoint).existing(entity);
    *non_null(info, "info") = {found.type().c_str(), found.owner().value()};
  });
}

tandem_status tandem_is_a(tandem_context* context, tandem_handle endpoint, tandem_entity entity, const char* type,
                          int32_t* result) {
  return call(context, [&] {
    *non_null(result, "result") = context->world(endpoint).existing(entity).is_a(non_null(type, "type")) ? 1 : 0;
  });
}

tandem_status tandem_set_owner(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                               tandem_client_id owner) {
  return call(context, [&] { must(context->world(endpoint).writable(entity).set_owner(ClientId(owner))); });
}

tandem_status tandem_list(tandem_context* context, tandem_handle endpoint, const char* type, tandem_property property,
                          tandem_entity* entities, size_t capacity, size_t* count) {
  return call(context, [&] {
    World& source = context->world(endpoint);
    const PropertyId needed = property != 0 ? property_in(*source.schema, property).id : PropertyId();
    const std::string_view name = type != nullptr ? type : "";
    Listing listing(entities, capacity, count);
    source.for_each([&](const Entity& entity) {
      if ((type == nullptr || entity.is_a(name)) && (!needed || entity.has(needed))) listing.add(entity.id().value());
    });
  });
}

tandem_status tandem_get(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                         tandem_property property, tandem_value* value) {
  return call(context, [&] {
    World& source = context->world(endpoint);
    const Entity& found = source.existing(entity);
    const PropertyInfo& info = property_in(*source.schema, property);
    non_null(value, "value");
    if (source.entities != nullptr && is_inline(info.kind) && found.has(info.id)) {
      visit_inline(info.kind, [&]<class T>(T) { fixed_to_c(found.get(key_of<T>(info)), *value); });
    } else {
      *value = source.reads.to_c(source.get(found, info));
    }
  });
}

tandem_status tandem_get_in_world(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                                  tandem_property property, tandem_value* value) {
  return call(context, [&] {
    World& source = context->world(endpoint);
    const Entity& found = source.existing(entity);
    const PropertyInfo& info = property_in(*source.schema, property);
    Property placed = source.get(found, info);
    visit_blendable(info, [&]<class T>(Key<T> key) {
      if constexpr (!std::integral<T>) {
        T shown = found.in_world(key);
        source.show(found, info, &shown);
        if (found.parent() != nullptr && found.schema().attachment()->is_relative(key)) placed = shown;
      }
    });
    *non_null(value, "value") = source.reads.to_c(placed);
  });
}

tandem_status tandem_set(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                         tandem_property property, const tandem_value* value) {
  return call(context, [&] {
    World& target = context->world(endpoint);
    Entity& found = target.writable(entity);
    const PropertyInfo& info = property_in(*target.schema, property);
    if (is_inline(info.kind) && non_null(value, "value")->kind == static_cast<std::uint32_t>(info.kind)) {
      visit_inline(info.kind, [&]<class T>(T) { set_fixed<T>(found, info, &value->as); });
    } else {
      must(found.set(info.id, from_c(*non_null(value, "value"))));
    }
  });
}

tandem_status tandem_remove(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                            tandem_property property) {
  return call(context, [&] {
    World& target = context->world(endpoint);
    must(target.writable(entity).remove(property_in(*target.schema, property).id));
  });
}

tandem_status tandem_edit(tandem_context* context, tandem_handle endpoint, tandem_entity entity,
                          tandem_property property, uint32_t edit, const tandem_value* place,
                          const tandem_value* value) {
  return call(context, [&] {
    World& target = context->world(endpoint);
    const PropertyInfo& info = property_in(*target.schema, property);
    Edit change{.op = checked_enum(edit, Edit::Op::erase, "edit"), .key = from_c(*non_null(place, "place"))};
    if (info.kind == Kind::list) change.index = must(convert(change.key, {Kind::uint32})).stored<std::uint32_t>();
    if (change.op != Edit::Op::erase) change.value = from_c(*non_null(value, "value"));
    must(target.writable(entity).edit(info.id, std::move(change)));
  });
}

tandem_status tandem_read(tandem_context* context, tandem_handle endpoint, tandem_property property, uint32_t kind,
                          const tandem_entity* entities, size_t count, void* values, uint8_t* found) {
  return call(context, [&] {
    World& source = context->world(endpoint);
    read_packed(source, property, kind, non_null(entities, count, "entities"), values, found,
                [&](const Entity& entity, auto key, const PropertyInfo& info) {
                  auto value = entity.get(key);
                  if (source.entities == nullptr) source.show(entity, info, &value);
                  return value;
                });
  });
}

tandem_status tandem_write(tandem_context* context, tandem_handle endpoint, tandem_property property, uint32_t kind,
                           const tandem_entity* entities, size_t count, const void* values) {
  return call(context, [&] {
    World& target = context->world(endpoint);
    visit_packed(*target.schema, property, kind, [&]<class T>(T, const PropertyInfo& info) {
      const std::byte* next = non_null(static_cast<const std::byte*>(values), count, "values").data();
      for (const tandem_entity id : non_null(entities, count, "entities")) {
        set_fixed<T>(target.writable(id), info, next);
        next += sizeof(T);
      }
    });
  });
}

tandem_status tandem_interpolate(tandem_context* context, tandem_handle client, tandem_property property,
                                 double teleport) {
  return call(context, [&] {
    Client& found = context->client(client);
    std::optional<Interpolation>& interpolation = context->endpoint(client).interpolation;
    const PropertyInfo& info = blendable_in(found.schema(), property);
    if (!(teleport >= 0)) fail(ErrorCode::out_of_range, "`teleport` must be 0 or a positive distance");
    if (!interpolation) interpolation.emplace(found);
    interpolation->add(info.id, teleport > 0 ? Teleports{teleport} : Teleports{});
  });
}

tandem_status tandem_read_interpolated(tandem_context* context, tandem_handle client, tandem_property property,
                                       uint32_t kind, const tandem_entity* entities, size_t count, void* values,
                                       uint8_t* found) {
  return call(context, [&] {
    context->client(client);
    Endpoint& source = context->endpoint(client);
    if (!source.interpolation) fail(ErrorCode::invalid_state, "nothing is interpolated; call tandem_interpolate first");
    read_packed(
        source, property, kind, non_null(entities, count, "entities"), values, found,
        [&](const Entity& entity, auto key, const PropertyInfo&) { return source.interpolation->get(entity, key); });
  });
}
