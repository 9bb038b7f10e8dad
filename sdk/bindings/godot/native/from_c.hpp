#pragma once

// What the C API gives, as Godot's values. A struct becomes a Dictionary with the names of its members.

#include <concepts>

#include <tandem/tandem.h>

#include "variant.hpp"

namespace tandem::godot {

/// Godot has no unsigned integers, so one of 64 bits keeps its bits, and may read as negative.
Variant from_c(std::integral auto number) { return Variant::integer(static_cast<std::int64_t>(number)); }
inline Variant from_c(double number) { return Variant::real(number); }
inline Variant from_c(const char* text) { return Variant(text != nullptr ? text : ""); }
Variant from_c(const tandem_value& value);
Variant from_c(const tandem_field* fields, std::size_t count);
Variant from_c(const tandem_notice& info);
Variant from_c(const tandem_step& info);
Variant from_c(const tandem_property_info& info);
Variant from_c(const tandem_entity_info& info);
Variant from_c(const tandem_client_info& info);

template <class T>
Variant array_from_c(const T* items, std::size_t count) {
  Variant array = Variant::sized(Type::array, count);
  for (std::size_t i = 0; i < count; ++i) array.set(from_c(i), from_c(items[i]));
  return array;
}

}  // namespace tandem::godot
