#pragma once

// What both sides know of a predicted entity: its input, and what one tick of that does.

#include <functional>
#include <string>
#include <string_view>

#include <tandem/entity.hpp>
#include <tandem/message.hpp>

namespace tandem {

/// The most that an input's type may take.
inline constexpr std::size_t max_input_bytes = 128;

namespace detail {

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
};

/// Controls, with inputs as bytes.
struct RawControls {
  /// Comes before the name of the controls in those of their command and properties.
  static constexpr std::string_view prefix = "tandem.";
  using Step = std::function<void(Entity&, std::string_view input, double seconds)>;
  RawControls(Schema& schema, std::string_view name, std::size_t input_size, InputLayout fields, Step run);

  Command<> command;
  Key<std::uint64_t> applied;  ///< The number of the entity's last input. It travels with the state that it led to.
  Key<bool> ahead;             ///< Whether inputs are piling up on the server.
  /// No entity has this property. Its default is the layout, which thus reaches clients with the schema.
  Key<Bytes> layout_property;
  InputLayout layout;
  std::size_t input_bytes;
  Step step;
};

/// Takes a stored value off the front of `bytes`. What is no valid bool or no finite number becomes one.
void take_field(std::string_view& bytes, Kind kind, void* stored);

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
  std::string bytes;
  const auto describe = [&]<class T>(const T& field) {
    bytes += InputLayout::code_of(ValueTraits<T>::type);
    append_field(bytes, field);
  };
  for_each_field(input, describe, [&](char bracket) { bytes += bracket; });
  return {bytes};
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

}  // namespace detail

/// How a player steers an entity. Declare it beside the game's keys, with the same name on both sides.
///
/// `Input` is a number, a bool, an enum, a vector or an EntityId, or a struct that lists such fields:
///
///     void serialize(auto& fields) { fields(walk, jump); }
///
/// Two builds may differ by fields at the end of any struct in it. Any other difference is a `schema_conflict`.
template <class Input>
class Controls {
  static_assert(sizeof(Input) <= max_input_bytes, "an input is sent many times over; send larger data as a Command");

 public:
  /// `step(Entity&, const Input&, double seconds)` does one tick. A client runs it on a plain copy of the entity, and
  /// many times over, so it must change nothing else. Floats in the input are finite, but otherwise as a client chose.
  /// A failure is latched in the schema.
  template <class Step>
  Controls(Schema& schema, std::string_view name, Step step)
      : raw_(schema, name, detail::pack_input(Input{}).size(), detail::layout_of<Input>(),
             [step](Entity& entity, std::string_view input, double seconds) {
               step(entity, detail::unpack_input<Input>(input), seconds);
             }) {}

  const detail::RawControls& raw() const { return raw_; }

 private:
  detail::RawControls raw_;
};

}  // namespace tandem
