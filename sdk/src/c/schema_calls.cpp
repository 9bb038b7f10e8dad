#include "base/describe.hpp"
#include "c/context.hpp"

using namespace tandem;
using namespace tandem::c;

static_assert(TANDEM_SERVER_ONLY == int(Audience::server) && TANDEM_ROOM == int(Audience::room));

const PropertyInfo& c::property_in(const Schema& schema, tandem_property property) {
  const PropertyInfo* info = schema.find(property_id(property));
  if (info == nullptr)
    fail(ErrorCode::invalid_argument, "the property is not of this schema; get it with tandem_schema_find");
  return *info;
}

tandem_status tandem_schema_create(tandem_context* context, tandem_handle* schema) {
  return call(context, [&] { context->make<Object>(schema, [](Object& object) { object.schema.emplace(); }); });
}

tandem_status tandem_schema_add(tandem_context* context, tandem_handle schema, const tandem_property_info* info,
                                tandem_property* property) {
  return call(context, [&] {
    Schema& target = context->schema(schema);
    tandem_property& result = *non_null(property, "property");
    const char* name = non_null(non_null(info, "info")->name, "name");
    const ValueType type{Kind{info->kind}, Kind{info->element}, Kind{info->key}, info->bits, info->key_bits};
    result = to_c(must(target.add(name, type,
                                  {.precision = info->precision,
                                   .wrap = info->wrap,
                                   .audience = Audience{info->audience},
                                   .default_value = from_c(info->default_value),
                                   .room = info->room != nullptr ? info->room : "",
                                   .owner_writes = info->owner_writes != 0,
                                   .transient = info->transient != 0})));
  });
}

tandem_status tandem_schema_find(tandem_context* context, tandem_handle schema, const char* name,
                                 tandem_property* property) {
  return call(context, [&] {
    const Schema& source = context->schema(schema);
    const PropertyInfo* info = source.find(non_null(name, "name"));
    if (info == nullptr) {
      fail(ErrorCode::not_found, "the schema has no property " + detail::in_quotes(name) +
                                     "; add it, or wait until a client that adopts the server's is synced");
    }
    *non_null(property, "property") = to_c(info->id);
  });
}

tandem_status tandem_schema_list(tandem_context* context, tandem_handle schema, tandem_property* properties,
                                 size_t capacity, size_t* count) {
  return call(context, [&] {
    const Schema& source = context->schema(schema);
    Listing listing(properties, capacity, count);
    for (std::size_t index = 0; index < source.property_count(); ++index) listing.add(to_c(source.property(index).id));
  });
}

tandem_status tandem_schema_describe(tandem_context* context, tandem_handle schema, tandem_property property,
                                     tandem_property_info* info) {
  return call(context, [&] {
    const PropertyInfo& known = property_in(context->schema(schema), property);
    const PropertyOptions& options = known.options;
    context->described = {};
    *non_null(info, "info") = {.name = known.name.c_str(),
                               .room = options.room.c_str(),
                               .precision = options.precision,
                               .wrap = options.wrap,
                               .default_value = context->described.to_c(options.default_value),
                               .kind = static_cast<std::uint8_t>(known.kind),
                               .element = static_cast<std::uint8_t>(known.element),
                               .key = static_cast<std::uint8_t>(known.key),
                               .bits = known.bits,
                               .key_bits = known.key_bits,
                               .audience = static_cast<std::uint8_t>(options.audience),
                               .owner_writes = static_cast<std::uint8_t>(options.owner_writes),
                               .transient = static_cast<std::uint8_t>(options.transient)};
  });
}

tandem_status tandem_schema_add_type(tandem_context* context, tandem_handle schema, const tandem_type_info* info) {
  return call(context, [&] {
    Schema& target = context->schema(schema);
    const char* name = non_null(non_null(info, "info")->name, "name");
    must(target.add_type(name, {.parent = info->parent != nullptr ? info->parent : "",
                                .defaults = from_c(info->defaults, info->default_count),
                                .transient = info->transient != 0}));
  });
}

tandem_status tandem_schema_allow_attachment(tandem_context* context, tandem_handle schema, tandem_property position,
                                             tandem_property rotation, tandem_property* parent) {
  return call(context, [&] {
    Schema& target = context->schema(schema);
    const PropertyId key = target.allow_attachment(property_in(target, position).id,
                                                   rotation != 0 ? property_in(target, rotation).id : PropertyId());
    must(target.status());
    set_out(parent, to_c(key));
  });
}
