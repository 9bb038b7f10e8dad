#pragma once

// Godot's values as the C API takes them. Whatever does not suit is a Misuse.

#include <concepts>
#include <memory>
#include <utility>
#include <vector>

#include <tandem/tandem.h>

#include "variant.hpp"

namespace tandem::godot {

[[noreturn]] void refuse(const char* wanted, const Variant& given);

/// It also takes a bool, null as 0, and an object such as a TandemEntity as its `id`.
std::int64_t integer_in(const Variant& given);
double real_in(const Variant& given);
/// Any array, as an Array.
Variant array_in(const Variant& given);

template <class Number>
Number number_in(const Variant& given) {
  if constexpr (std::floating_point<Number>) {
    return static_cast<Number>(real_in(given));
  } else {
    const std::int64_t number = integer_in(given);
    if (sizeof(Number) < sizeof number && !std::in_range<Number>(number))
      throw Misuse(std::to_string(number) + " is out of range");
    return static_cast<Number>(number);
  }
}

/// A callback's `user` is the ID of an object, so one that was freed is simply not called. Null for null.
void* listener_in(const Variant& given);

// Each calls the listener's method of that name with a `_` before it.
void on_command(void* listener, const tandem_notice* command);
void on_step(void* listener, const tandem_step* step);
void after_step(void* listener, tandem_entity entity, const tandem_value* input, size_t input_count, double seen);
std::int32_t allows(void* listener, tandem_client_id client, tandem_entity entity);
std::int32_t allows_write(void* listener, tandem_entity entity, const tandem_value* value);

/// What a value is for. Godot has one type where Tandem has several: an int may be an entity, and bytes a struct.
struct Shape {
  std::uint32_t kind = TANDEM_NONE;
  std::uint32_t element = TANDEM_NONE;
  std::uint32_t key = TANDEM_NONE;
};

/// Owns all that its results point to.
class ToC {
 public:
  template <class T>
  T& keep(T object) {
    auto kept = std::make_shared<T>(std::move(object));
    kept_.push_back(kept);
    return *kept;
  }
  /// What `convert` makes of each element of an array. Null is an empty one.
  template <class Convert>
  auto each(const Variant& given, Convert convert) {
    const Variant array = array_in(given);
    auto& items = keep(std::vector<decltype(convert(given))>());
    for (const Variant& item : array.elements<Variant>()) items.push_back(convert(item));
    return std::span(items);
  }

  /// Null for null.
  const char* text(const Variant& given);
  const double* point(const Variant& given);
  std::span<const std::uint64_t> ids(const Variant& given);
  tandem_value value(const Variant& given, const Shape& shape = {});
  std::span<const tandem_field> fields(const Variant& given);

  // Each fills a struct from a Dictionary with the names of its members.
  void fill(tandem_property_info& info, const Variant& given);
  void fill(tandem_type_info& info, const Variant& given);
  void fill(tandem_server_options& info, const Variant& given);
  void fill(tandem_client_options& info, const Variant& given);
  void fill(tandem_message& info, const Variant& given);
  void fill(tandem_teleports& info, const Variant& given);
  void fill(tandem_ticket& info, const Variant& given);
  void fill(tandem_controls_info& info, const Variant& given);
  void fill(tandem_simulation_info& info, const Variant& given);

 private:
  tandem_value bytes(const Variant& given, std::uint32_t kind);
  tandem_value map(const Variant& given, const Shape& shape);
  tandem_value element(const Variant& given, std::uint32_t kind);
  tandem_input_field input_field(const Variant& given);

  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace tandem::godot
