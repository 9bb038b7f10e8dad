#include "to_c.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "from_c.hpp"

namespace tandem::godot {
namespace {

bool is_array(Type type) { return type >= Type::array && type <= Type::packed_vector3; }

Variant keys_in(const Variant& given) {
  if (given.type() == Type::nil) return Variant(Type::array);
  if (given.type() != Type::dictionary) refuse("a Dictionary", given);
  return given.call("keys");
}

std::uint32_t count_of(const auto& items) { return static_cast<std::uint32_t>(items.size()); }

template <std::size_t size>
tandem_value vector_value(std::uint32_t kind, const Variant& given) {
  tandem_value value{.kind = kind};
  std::memcpy(value.as.vector, &given.as<float>(), size * sizeof(float));
  return value;
}

/// Hands out the members of a Dictionary that stands for a struct, and refuses any other, which would be a typing
/// error.
class Members {
 public:
  Members(ToC& to_c, const Variant& given, std::initializer_list<std::string_view> names) : to_c_(to_c), given_(given) {
    const Variant keys = keys_in(given);
    for (const Variant& key : keys.elements<Variant>()) {
      if (std::ranges::find(names, key.text()) != names.end()) continue;
      std::string known;
      for (const std::string_view name : names) known.append(known.empty() ? "" : ", ").append(name);
      throw Misuse("'" + key.text() + "' is none of " + known);
    }
  }

  Variant operator[](const char* name) const { return given_.get(Variant(name)); }

  /// Leaves the member alone if the Dictionary lacks it.
  template <class T>
  void read(const char* name, T& member) const {
    const Variant value = (*this)[name];
    if (value.type() == Type::nil) return;
    if constexpr (std::same_as<T, const char*>) {
      member = to_c_.text(value);
    } else {
      member = number_in<T>(value);
    }
  }

 private:
  ToC& to_c_;
  const Variant& given_;
};

Variant notify(void* listener, const char* method, std::initializer_list<Variant> arguments) {
  const Variant object = Variant::object(std::bit_cast<std::uint64_t>(listener));
  return object.type() != Type::nil ? object.call(method, arguments) : Variant();
}

void on_restore(void* listener, const tandem_step* step) { notify(listener, "_on_restore", {from_c(*step)}); }

}  // namespace

void refuse(const char* wanted, const Variant& given) {
  throw Misuse(std::string("expected ") + wanted + " but got " + given.type_name());
}

std::int64_t integer_in(const Variant& given) {
  if (given.type() == Type::integer) return given.as<std::int64_t>();
  if (given.type() == Type::nil || given.type() == Type::boolean) return given.is_true() ? 1 : 0;
  if (given.type() != Type::object) refuse("an int", given);
  if (given.instance_id() == 0) return 0;  // A typed variable that is null.
  const Variant id = given.get(Variant("id"));
  if (id.type() != Type::integer) refuse("an int or a TandemEntity", given);
  return id.as<std::int64_t>();
}

double real_in(const Variant& given) {
  if (given.type() == Type::nil) return 0;
  if (given.type() == Type::integer) return static_cast<double>(given.as<std::int64_t>());
  if (given.type() != Type::real) refuse("a float", given);
  return given.as<double>();
}

Variant array_in(const Variant& given) {
  if (given.type() == Type::array) return given;
  if (given.type() == Type::nil) return Variant(Type::array);
  if (!is_array(given.type())) refuse("an array", given);
  Variant array = Variant::sized(Type::array, given.size());
  for (std::size_t i = array.size(); i-- > 0;) array.set(from_c(i), given.get(from_c(i)));
  return array;
}

void* listener_in(const Variant& given) {
  if (given.type() != Type::object && given.type() != Type::nil) refuse("an object", given);
  return std::bit_cast<void*>(given.instance_id());
}

void on_command(void* listener, const tandem_notice* command) { notify(listener, "_on_command", {from_c(*command)}); }

void on_step(void* listener, const tandem_step* step) { notify(listener, "_on_step", {from_c(*step)}); }

void after_step(void* listener, tandem_entity entity, const tandem_value* input, size_t input_count, double seen) {
  notify(listener, "_after_step", {from_c(entity), array_from_c(input, input_count), from_c(seen)});
}

std::int32_t allows(void* listener, tandem_client_id client, tandem_entity entity) {
  return notify(listener, "_allows", {from_c(client), from_c(entity)}).is_true() ? 1 : 0;
}

std::int32_t allows_write(void* listener, tandem_entity entity, const tandem_value* value) {
  return notify(listener, "_allows_write", {from_c(entity), from_c(*value)}).is_true() ? 1 : 0;
}

const char* ToC::text(const Variant& given) {
  if (given.type() == Type::nil) return nullptr;
  if (given.type() != Type::string && given.type() != Type::string_name) refuse("a String", given);
  return keep(given.text()).c_str();
}

const double* ToC::point(const Variant& given) {
  if (given.type() != Type::vector2 && given.type() != Type::vector3) refuse("a Vector2 or Vector3", given);
  const float* parts = &given.as<float>();
  return keep(std::array<double, 3>{parts[0], parts[1], given.type() == Type::vector3 ? parts[2] : 0}).data();
}

std::span<const std::uint64_t> ToC::ids(const Variant& given) {
  if (given.type() == Type::packed_int64) return given.elements<std::uint64_t>();
  return each(given, number_in<std::uint64_t>);
}

tandem_value ToC::bytes(const Variant& given, std::uint32_t kind) {
  if (kind == TANDEM_STRING) {
    const std::string& utf8 = keep(given.text());
    return {kind, count_of(utf8), {.text = utf8.data()}};
  }
  const auto contents = keep(given).elements<char>();
  return {kind, count_of(contents), {.text = contents.data()}};
}

tandem_value ToC::value(const Variant& given, const Shape& shape) {
  switch (given.type()) {
    case Type::nil:
      return {};
    case Type::boolean:
      return {TANDEM_BOOL, 0, {.boolean = number_in<std::uint8_t>(given)}};
    case Type::integer: {
      const bool keeps_bits = shape.kind == TANDEM_ENTITY || shape.kind == TANDEM_UINT64;
      return {keeps_bits ? shape.kind : std::uint32_t{TANDEM_INT64}, 0, {.int64 = given.as<std::int64_t>()}};
    }
    case Type::object:
      return {TANDEM_ENTITY, 0, {.entity = number_in<tandem_entity>(given)}};
    case Type::real:
      return {TANDEM_DOUBLE, 0, {.float64 = given.as<double>()}};
    case Type::vector2:
      return vector_value<2>(TANDEM_VEC2, given);
    case Type::vector3:
      if (shape.kind == TANDEM_DVEC3) return {TANDEM_DVEC3, 0, {.dvec3 = point(given)}};
      return vector_value<3>(TANDEM_VEC3, given);
    case Type::quaternion:
      return vector_value<4>(TANDEM_QUAT, given);
    case Type::string:
    case Type::string_name:
      return bytes(given, TANDEM_STRING);
    case Type::packed_bytes:
      return bytes(given, shape.kind == TANDEM_STRUCT ? TANDEM_STRUCT : TANDEM_BYTES);
    default:
      break;
  }
  if (!is_array(given.type()) && given.type() != Type::dictionary) refuse("a value that can travel", given);
  if (given.type() == Type::dictionary) return map(given, shape);
  const auto items = each(given, [&](const Variant& item) { return element(item, shape.element); });
  return {TANDEM_LIST, count_of(items), {.items = items.data()}};
}

tandem_value ToC::map(const Variant& given, const Shape& shape) {
  auto& items = keep(std::vector<tandem_value>());
  const Variant keys = keys_in(given);
  for (const Variant& key : keys.elements<Variant>())
    items.insert(items.end(), {element(key, shape.key), element(given.get(key), shape.element)});
  return {TANDEM_MAP, count_of(items) / 2, {.items = items.data()}};
}

tandem_value ToC::element(const Variant& given, std::uint32_t kind) {
  // This also ends the descent into a collection that holds itself.
  if (given.type() >= Type::dictionary && given.type() != Type::packed_bytes)
    throw Misuse("an Array or a Dictionary that travels cannot hold another");
  return value(given, {kind});
}

std::span<const tandem_field> ToC::fields(const Variant& given) {
  return each(keys_in(given), [&](const Variant& key) { return tandem_field{text(key), value(given.get(key))}; });
}

#define READ(name) members.read(#name, info.name)

void ToC::fill(tandem_property_info& info, const Variant& given) {
  const Members members(*this, given,
                        {"name", "kind", "element", "key", "bits", "key_bits", "precision", "wrap", "default_value",
                         "audience", "room", "owner_writes", "transient"});
  READ(name), READ(kind), READ(element), READ(key), READ(bits), READ(key_bits), READ(precision), READ(wrap);
  READ(audience), READ(room), READ(owner_writes), READ(transient);
  info.default_value = value(members["default_value"], {info.kind, info.element, info.key});
}

void ToC::fill(tandem_type_info& info, const Variant& given) {
  const Members members(*this, given, {"name", "parent", "defaults", "transient"});
  READ(name), READ(parent), READ(transient);
  const auto defaults = fields(members["defaults"]);
  info.defaults = defaults.data();
  info.default_count = count_of(defaults);
}

void ToC::fill(tandem_server_options& info, const Variant& given) {
  const Members members(*this, given,
                        {"network", "key", "ticket_key", "tick_rate", "max_clients", "timeout_ms", "resume_grace_ms"});
  READ(network), READ(key), READ(ticket_key), READ(tick_rate), READ(max_clients), READ(timeout_ms),
      READ(resume_grace_ms);
}

void ToC::fill(tandem_client_options& info, const Variant& given) {
  const Members members(*this, given, {"network", "server_key", "connect_timeout_ms", "timeout_ms", "resume_grace_ms"});
  READ(network), READ(server_key), READ(connect_timeout_ms), READ(timeout_ms), READ(resume_grace_ms);
}

void ToC::fill(tandem_message& info, const Variant& given) {
  const Members members(*this, given, {"name", "fields", "delivery"});
  READ(name), READ(delivery);
  const auto body = fields(members["fields"]);
  info.fields = body.data();
  info.field_count = count_of(body);
}

void ToC::fill(tandem_teleports& info, const Variant& given) {
  const Members members(*this, given, {"beyond", "counter"});
  READ(beyond), READ(counter);
}

void ToC::fill(tandem_ticket& info, const Variant& given) {
  const Members members(*this, given, {"user", "server_key", "data", "lifetime_seconds"});
  READ(user), READ(server_key), READ(lifetime_seconds);
  const tandem_value data = value(members["data"]);
  if (data.kind == TANDEM_NONE) return;
  if (data.kind != TANDEM_STRING && data.kind != TANDEM_BYTES) refuse("a String or a PackedByteArray", members["data"]);
  info.data = data.as.text;
  info.data_size = data.count;
}

// In C a field's kind is that of its default. Godot's types cannot tell them all apart, so here it has a member.
tandem_input_field ToC::input_field(const Variant& given) {
  const Members members(*this, given, {"kind", "default_value", "bits", "is_click"});
  tandem_input_field info{.default_value = {.as = {.vector = {}}}};
  READ(bits), READ(is_click);
  auto& [kind, count, as] = info.default_value;
  members.read("kind", kind);
  if (kind == TANDEM_INT32) {
    members.read("default_value", as.int32);
  } else if (kind == TANDEM_UINT32) {
    members.read("default_value", as.uint32);
  } else if (kind == TANDEM_FLOAT) {
    members.read("default_value", as.float32);
  } else if (kind == TANDEM_STRUCT) {
    members.read("default_value", count);
  } else if (const Variant start = members["default_value"]; start.type() != Type::nil) {
    const tandem_value converted = value(start, {kind});
    if (converted.kind != kind) refuse("a default of the field's kind", start);
    as = converted.as;
  } else if (kind == TANDEM_QUAT) {
    as.vector[3] = 1;
  } else if (kind == TANDEM_DVEC3) {
    as.dvec3 = point(Variant(Type::vector3));
  }
  return info;
}

void ToC::fill(tandem_controls_info& info, const Variant& given) {
  const Members members(*this, given, {"name", "fields", "when_missing", "is_bare", "listener"});
  READ(name), READ(when_missing), READ(is_bare);
  const auto input = each(members["fields"], [this](const Variant& field) { return input_field(field); });
  info.fields = input.data();
  info.field_count = count_of(input);
  info.user = listener_in(members["listener"]);
  if (info.user != nullptr) info.step = on_step;
}

void ToC::fill(tandem_simulation_info& info, const Variant& given) {
  const Members members(*this, given, {"types", "controls", "listener"});
  const auto types = each(members["types"], [this](const Variant& type) { return text(type); });
  const auto controls = each(members["controls"], number_in<tandem_handle>);
  const Variant listener = members["listener"];
  info = {types.data(), controls.data(), count_of(types), count_of(controls), nullptr, nullptr, listener_in(listener)};
  if (info.user == nullptr) return;
  info.step = on_step;
  if (listener.call("has_method", {Variant("_on_restore")}).is_true()) info.restore = on_restore;
}

#undef READ

}  // namespace tandem::godot
