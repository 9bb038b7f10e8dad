#pragma once

// What interpolation, prediction and lag compensation have in common.

#include <limits>

#include <tandem/entity.hpp>

namespace tandem {

/// A point in the server's time, in ticks: 10.5 lies halfway between the states of ticks 10 and 11.
using Moment = double;

constexpr bool is_blendable(Kind kind) { return is_real(kind) || kind == Kind::int32 || kind == Kind::uint32; }

/// A type with values in between: a float, a double, a vector, a quaternion or an integer of up to 32 bits.
/// Quaternions, and properties with a `wrap`, turn the short way. An angle may then lie just outside its usual range.
template <class T>
concept Blendable = Value<T> && !std::is_enum_v<T> && is_blendable(ValueTraits<T>::type.kind);

/// Says which changes of a property are jumps, with nothing in between. By default none is.
struct Teleports {
  /// Any change by more than this in one tick.
  double beyond = std::numeric_limits<double>::infinity();
  /// Any change in a tick in which this property changes too, such as a count of respawns.
  PropertyId counter{};
};

namespace detail {

/// The entity's value, after `replace(void* stored)`, which may overwrite it.
template <Blendable T, class Replace>
T blended(const Entity& entity, Key<T> key, Replace replace) {
  typename ValueTraits<T>::Stored value = ValueTraits<T>::store(entity.get(key));
  replace(&value);
  return ValueTraits<T>::load(value);
}

}  // namespace detail
}  // namespace tandem
