#pragma once

// What both sides know of a message: its name, how it travels, and what it holds.

#include <string>
#include <vector>

#include <tandem/property.hpp>

namespace tandem {

enum class Delivery : std::uint8_t {
  reliable,    ///< Handled once and in order, even across a resume.
  unreliable,  ///< Sent once, and handled at most once and in any order. It must fit max_unreliable_bytes.
};

inline constexpr std::size_t max_unreliable_bytes = 1024;

/// Goes from a client to the server. `Body` and `Reply` are each a Row of named values, or any one type that a
/// property can hold, such as a cereal struct. Names that begin with "tandem." are the SDK's.
template <class Body = Row, class Reply = Row>
struct Command {
  std::string name;
  Delivery delivery = Delivery::reliable;
  bool open = false;  ///< Whether it may be aimed at any entity in the sender's view, and not just at its own.
  /// Unless 0: how many a second the server handles from one client, who may save up a second's worth. Others are
  /// refused with `limit_exceeded`.
  double rate_limit = 0;
};

/// Goes from the server to clients. `Body` is as for a Command.
template <class Body = Row>
struct Event {
  std::string name;
  Delivery delivery = Delivery::reliable;
  /// For a reliable one, such as "the new map is ready": a client handles it only once it has every entity in its view
  /// as of the event's tick, and none that has left it. Later events wait behind it.
  bool after_view = false;
};

/// The value of that name as a T; nothing if there is none, or if it is of another type or out of T's range.
template <Value T>
std::optional<T> value_in(const Row& row, std::string_view name) {
  const auto found = std::ranges::find(row, name, &NamedValue::name);
  return found != row.end() ? found->value.template as<T>() : std::nullopt;
}

namespace detail {

/// Any body travels as a Row. A single value is the one with an empty name.
struct MessageBody {
  Row values;
  std::vector<EntityId> references;  ///< The IDs inside a struct.
};

template <class Body>
MessageBody pack(const Body& body) {
  if constexpr (std::same_as<Body, Row>) {
    return {body, {}};
  } else if constexpr (requires { ValueTraits<Body>::references(body); }) {
    return {{{"", Property(body)}}, ValueTraits<Body>::references(body)};
  } else {
    return {{{"", Property(body)}}, {}};
  }
}

template <class Body>
Result<Body> unpack(const Row& values) {
  if constexpr (std::same_as<Body, Row>) {
    return values;
  } else {
    if (values.size() != 1) return Error{ErrorCode::wrong_type, "expected one " + name_of(ValueTraits<Body>::type)};
    const Property& sent = values[0].value;
    if constexpr (requires { ValueTraits<Body>::parse(std::string()); }) {
      // convert() would read it a second time.
      if (sent.kind() == Kind::structure) return ValueTraits<Body>::parse(sent.stored<std::string>());
    }
    const Result<Property> value = convert(sent, ValueTraits<Body>::type);
    if (!value) return value.error();
    return Body(from_stored<Body>(value->data()));
  }
}

}  // namespace detail
}  // namespace tandem
