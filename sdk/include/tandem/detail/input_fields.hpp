#pragma once

// Turns a game's input into bytes and back, field by field.

#include <string>
#include <string_view>
#include <vector>

#include <tandem/click.hpp>
#include <tandem/property.hpp>

namespace tandem::detail {

/// A struct's CEREAL_CLASS_VERSION. An input whose `serialize` takes a version needs <tandem/cereal.hpp> for this.
template <class T>
struct ClassVersion;

/// Describes an input to another build. Each field is a byte for its type and then its default, as it is stored.
struct InputLayout {
  /// These stand around the fields of a struct.
  static constexpr char open = 0x40, close = 0x41;
  /// The kind, and above it the bytes of a narrow integer.
  static constexpr char code_of(const ValueType& type) {
    return static_cast<char>(static_cast<int>(type.kind) | type.bits << 1);
  }

  std::string bytes;
  std::vector<bool> is_click;  ///< By field. To another build, a Click is a bool.
};

/// Takes a stored value off the front of `bytes`. What is no valid bool or no finite number becomes one.
void take_field(std::string_view& bytes, Kind kind, void* stored);
Property take_field(std::string_view& bytes, Kind kind);

template <class T>
concept InputField =
    Value<T> && !std::same_as<typename ValueTraits<T>::Stored, std::string> && is_fixed(ValueTraits<T>::type.kind);

/// Calls `visit(field)` for each field, and `bracket(InputLayout::open or close)` around those of each struct.
template <class T, class Visit, class Bracket>
void for_each_field(T& value, const Visit& visit, const Bracket& bracket) {
  if constexpr (InputField<T>) {
    visit(value);
  } else {
    auto archive = [&](auto&... fields) { (for_each_field(fields, visit, bracket), ...); };
    bracket(InputLayout::open);
    if constexpr (requires { value.serialize(archive, std::uint32_t{}); }) {
      value.serialize(archive, ClassVersion<T>::get());
    } else {
      value.serialize(archive);
    }
    bracket(InputLayout::close);
  }
}

template <class T>
void append_field(std::string& bytes, const T& field) {
  const typename ValueTraits<T>::Stored stored = ValueTraits<T>::store(field);
  bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
}

template <class Input>
InputLayout layout_of() {
  Input input{};
  InputLayout layout;
  const auto describe = [&]<class T>(const T& field) {
    layout.bytes += InputLayout::code_of(ValueTraits<T>::type);
    append_field(layout.bytes, field);
    layout.is_click.push_back(std::same_as<T, Click>);
  };
  for_each_field(input, describe, [&](char bracket) { layout.bytes += bracket; });
  return layout;
}

template <class Input>
std::string pack_input(Input input) {
  std::string bytes;
  for_each_field(
      input, [&](const auto& field) { append_field(bytes, field); }, [](char) {});
  return bytes;
}

template <class Input>
Input unpack_input(std::string_view bytes) {
  Input input{};
  const auto take = [&]<class T>(T& field) {
    typename ValueTraits<T>::Stored stored{};
    take_field(bytes, ValueTraits<T>::type.kind, &stored);
    field = ValueTraits<T>::load(stored);
  };
  for_each_field(input, take, [](char) {});
  return input;
}

}  // namespace tandem::detail
