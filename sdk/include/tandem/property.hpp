#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tandem/result.hpp>
#include <tandem/values.hpp>

namespace tandem {

class Collection;

/// One dynamically typed value, or none. Numbers and vectors never allocate; copies of larger values share them.
class Property {
 public:
  Property() = default;
  template <class T>
    requires(!std::same_as<T, Property> && Value<T>)
  Property(const T& value) : Property(of(ValueTraits<T>::type.kind, ValueTraits<T>::store(value))) {}
  /// Null, as a database gives for NULL, is empty.
  Property(const char* text) : Property(text != nullptr ? Property(std::string_view(text)) : Property()) {}
  Property(std::string_view text) : Property(from_text(Kind::string, std::string(text))) {}
  Property(Collection collection);

  /// From the fixed_size(kind) bytes of a stored value.
  static Property from_fixed(Kind kind, const void* bytes) {
    Property result;
    result.kind_ = kind;
    std::memcpy(result.fixed_, bytes, fixed_size(kind));
    return result;
  }
  /// A string, bytes or a struct's bytes.
  static Property from_text(Kind kind, std::string text);
  /// Zero, false, the identity or an empty value.
  static const Property& zero(Kind kind);

  Kind kind() const { return kind_; }
  bool empty() const { return kind_ == Kind::none; }

  /// The value as a T, or nothing if it has another type or lies outside T's range.
  template <Value T>
  std::optional<T> as() const;

  /// The value as it is stored: a number, a vector, a std::string or a Collection. `Stored` must match kind().
  template <class Stored>
  const Stored& stored() const {
    return *static_cast<const Stored*>(data());
  }
  const void* data() const { return is_text(kind_) || is_collection(kind_) ? shared_.get() : fixed_; }

  /// What it counts for against max_value_bytes.
  std::size_t byte_size() const;

  /// The same kind and the same bits: NaN equals itself, and -0 differs from 0.
  friend bool operator==(const Property& a, const Property& b) { return a.kind_ == b.kind_ && a.equals(b.data()); }
  /// Compares with a stored value of the same kind.
  bool equals(const void* other) const;

  struct Hash {
    std::size_t operator()(const Property& value) const;
    std::uint64_t key = 0;  ///< Unless 0, it is slower, and no collision can be found without knowing it.
  };

 private:
  template <class Stored>
  static Property of(Kind kind, Stored stored) {
    if constexpr (std::same_as<Stored, std::string>) {
      return from_text(kind, std::move(stored));
    } else if constexpr (std::same_as<Stored, Collection>) {
      return Property(std::move(stored));
    } else {
      return from_fixed(kind, &stored);
    }
  }

  alignas(8) std::byte fixed_[sizeof(DVec3)]{};
  std::shared_ptr<const void> shared_;
  Kind kind_ = Kind::none;
};

struct NamedValue {
  std::string name;
  Property value;
  friend bool operator==(const NamedValue&, const NamedValue&) = default;
};

/// Named values, such as a database returns.
using Row = std::vector<NamedValue>;

enum class Conversion : std::uint8_t {
  /// Integers to any number that can hold them, floats to floats, and a Vec3 to a DVec3 or back.
  strict,
  /// Also as databases and files spell values: numbers as text, 0 and 1 for bools, numbers for references, text for
  /// bytes, and lists of numbers for vectors.
  from_data,
  /// For a saved value whose property has another type now. As from_data, and also whole floats to integers and bools
  /// to numbers, but nothing is rounded.
  exact,
};

/// The value as exactly `type`, or why it cannot be one. Also refuses values past max_value_bytes, and structs that
/// fail the type's check.
Result<Property> convert(const Property& value, const ValueType& type, Conversion conversion = Conversion::strict);

template <Value T>
std::optional<T> Property::as() const {
  const Result<Property> converted = convert(*this, ValueTraits<T>::type);
  if (!converted) return std::nullopt;
  return ValueTraits<T>::load(converted->template stored<typename ValueTraits<T>::Stored>());
}

namespace detail {

/// Numbers keep their own type, so that convert() checks their range.
template <class T, SettableAs<T> V>
Property to_property(const V& value) {
  if constexpr (std::same_as<T, V> || (Number<T> && Value<V>)) {
    return Property(value);
  } else {
    return Property(static_cast<T>(value));
  }
}

template <Value T>
decltype(auto) from_stored(const void* stored) {
  return ValueTraits<T>::load(*static_cast<const typename ValueTraits<T>::Stored*>(stored));
}

}  // namespace detail
}  // namespace tandem
