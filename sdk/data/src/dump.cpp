#include <tandem/data/dump.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <nlohmann/json.hpp>

namespace tandem::data {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json real(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return number;
}

/// By way of its shortest decimal, so that 0.35f does not come out as 0.3499999940395355.
Json real(float number) {
  std::array<char, 32> text{};
  double widened = number;
  std::from_chars(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr, widened);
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
Json fixed(Quat q) { return Json::array({real(q.x), real(q.y), real(q.z), real(q.w)}); }
Json fixed(EntityId id) { return std::to_string(id.value()); }

Json json_of(const Property& value) {
  const Kind kind = value.kind();
  if (is_fixed(kind)) return visit_fixed(kind, [&]<class T>(T) { return fixed(value.stored<T>()); });
  if (is_text(kind)) return kind == Kind::string ? value.stored<std::string>() : hex(value.stored<std::string>());
  Json items = kind == Kind::list ? Json::array() : Json::object();
  for (const Property& element : value.stored<Collection>().elements()) items.push_back(json_of(element));
  for (const auto& [key, element] : value.stored<Collection>().entries()) {
    const Json name = json_of(key);
    items[name.is_string() ? name.get<std::string>() : text_of(name)] = json_of(element);
  }
  return items;
}

}  // namespace

std::string dump(const Entity& entity, const DumpOptions& options) {
  Json properties = Json::object();
  for (const auto& [name, value] : entity.properties()) {
    const PropertyInfo& info = *entity.schema().find(name);
    if (options.server_only || info.options.audience != Audience::server)
      properties[name] = json_of(rounded(info, value));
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
