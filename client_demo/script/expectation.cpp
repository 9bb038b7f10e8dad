#include "script/expectation.hpp"

#include <tandem/data/dump.hpp>

namespace demo {
namespace {

/// The key of a table such as { vec2 = [1, 2] } or { entity = "hero" }; otherwise nothing.
std::string tag_of(const Json& value) {
  const std::string key = value.is_object() && value.size() == 1 ? value.begin().key() : "";
  return key == "entity" || key == "vec2" || key == "vec3" || key == "dvec3" || key == "quat" ? key : "";
}

bool is_bound(const Json& value) {
  return value.is_object() && !value.empty() && value.size() == value.count("at_least") + value.count("at_most");
}

}  // namespace

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json json_of(const tandem::Row& row) {
  Json values = Json::object();
  for (const auto& [name, value] : row) values[name] = Json::parse(tandem::data::dump(value));
  return values;
}

tandem::EntityId entity_of(const Json& reference, const Names& names) {
  return reference.is_string() ? names.at(reference) : tandem::EntityId(reference.get<std::uint64_t>());
}

tandem::Property property_of(const Json& value, const Names& names) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return value.get<std::string>();
  const std::string tag = tag_of(value);
  if (tag == "entity") return entity_of(value[tag], names);
  const auto part = [&](std::size_t index) { return value[tag][index].get<float>(); };
  if (tag == "vec2") return tandem::Vec2{part(0), part(1)};
  if (tag == "vec3") return tandem::Vec3{part(0), part(1), part(2)};
  if (tag == "dvec3")
    return tandem::DVec3{value[tag][0].get<double>(), value[tag][1].get<double>(), value[tag][2].get<double>()};
  if (tag == "quat") return tandem::Quat{part(0), part(1), part(2), part(3)};
  tandem::Collection items(value.is_array() ? tandem::Kind::list : tandem::Kind::map);
  for (const auto& item : value.items()) {
    const tandem::Property element = property_of(item.value(), names);
    value.is_array() ? items.push_back(element) : items.set(item.key(), element);
  }
  return items;
}

bool matches(const Json& expected, const Json& actual, double tolerance, const Names& names) {
  const std::string tag = tag_of(expected);
  if (tag == "entity") return actual == std::to_string(entity_of(expected[tag], names).value());
  if (!tag.empty()) return matches(expected[tag], actual, tolerance, names);
  if (is_bound(expected)) {
    return actual.is_number() && actual >= expected.value("at_least", actual) &&
           actual <= expected.value("at_most", actual);
  }
  if (expected.is_number() && actual.is_number() && (actual.is_number_float() || tolerance > 0)) {
    // A float holds about seven digits.
    const auto wanted = expected.get<double>();
    const double rounding = actual.is_number_float() ? std::abs(wanted) * 1e-7 : 0;
    return std::abs(actual.get<double>() - wanted) <= tolerance + rounding;
  }
  const auto same = [&](const Json& a, const Json& b) { return matches(a, b, tolerance, names); };
  if (expected.is_array()) return actual.is_array() && std::ranges::equal(expected, actual, same);
  return expected.is_object() && actual.is_object() ? has_all(expected, actual, tolerance, names) : expected == actual;
}

bool could_match(const Json& expected, const Json& sample) {
  const std::string tag = tag_of(expected);
  if (tag == "entity") return sample.is_string();
  if (!tag.empty()) return could_match(expected[tag], sample);
  if (is_bound(expected) || expected.is_number()) return sample.is_number();
  if (!expected.is_array() || !sample.is_array() || sample.empty()) return expected.type() == sample.type();
  return std::ranges::equal(expected, sample, could_match);
}

bool has_all(const Json& expected, const Json& actual, double tolerance, const Names& names) {
  for (const auto& item : expected.items()) {
    if (!actual.contains(item.key()) || !matches(item.value(), actual[item.key()], tolerance, names)) return false;
  }
  return true;
}

}  // namespace demo
