#include "values.hpp"

#include <array>
#include <cmath>
#include <span>

#include <tandem/collection.hpp>

namespace tandem::web {
namespace {

/// Made once, since making a string of JavaScript's takes longer than the rest of a read or a write.
struct Words {
  std::array<Js, 4> axes{Js("x"), Js("y"), Js("z"), Js("w")};
  Js object{"object"}, bigint{"bigint"};
};

const Words& words() {
  static const Words made;
  return made;
}

Error wrong_type(const Js& value, const std::string& expected) {
  return {ErrorCode::wrong_type, "expected " + expected + " but got " + value.typeOf().as<std::string>()};
}

Error in_field(const Shape& field, const Error& error) {
  return field.name.empty() ? error : Error{error.code, field.name + ": " + error.message};
}

bool is_object(const Js& value) { return !value.isNull() && value.typeOf().strictlyEquals(words().object); }
std::size_t axes_of(Kind kind) { return fixed_size(kind) / fixed_size(component_of(kind)); }

template <class Component>
Js vector_to_js(const Property& value) {
  Js vector = Js::object();
  for (std::size_t axis = 0; axis < axes_of(value.kind()); ++axis)
    vector.set(words().axes[axis], static_cast<const Component*>(value.data())[axis]);
  return vector;
}

Js collection_to_js(const Collection& collection) {
  Js items = collection.kind() == Kind::list ? Js::array() : Js::global("Map").new_();
  for (const Property& element : collection.elements()) items.call<void>("push", to_js(element));
  for (const auto& [key, element] : collection.entries()) items.call<void>("set", to_js(key), to_js(element));
  return items;
}

Result<Property> vector_from_js(const Js& value, const ValueType& type) {
  if (!is_object(value)) return wrong_type(value, name_of(type));
  Collection components;
  for (const Js& axis : std::span(words().axes).first(axes_of(type.kind))) {
    const Js component = value[axis];
    if (!component.isNumber()) return wrong_type(component, "a number as " + axis.as<std::string>());
    components.push_back(component.as<double>());
  }
  return convert(components, type, Conversion::from_data);
}

Result<Property> collection_from_js(const Js& value, const ValueType& type) {
  const bool is_map = type.kind == Kind::map;
  if (is_map ? !value.instanceof (Js::global("Map")) : !value.isArray()) return wrong_type(value, name_of(type));
  Collection items(type.kind);
  for (const Js& item : value) {
    Result<Property> element = from_js(is_map ? item[1] : item, {.kind = type.element, .bits = type.bits});
    if (!element) return element;
    Result<Property> key = is_map ? from_js(item[0], {.kind = type.key, .bits = type.key_bits}) : Property();
    if (!key) return key;
    is_map ? items.set(*key, *element) : items.push_back(*element);
  }
  return convert(items, type);
}

Result<Property> scalar_from_js(const Js& value, const ValueType& type) {
  if (value.isTrue() || value.isFalse()) return convert(value.isTrue(), type);
  if (value.isNumber() && (is_integer(type.kind) || is_real(type.kind)))
    return convert(value.as<double>(), type, is_real(type.kind) ? Conversion::strict : Conversion::exact);
  if (value.isString()) return convert(value.as<std::string>(), type);
  if (value.typeOf().strictlyEquals(words().bigint) && (is_integer(type.kind) || type.kind == Kind::entity))
    return convert(value.call<std::string>("toString"), type, Conversion::from_data);
  if (!value.instanceof (Js::global("Uint8Array")) || !is_text(type.kind) || type.kind == Kind::string)
    return wrong_type(value, name_of(type));
  return convert(Property::from_text(type.kind, value.as<std::string>()), type);
}

std::optional<ValueType> parse_scalar(std::string_view name) {
  for (int number = 1; number <= static_cast<int>(last_kind); ++number) {
    const auto kind = static_cast<Kind>(number);
    if (!is_collection(kind) && name_of(kind) == name) return ValueType{kind};
  }
  for (const Kind kind : {Kind::int32, Kind::uint32}) {
    for (const std::uint8_t bits : {std::uint8_t{8}, std::uint8_t{16}}) {
      if (const ValueType type{.kind = kind, .bits = bits}; name_of(type) == name) return type;
    }
  }
  return std::nullopt;
}

/// A body that is one value is the field with an empty name.
std::span<const Shape> fields_of(const Shape& shape) {
  return shape.is_object() ? std::span(shape.fields) : std::span(&shape, 1);
}

}  // namespace

Js to_js(const Error& error) {
  Js made = Js::global("Error").new_(error.message);
  made.set("code", static_cast<int>(error.code));
  return made;
}

Js to_js(const Status& status) { return status ? Js::undefined() : to_js(status.error()); }

Js to_js(PropertyId id) { return Js(std::uint64_t{id.tag} << 32 | id.index); }

Js to_js(const Property& value) {
  const Kind kind = value.kind();
  if (value.empty()) return Js::undefined();
  if (is_vector(kind)) return kind == Kind::dvec3 ? vector_to_js<double>(value) : vector_to_js<float>(value);
  if (is_collection(kind)) return collection_to_js(value.stored<Collection>());
  if (kind == Kind::entity) return Js(value.stored<EntityId>().value());
  if (is_fixed(kind)) {
    return visit_fixed(kind, [&]<class T>(T) {
      if constexpr (std::is_arithmetic_v<T>) return Js(value.stored<T>());
      return Js::undefined();
    });
  }
  const auto& text = value.stored<std::string>();
  const Js bytes(emscripten::typed_memory_view(text.size(), reinterpret_cast<const std::uint8_t*>(text.data())));
  return kind == Kind::string ? Js(text) : bytes.call<Js>("slice");
}

Result<Property> from_js(const Js& value, const ValueType& type) {
  if (is_vector(type.kind)) return vector_from_js(value, type);
  return is_collection(type.kind) ? collection_from_js(value, type) : scalar_from_js(value, type);
}

Result<ValueType> parse_type(std::string_view name) {
  if (const auto scalar = parse_scalar(name)) return *scalar;
  const std::size_t open = name.find('<');
  const std::size_t comma = name.find(", ");
  const std::size_t last = comma != std::string_view::npos ? comma + 2 : open + 1;
  const ValueType element = parse_scalar(name.substr(last, name.size() - last - 1)).value_or(ValueType());
  const ValueType key = parse_scalar(name.substr(open + 1, comma - open - 1)).value_or(ValueType());
  const ValueType type{name.starts_with("map") ? Kind::map : Kind::list, element.kind, key.kind, element.bits,
                       key.bits};
  if (name_of(type) == name) return type;
  return Error{ErrorCode::invalid_argument, "\"" + std::string(name) + "\" is not a type"};
}

Result<const PropertyInfo*> find_property(const Schema& schema, std::uint64_t key) {
  const PropertyId id{static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32)};
  if (const PropertyInfo* info = schema.find(id)) return info;
  return Error{ErrorCode::invalid_argument, "the key belongs to another schema"};
}

Result<Shape> Shape::parse(const Js& shape) {
  if (shape.isString()) {
    const auto name = shape.as<std::string>();
    const Result<ValueType> type = parse_type(name == "click" ? "bool" : name);
    if (!type) return type.error();
    return Shape{.type = *type, .is_click = name == "click"};
  }
  if (!web::is_object(shape)) return wrong_type(shape, "a type's name or an object of them");
  Shape object;
  for (const Js& name : Js::global("Object").call<Js>("keys", shape)) {
    Result<Shape> field = parse(shape[name]);
    if (!field) return field;
    field->name = name.as<std::string>();
    object.fields.push_back(*std::move(field));
  }
  return object;
}

Result<Row> to_row(const Js& body, const Shape& shape) {
  if (shape.is_object() && !is_object(body)) return wrong_type(body, "an object");
  Row row;
  for (const Shape& field : fields_of(shape)) {
    const Result<Property> value = from_js(shape.is_object() ? body[field.name] : body, field.type);
    if (!value) return in_field(field, value.error());
    row.push_back({field.name, *value});
  }
  return row;
}

Result<Js> from_row(const Row& row, const Shape& shape) {
  Js body = Js::object();
  for (const Shape& field : fields_of(shape)) {
    const auto sent = std::ranges::find(row, field.name, &NamedValue::name);
    const Result<Property> value = convert(sent != row.end() ? sent->value : Property(), field.type);
    if (!value) return in_field(field, value.error());
    if (!shape.is_object()) return to_js(*value);
    body.set(field.name, to_js(*value));
  }
  return body;
}

}  // namespace tandem::web
