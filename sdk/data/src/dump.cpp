#include <tandem/data/dump.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/json_text.hpp"
#include "base/parse_number.hpp"

namespace tandem::data {
namespace {

using Json = nlohmann::json;

Json real(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return number;
}

/// By way of its shortest decimal, so that 0.35f does not come out as 0.3499999940395355.
Json real(float number) {
  std::array<char, 32> text{};
  double widened = number;
  parse_whole({text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr}, widened);
  return real(widened);
}

std::string hex(const std::string& bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const char byte : bytes) {
    text += digits[static_cast<unsigned char>(byte) >> 4];
    text += digits[byte & 15];
  }
  return text;
}

Json fixed(std::integral auto number) { return number; }
Json fixed(std::floating_point auto number) { return real(number); }
Json fixed(Vec2 v) { return Json::array({real(v.x), real(v.y)}); }
Json fixed(Vec3 v) { return Json::array({real(v.x), real(v.y), real(v.z)}); }
Json fixed(const DVec3& v) { return Json::array({real(v.x), real(v.y), real(v.z)}); }
Json fixed(Quat q) { return Json::array({real(q.x), real(q.y), real(q.z), real(q.w)}); }
Json fixed(EntityId id) { return std::to_string(id.value()); }

/// JavaScript rounds a 64-bit integer unless it comes as a string.
enum class Wide : std::uint8_t { number, string };

Json json_of(const Property& value, Wide wide = Wide::number) {
  const Kind kind = value.kind();
  if (kind == Kind::none) return nullptr;
  if (wide == Wide::string && (kind == Kind::int64 || kind == Kind::uint64)) return text_of(json_of(value));
  if (is_fixed(kind)) return visit_fixed(kind, [&]<class T>(T) { return fixed(value.stored<T>()); });
  if (is_text(kind)) return kind == Kind::string ? value.stored<std::string>() : hex(value.stored<std::string>());
  Json items = kind == Kind::list ? Json::array() : Json::object();
  for (const Property& element : value.stored<Collection>().elements()) items.push_back(json_of(element, wide));
  for (const auto& [key, element] : value.stored<Collection>().entries()) {
    const Json name = json_of(key);
    items[name.is_string() ? name.get<std::string>() : text_of(name)] = json_of(element, wide);
  }
  return items;
}

Result<Property> from_hex(const std::string& text, Kind kind) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); i += 2) {
    std::uint8_t byte = 0;
    if (i + 2 > text.size() || std::from_chars(&text[i], &text[i] + 2, byte, 16).ptr != &text[i] + 2)
      return Error{ErrorCode::wrong_type, "expected pairs of hex digits"};
    bytes += static_cast<char>(byte);
  }
  return Property::from_text(kind, std::move(bytes));
}

/// Reads the value as the JSON spells it, for convert() to finish. The type bounds the depth of the recursion.
Result<Property> value_of(const Json& json, const ValueType& type) {
  if (json.is_boolean()) return Property(json.get<bool>());
  if (json.is_number_unsigned()) return Property(json.get<std::uint64_t>());
  if (json.is_number_integer()) return Property(json.get<std::int64_t>());
  if (json.is_number_float()) {
    // The shortest decimal of the largest float lies just past it.
    constexpr float largest = std::numeric_limits<float>::max();
    const auto number = json.get<double>();
    if (type.kind == Kind::float32 && std::abs(number) == real(largest).get<double>())
      return Property(number > 0 ? largest : -largest);
    return Property(number);
  }
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    return is_text(type.kind) && type.kind != Kind::string ? from_hex(text, type.kind) : Property(text);
  }
  if (type.kind == Kind::map ? !json.is_object()
                             : !json.is_array() || (type.kind != Kind::list && !is_vector(type.kind)))
    return Error{ErrorCode::wrong_type, "expected " + name_of(type) + " but got " + json.type_name()};

  Collection items(json.is_object() ? Kind::map : Kind::list);
  for (const auto& item : json.items()) {
    Result<Property> element = value_of(item.value(), {is_vector(type.kind) ? component_of(type.kind) : type.element});
    if (!element) return element;
    if (json.is_array()) {
      items.push_back(*element);
      continue;
    }
    Result<Property> key = value_of(item.key(), {type.key});
    if (!key) return key;
    items.set(*key, *element);
  }
  return Property(std::move(items));
}

}  // namespace

std::string dump(const Property& value) { return text_of(json_of(value)); }

std::string to_json(const Property& value) { return text_of(json_of(value, Wide::string)); }

Result<Property> from_json(std::string_view text, const ValueType& type) {
  const Json json = Json::parse(text, nullptr, false);
  if (json.is_discarded()) return Error{ErrorCode::malformed, "the value is not JSON"};
  const Result<Property> value = value_of(json, type);
  return value ? convert(*value, type, Conversion::from_data) : value;
}

std::string dump(const Entity& entity, const DumpOptions& options) {
  Json properties = Json::object();
  for (const auto& [name, value] : entity.properties()) {
    const PropertyInfo& info = *entity.schema().find(name);
    const bool is_secret = info.options.audience == Audience::server || info.options.audience == Audience::owner;
    if (options.server_only || !is_secret) properties[name] = json_of(rounded(info, value));
  }
  return R"({"type":)" + text_of(entity.type()) + R"(,"properties":)" + text_of(properties) + "}";
}

std::string dump(const EntityManager& entities, Tick tick, const DumpOptions& options) {
  std::vector<const Entity*> shared;
  for (const Entity& entity : entities) {
    if (!is_local(entity.id())) shared.push_back(&entity);
  }
  std::ranges::sort(shared, {}, &Entity::id);
  std::string text = R"({"tick":)" + std::to_string(tick) + R"(,"entities":{)";
  for (const Entity* entity : shared) {
    text += entity == shared.front() ? "\n\"" : ",\n\"";
    text += std::to_string(entity->id().value()) + "\":" + dump(*entity, options);
  }
  return text + "\n}}\n";
}

}  // namespace tandem::data
