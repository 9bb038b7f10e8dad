#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include <tandem/collection.hpp>
#include <tandem/property.hpp>

#include "base/parse_number.hpp"
#include "model/structs.hpp"

namespace tandem {
namespace {

Error mismatch(const Property& value, const ValueType& type) {
  return {ErrorCode::wrong_type, "expected " + name_of(type) + " but got " + std::string(name_of(value.kind()))};
}

template <class Number>
std::string shortest_spelling(Number number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

#ifdef __EMSCRIPTEN__
/// The tables behind to_chars would be a quarter of a browser's download.
std::string shortest_spelling(double number) {
  std::array<char, 32> text{};
  for (int digits = 15; digits <= 17; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, number);
    if (std::strtod(text.data(), nullptr) == number) break;
  }
  return text.data();
}
#endif

template <class Number>
Error outside(Number number, const ValueType& type) {
  return {ErrorCode::out_of_range, shortest_spelling(number) + " is outside the range of " + name_of(type)};
}

Error inexact(const std::string& number, const ValueType& type) {
  return {ErrorCode::out_of_range, number + " would be rounded as " + name_of(type)};
}

/// None unless `Whole`, which is int64 or uint64, holds it exactly.
template <class Whole>
std::optional<Whole> as_whole(double number) {
  using Limits = std::numeric_limits<Whole>;
  const bool in_range = number >= static_cast<double>(Limits::lowest()) && number < std::ldexp(1.0, Limits::digits);
  if (!in_range || std::trunc(number) != number) return std::nullopt;
  return static_cast<Whole>(number);
}

template <class Real, class Number>
bool is_rounded_as(Number number) {
  const auto real = static_cast<double>(static_cast<Real>(number));
  if constexpr (std::integral<Number>) {
    return as_whole<Number>(real) != number;
  } else {
    return real != number && !std::isnan(number);
  }
}

template <class Number>
bool fits_bits(Number number, const ValueType& type) {
  if (type.bits == 0) return true;
  const int values = 1 << type.bits;
  const int lowest = type.kind == Kind::int32 ? -values / 2 : 0;
  return std::cmp_greater_equal(number, lowest) && std::cmp_less(number, lowest + values);
}

/// `Number` is int64, uint64 or double.
template <class To, class Number>
Result<Property> number_as(Number number, const Property& value, const ValueType& type, Conversion conversion) {
  if constexpr (std::floating_point<To>) {
    if (!detail::fits<To>(number)) return outside(number, type);
    if (conversion == Conversion::exact && is_rounded_as<To>(number)) return inexact(shortest_spelling(number), type);
    return Property(static_cast<To>(number));
  } else if constexpr (std::floating_point<Number> && std::integral<To>) {
    if (conversion != Conversion::exact) return mismatch(value, type);
    if (std::trunc(number) != number) return inexact(shortest_spelling(number), type);
    const auto whole = as_whole<std::conditional_t<std::signed_integral<To>, std::int64_t, std::uint64_t>>(number);
    return whole ? number_as<To>(*whole, value, type, conversion) : outside(number, type);
  } else if constexpr (std::integral<Number> && detail::Integer<To>) {
    if (!std::in_range<To>(number) || !fits_bits(number, type)) return outside(number, type);
    return Property(static_cast<To>(number));
  } else if constexpr (std::integral<Number> && (std::same_as<To, bool> || std::same_as<To, EntityId>)) {
    if (conversion == Conversion::strict) return mismatch(value, type);
    if (std::cmp_less(number, 0) || (std::same_as<To, bool> && number > 1)) return outside(number, type);
    return Property(To(static_cast<std::uint64_t>(number)));
  } else {
    return mismatch(value, type);
  }
}

template <class Number>
Result<Property> from_number(Number number, const Property& value, const ValueType& type, Conversion conversion) {
  return visit_fixed(type.kind, [&]<class To>(To) { return number_as<To>(number, value, type, conversion); });
}

Result<Property> from_text(const Property& value, const ValueType& type, Conversion conversion) {
  const auto& text = value.stored<std::string>();
  if (is_text(type.kind)) return Property::from_text(type.kind, text);
  if (type.kind == Kind::boolean && (text == "true" || text == "t")) return Property(true);
  if (type.kind == Kind::boolean && (text == "false" || text == "f")) return Property(false);
  if (!is_fixed(type.kind)) return mismatch(value, type);
  const bool is_exact = conversion == Conversion::exact;
  if (double number = 0; !is_exact && is_real(type.kind) && parse_whole(text, number)) {
    return from_number(number, value, type, conversion);
  }
  if (std::int64_t number = 0; parse_whole(text, number)) return from_number(number, value, type, conversion);
  if (std::uint64_t number = 0; parse_whole(text, number)) return from_number(number, value, type, conversion);
  if (double number = 0; is_exact && parse_whole(text, number)) {
    const bool keeps_digits = text.size() <= std::numeric_limits<double>::digits10 || shortest_spelling(number) == text;
    return keeps_digits ? from_number(number, value, type, conversion) : inexact(text, type);
  }
  return mismatch(value, type);
}

Result<Property> vector_from(const Collection& list, const ValueType& type, Conversion conversion) {
  const Kind component = component_of(type.kind);
  const std::size_t count = fixed_size(type.kind) / fixed_size(component);
  if (list.size() != count) {
    return Error{ErrorCode::wrong_type, "a " + name_of(type) + " takes " + std::to_string(count) + " numbers, not " +
                                            std::to_string(list.size())};
  }
  std::array<std::byte, sizeof(DVec3)> parts{};
  for (std::size_t i = 0; i < count; ++i) {
    Result<Property> part = convert(list.elements()[i], {component}, conversion);
    if (!part) return part;
    std::memcpy(&parts[i * fixed_size(component)], part->data(), fixed_size(component));
  }
  return Property::from_fixed(type.kind, parts.data());
}

template <class Vector>
Collection components_in(const Vector& vector) {
  Collection list(Kind::list);
  for (const auto component : {vector.x, vector.y, vector.z}) list.push_back(component);
  return list;
}

Result<Property> convert_elements(const Property& value, const ValueType& type, Conversion conversion) {
  const auto& items = value.stored<Collection>();
  const ValueType element_type{.kind = type.element, .bits = type.bits};
  const ValueType key_type{.kind = type.key, .bits = type.key_bits};
  const auto is_exact = [](const Property& item, const ValueType& wanted) {
    return item.kind() == wanted.kind && (wanted.bits == 0 || convert(item, wanted));
  };
  bool exact = true;
  for (const Property& element : items.elements()) exact = exact && is_exact(element, element_type);
  for (const auto& [key, element] : items.entries()) {
    exact = exact && is_exact(key, key_type) && is_exact(element, element_type);
  }
  if (exact) return value;

  Collection result(type.kind);
  for (const Property& element : items.elements()) {
    Result<Property> converted = convert(element, element_type, conversion);
    if (!converted) return converted;
    result.push_back(*std::move(converted));
  }
  for (const auto& [key, element] : items.entries()) {
    Result<Property> converted_key = convert(key, key_type, conversion);
    if (!converted_key) return converted_key;
    Result<Property> converted = convert(element, element_type, conversion);
    if (!converted) return converted;
    result.set(*std::move(converted_key), *std::move(converted));
  }
  if (result.size() != items.size()) return Error{ErrorCode::already_exists, "two keys of the map mean the same"};
  return Property(std::move(result));
}

Result<Property> convert_any_size(const Property& value, const ValueType& type, Conversion conversion) {
  const Kind kind = value.kind();
  if (kind == type.kind && is_collection(kind)) return convert_elements(value, type, conversion);
  if (kind == type.kind && type.bits == 0) return value;
  if (conversion == Conversion::exact && kind == Kind::boolean && is_fixed(type.kind)) {
    return from_number(std::int64_t{value.stored<bool>()}, value, type, conversion);
  }
  if (conversion != Conversion::strict) {
    if (is_text(kind)) return from_text(value, type, conversion);
    if (kind == Kind::list && is_vector(type.kind)) return vector_from(value.stored<Collection>(), type, conversion);
  }
  if (kind == Kind::vec3 && type.kind == Kind::dvec3)
    return vector_from(components_in(value.stored<Vec3>()), type, conversion);
  if (kind == Kind::dvec3 && type.kind == Kind::vec3)
    return vector_from(components_in(value.stored<DVec3>()), type, conversion);
  if (!is_fixed(kind) || !is_fixed(type.kind)) return mismatch(value, type);
  return visit_fixed(kind, [&]<class From>(From) -> Result<Property> {
    if constexpr (detail::Number<From>) {
      using Whole = std::conditional_t<std::is_signed_v<From>, std::int64_t, std::uint64_t>;
      using Widest = std::conditional_t<std::floating_point<From>, double, Whole>;
      return from_number<Widest>(value.stored<From>(), value, type, conversion);
    } else {
      return mismatch(value, type);
    }
  });
}

}  // namespace

Result<Property> convert(const Property& value, const ValueType& type, Conversion conversion) {
  Result<Property> result = convert_any_size(value, type, conversion);
  if (result && result->byte_size() > max_value_bytes) {
    return Error{ErrorCode::limit_exceeded, "a value of " + std::to_string(result->byte_size()) +
                                                " bytes is past max_value_bytes (16 MiB); split it"};
  }
  if (const Status readable = result ? detail::check_structs(*result, type) : Status(); !readable)
    return readable.error();
  return result;
}

}  // namespace tandem
