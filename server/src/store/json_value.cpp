#include "store/json_value.hpp"

#include <cmath>

#include <tandem/data/dump.hpp>

#include "base/json_text.hpp"
#include "store/failure.hpp"

namespace tandem::store {
namespace {

Failure unexpected(const std::string& wanted, const Json& json) {
  const std::string found = json.dump(-1, ' ', true, Json::error_handler_t::replace);
  return {ErrorCode::malformed, "expected " + wanted + " but got " + found.substr(0, 60)};
}

/// Unlike a dump, an export widens a float to the double of the very same value.
Json exact(double number) { return std::isfinite(number) ? Json(number) : Json(std::to_string(number)); }
Json exact(Vec2 v) { return Json::array({exact(v.x), exact(v.y)}); }
Json exact(Vec3 v) { return Json::array({exact(v.x), exact(v.y), exact(v.z)}); }
Json exact(const DVec3& v) { return Json::array({exact(v.x), exact(v.y), exact(v.z)}); }
Json exact(Quat q) { return Json::array({exact(q.x), exact(q.y), exact(q.z), exact(q.w)}); }

Json as_in_a_dump(const Property& value) { return Json::parse(data::to_json(value)); }

Property text_from(Kind kind, const Json& json) {
  if (json.is_string()) return Property::from_text(kind, json.get<std::string>());
  if (json.size() == 1 && json.contains("hex") && json["hex"].is_string()) {
    if (const Result<Property> bytes = data::from_json(json["hex"].dump(), {Kind::bytes}))
      return Property::from_text(kind, bytes->stored<std::string>());
  }
  throw unexpected(R"(text, or {"hex": "00ff"},)", json);
}

Json contents(const Property& value) {
  const Kind kind = value.kind();
  if (is_fixed(kind)) {
    return visit_fixed(kind, [&]<class T>(T) {
      if constexpr (is_real(ValueTraits<T>::type.kind)) return exact(value.stored<T>());
      return as_in_a_dump(value);
    });
  }
  if (is_text(kind)) {
    const auto& text = value.stored<std::string>();
    if (kind == Kind::string && is_utf8(text)) return text;
    return Json::object({{"hex", as_in_a_dump(Property::from_text(Kind::bytes, text))}});
  }
  Json items = Json::array();
  for (const Property& element : value.stored<Collection>().elements()) items.push_back(tagged_json(element));
  for (const auto& [key, element] : value.stored<Collection>().entries())
    items.push_back(Json::array({tagged_json(key), tagged_json(element)}));
  if (kind == Kind::map) std::sort(items.begin(), items.end());  // So that equal worlds give equal text.
  return items;
}

Kind kind_named(const std::string& name) {
  for (int kind = static_cast<int>(Kind::boolean); kind <= static_cast<int>(last_kind); ++kind) {
    if (name_of(static_cast<Kind>(kind)) == name) return static_cast<Kind>(kind);
  }
  throw unexpected("a kind of value, such as int32,", name);
}

Property element_from(const Json& json) {
  Property element = from_tagged_json(json);
  if (element.empty() || is_collection(element.kind())) throw unexpected("a single value", json);
  return element;
}

Collection collection_from(Kind kind, const Json& items) {
  if (!items.is_array()) throw unexpected("an array", items);
  Collection collection(kind);
  for (const Json& item : items) {
    if (kind == Kind::list) {
      collection.push_back(element_from(item));
    } else if (item.is_array() && item.size() == 2) {
      collection.set(element_from(item[0]), element_from(item[1]));
    } else {
      throw unexpected("[key, value]", item);
    }
  }
  if (collection.size() != items.size()) throw unexpected("distinct keys", items);
  return collection;
}

}  // namespace

Json tagged_json(const Property& value) {
  return value.empty() ? Json() : Json::object({{name_of(value.kind()), contents(value)}});
}

Property from_tagged_json(const Json& json) {
  if (json.is_null()) return {};
  if (!json.is_object() || json.size() != 1) throw unexpected(R"(a kind and a value, such as {"int32": 100},)", json);
  const Kind kind = kind_named(json.begin().key());
  if (is_collection(kind)) return collection_from(kind, json.front());
  if (is_text(kind)) return text_from(kind, json.front());
  return value_of(convert(from_plain_json(json.front()), {kind}, Conversion::from_data));
}

Property from_plain_json(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_null()) return {};
  Collection items(json.is_array() ? Kind::list : Kind::map);
  for (const auto& item : json.items()) {
    if (item.value().is_structured()) throw Failure(ErrorCode::malformed, "arrays and objects cannot be nested");
    items.apply({Edit::Op::insert, items.size(), item.key(), from_plain_json(item.value())});
  }
  return items;
}

}  // namespace tandem::store
