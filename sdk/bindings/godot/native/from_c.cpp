#include "from_c.hpp"

#include <cstring>
#include <utility>

namespace tandem::godot {
namespace {

Variant dictionary_of(std::initializer_list<std::pair<const Variant*, Variant>> members) {
  Variant dictionary(Type::dictionary);
  for (const auto& [key, value] : members) dictionary.set(*key, value);
  return dictionary;
}

Variant bytes_from_c(const tandem_value& value) {
  Variant bytes = Variant::sized(Type::packed_bytes, value.count);
  if (value.count > 0) std::memcpy(bytes.writable_elements(), value.as.text, value.count);
  return bytes;
}

Variant map_from_c(const tandem_value& value) {
  Variant map(Type::dictionary);
  for (std::size_t i = 0; i < value.count; ++i)
    map.set(from_c(value.as.items[2 * i]), from_c(value.as.items[2 * i + 1]));
  return map;
}

Variant narrowed(const double* vector) {
  const std::array parts{static_cast<float>(vector[0]), static_cast<float>(vector[1]), static_cast<float>(vector[2])};
  return {Type::vector3, parts.data()};
}

}  // namespace

Variant from_c(const tandem_value& value) {
  switch (value.kind) {
    case TANDEM_BOOL:
      return Variant::boolean(value.as.boolean != 0);
    case TANDEM_INT32:
      return from_c(value.as.int32);
    case TANDEM_UINT32:
      return from_c(value.as.uint32);
    case TANDEM_INT64:
      return from_c(value.as.int64);
    case TANDEM_UINT64:
      return from_c(value.as.uint64);
    case TANDEM_FLOAT:
      return from_c(value.as.float32);
    case TANDEM_DOUBLE:
      return from_c(value.as.float64);
    case TANDEM_VEC2:
      return {Type::vector2, value.as.vector};
    case TANDEM_VEC3:
      return {Type::vector3, value.as.vector};
    case TANDEM_DVEC3:
      return narrowed(value.as.dvec3);
    case TANDEM_QUAT:
      return {Type::quaternion, value.as.vector};
    case TANDEM_ENTITY:
      return from_c(value.as.entity);
    case TANDEM_STRING:
      return Variant(std::string_view(value.as.text, value.count));
    case TANDEM_BYTES:
    case TANDEM_STRUCT:
      return bytes_from_c(value);
    case TANDEM_LIST:
      return array_from_c(value.as.items, value.count);
    case TANDEM_MAP:
      return map_from_c(value);
    default:
      return {};
  }
}

Variant from_c(const tandem_field* fields, std::size_t count) {
  Variant dictionary(Type::dictionary);
  for (const tandem_field& field : std::span(fields, count)) dictionary.set(from_c(field.name), from_c(field.value));
  return dictionary;
}

// Each key is made once, since a poll may give thousands of notices. It is never freed, for Godot may be gone by then.
#define KEY(name)                                         \
  [] {                                                    \
    static const Variant* const key = new Variant(#name); \
    return key;                                           \
  }()
#define MEMBER(name) \
  { KEY(name), from_c(info.name) }

Variant from_c(const tandem_notice& info) {
  return dictionary_of({MEMBER(type),
                        MEMBER(code),
                        MEMBER(client),
                        MEMBER(entity),
                        MEMBER(number),
                        MEMBER(text),
                        MEMBER(value),
                        MEMBER(old),
                        {KEY(fields), from_c(info.fields, info.field_count)}});
}

Variant from_c(const tandem_step& info) {
  return dictionary_of({MEMBER(world),
                        MEMBER(runner),
                        MEMBER(entity),
                        MEMBER(seconds),
                        MEMBER(tick),
                        {KEY(input), array_from_c(info.input, info.input_count)}});
}

Variant from_c(const tandem_property_info& info) {
  return dictionary_of({MEMBER(name), MEMBER(room), MEMBER(precision), MEMBER(wrap), MEMBER(default_value),
                        MEMBER(kind), MEMBER(element), MEMBER(key), MEMBER(bits), MEMBER(key_bits), MEMBER(audience),
                        MEMBER(owner_writes), MEMBER(transient)});
}

Variant from_c(const tandem_entity_info& info) { return dictionary_of({MEMBER(type), MEMBER(owner)}); }

Variant from_c(const tandem_client_info& info) {
  return dictionary_of({MEMBER(state), MEMBER(synced), MEMBER(id), MEMBER(tick_rate), MEMBER(server_tick),
                        MEMBER(round_trip_seconds), MEMBER(loss)});
}

#undef MEMBER
#undef KEY

}  // namespace tandem::godot
