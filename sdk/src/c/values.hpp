#pragma once

// Values on their way from C, and to it.

#include <forward_list>

#include <tandem/collection.hpp>
#include <tandem/messages.hpp>

#include "c/arguments.hpp"

namespace tandem::c {

Property from_c(const tandem_value& value);
Row from_c(const tandem_field* fields, std::size_t count);
/// `last` is the last kind that is allowed.
To to_from_c(std::uint32_t to, std::uint64_t whom, To::Kind last);

/// Whether a tandem_value holds it, rather than pointing to it.
constexpr bool is_inline(Kind kind) { return is_fixed(kind) && kind != Kind::dvec3; }

/// As visit_fixed, for an inline kind.
template <class Visitor>
decltype(auto) visit_inline(Kind kind, Visitor visit) {
  return visit_fixed(kind, [&]<class T>(T) { return visit(std::conditional_t<std::same_as<T, DVec3>, Vec3, T>{}); });
}

/// `stored` is of an inline kind. It is written in place, because copying a union just filled in stalls the
/// processor.
template <class Stored>
void fixed_to_c(const Stored& stored, tandem_value& value) {
  value = {static_cast<std::uint32_t>(ValueTraits<Stored>::type.kind), 0, {.vector = {}}};
  std::memcpy(&value.as, &stored, sizeof stored);
}

/// From bytes that need not be aligned.
template <class Stored>
Stored fixed_from_c(const void* bytes) {
  if constexpr (std::same_as<Stored, bool>) {
    return *static_cast<const std::uint8_t*>(bytes) != 0;
  } else {
    Stored stored;
    std::memcpy(static_cast<void*>(&stored), bytes, sizeof stored);
    return stored;
  }
}

/// Converts values for C, and owns the text and arrays that they point to. Moving it keeps those valid.
class OutputStorage {
 public:
  tandem_value to_c(const Property& value);
  const char* text_to_c(std::string text);
  void fields_to_c(const Row& row, tandem_notice& notice);

 private:
  std::vector<Property> texts_;
  std::forward_list<Property> vectors_;
  std::forward_list<std::vector<tandem_value>> items_;
  std::forward_list<std::vector<tandem_field>> fields_;
};

}  // namespace tandem::c
