#pragma once

// The C++ types that a property can hold, and how each is stored.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <tandem/ids.hpp>
#include <tandem/result.hpp>

namespace tandem {

struct Vec2 {
  float x = 0, y = 0;
  friend bool operator==(const Vec2&, const Vec2&) = default;
};

struct Vec3 {
  float x = 0, y = 0, z = 0;
  friend bool operator==(const Vec3&, const Vec3&) = default;
};

/// For worlds too large for floats, whose steps pass a centimetre at 131 km.
struct DVec3 {
  double x = 0, y = 0, z = 0;
  friend bool operator==(const DVec3&, const DVec3&) = default;
};

struct Quat {
  float x = 0, y = 0, z = 0, w = 1;
  friend bool operator==(const Quat&, const Quat&) = default;
};

using Bytes = std::vector<std::uint8_t>;

/// The most that one string, run of bytes, struct, list or map may hold. A larger value is refused.
inline constexpr std::size_t max_value_bytes = std::size_t{16} << 20;

/// How a value is stored and sent. The numbers are stable.
enum class Kind : std::uint8_t {
  none,
  boolean,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  vec2,
  vec3,
  quat,
  entity,
  string,
  bytes,
  structure,
  list,
  map,
  dvec3,
};
inline constexpr Kind last_kind = Kind::dvec3;

namespace detail {
inline constexpr std::uint8_t fixed_sizes[] = {0, 1, 4, 4, 8, 8, 4, 8, 8, 12, 16, 8, 0, 0, 0, 0, 0, 24};
}

/// The bytes that a value takes, or 0 if its size varies.
constexpr std::size_t fixed_size(Kind kind) {
  return kind <= last_kind ? detail::fixed_sizes[static_cast<std::size_t>(kind)] : 0;
}
constexpr bool is_fixed(Kind kind) { return fixed_size(kind) != 0; }
constexpr bool is_integer(Kind kind) { return kind >= Kind::int32 && kind <= Kind::uint64; }
/// Made of floats or doubles, so that a precision applies.
constexpr bool is_real(Kind kind) { return (kind >= Kind::float32 && kind <= Kind::quat) || kind == Kind::dvec3; }
/// A vector that can say where an entity is.
constexpr bool is_position(Kind kind) { return kind == Kind::vec2 || kind == Kind::vec3 || kind == Kind::dvec3; }
/// A position or a quaternion.
constexpr bool is_vector(Kind kind) { return is_position(kind) || kind == Kind::quat; }
/// What a real kind is made of: float32 or float64.
constexpr Kind component_of(Kind kind) {
  return kind == Kind::float64 || kind == Kind::dvec3 ? Kind::float64 : Kind::float32;
}
/// Stored as a std::string.
constexpr bool is_text(Kind kind) { return kind >= Kind::string && kind <= Kind::structure; }
/// One value, as an element of a collection must be.
constexpr bool is_single(Kind kind) { return is_fixed(kind) || is_text(kind); }
constexpr bool is_collection(Kind kind) { return kind == Kind::list || kind == Kind::map; }

/// "int32", "float", "vec3" and so on, as data files and messages spell it.
std::string_view name_of(Kind kind);

/// The whole type of a property.
struct ValueType {
  Kind kind = Kind::none;
  Kind element = Kind::none;  ///< Of a list, or of a map's values.
  Kind key = Kind::none;      ///< Of a map: bool, an integer, a string, bytes or an entity.
  std::uint8_t bits = 0;      ///< 8 or 16 when the value or element is an integer narrower than its kind.
  std::uint8_t key_bits = 0;
  /// Says whether this build can read a struct's bytes, or those of an element. Without it, any bytes pass.
  Status (*check)(std::string_view bytes) = nullptr;

  /// Two builds' structs are one type, whatever their checks.
  friend bool operator==(const ValueType& a, const ValueType& b) {
    return a.kind == b.kind && a.element == b.element && a.key == b.key && a.bits == b.bits && a.key_bits == b.key_bits;
  }
};

/// "int32", "list<string>", "map<string, float>".
std::string name_of(const ValueType& type);

/// Maps a C++ type to a kind. Specialise it to use a type of your own, such as an engine's vector:
///
///     template <> struct tandem::ValueTraits<glm::vec3> {
///       using Stored = tandem::Vec3;
///       static constexpr ValueType type{Kind::vec3};
///       static Stored store(glm::vec3 v) { return {v.x, v.y, v.z}; }
///       static glm::vec3 load(Stored v) { return {v.x, v.y, v.z}; }
///     };
template <class T>
struct ValueTraits;

template <class T>
concept Value = requires { typename ValueTraits<T>::Stored; };

namespace detail {

template <class T, Kind kind>
struct StoredAsItself {
  using Stored = T;
  static constexpr ValueType type{kind};
  static const T& store(const T& value) { return value; }
  static std::conditional_t<is_fixed(kind), T, const T&> load(const T& stored) { return stored; }
};

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept Number = Integer<T> || std::floating_point<T>;

template <class T, class Underlying>
struct StoredAsInteger {
  using Limits = std::numeric_limits<Underlying>;
  using Signed = std::conditional_t<sizeof(T) <= 4, std::int32_t, std::int64_t>;
  using Stored = std::conditional_t<Limits::is_signed, Signed, std::make_unsigned_t<Signed>>;
  static constexpr ValueType type{.kind = sizeof(T) <= 4 ? (Limits::is_signed ? Kind::int32 : Kind::uint32)
                                                         : (Limits::is_signed ? Kind::int64 : Kind::uint64),
                                  .bits = sizeof(T) < 4 ? sizeof(T) * 8 : 0};
  static Stored store(T value) { return static_cast<Stored>(value); }
  static T load(Stored stored) { return static_cast<T>(std::clamp<Stored>(stored, Limits::lowest(), (Limits::max)())); }
};

/// Whether `set` takes a V for a property of type T: nothing that would drop a fraction or turn into a bool.
template <class V, class T>
concept SettableAs = std::same_as<V, T> || (std::floating_point<T> && Number<V>) ||
                     (Integer<T> && (Integer<V> || (std::is_enum_v<V> && std::convertible_to<V, T>))) ||
                     (std::is_class_v<T> && std::convertible_to<const V&, T>) ||
                     (std::same_as<T, std::string> && std::convertible_to<const V&, std::string_view>);

/// Whether the value lies in the range of T.
template <class T, class V>
constexpr bool fits(const V& value) {
  if constexpr (Integer<T> && !std::same_as<T, V>) {
    const auto narrowed = static_cast<T>(value);
    return static_cast<decltype(+value)>(narrowed) == +value && (+narrowed > 0) == (+value > 0);
  } else if constexpr (std::floating_point<T> && std::floating_point<V> && sizeof(T) < sizeof(V)) {
    const V size = value < 0 ? -value : value;
    return !(size > (std::numeric_limits<T>::max)()) || size == std::numeric_limits<V>::infinity();
  } else {
    return true;
  }
}

}  // namespace detail

template <detail::Integer T>
struct ValueTraits<T> : detail::StoredAsInteger<T, T> {};
template <class T>
  requires std::is_enum_v<T>
struct ValueTraits<T> : detail::StoredAsInteger<T, std::underlying_type_t<T>> {};
template <>
struct ValueTraits<bool> : detail::StoredAsItself<bool, Kind::boolean> {};
template <>
struct ValueTraits<float> : detail::StoredAsItself<float, Kind::float32> {};
template <>
struct ValueTraits<double> : detail::StoredAsItself<double, Kind::float64> {};
template <>
struct ValueTraits<Vec2> : detail::StoredAsItself<Vec2, Kind::vec2> {};
template <>
struct ValueTraits<Vec3> : detail::StoredAsItself<Vec3, Kind::vec3> {};
template <>
struct ValueTraits<DVec3> : detail::StoredAsItself<DVec3, Kind::dvec3> {};
template <>
struct ValueTraits<Quat> : detail::StoredAsItself<Quat, Kind::quat> {};
template <>
struct ValueTraits<EntityId> : detail::StoredAsItself<EntityId, Kind::entity> {};
template <>
struct ValueTraits<std::string> : detail::StoredAsItself<std::string, Kind::string> {};

template <>
struct ValueTraits<Bytes> {
  using Stored = std::string;
  static constexpr ValueType type{Kind::bytes};
  static Stored store(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }
  static Bytes load(const Stored& stored) { return {stored.begin(), stored.end()}; }
};

/// Calls `visit(T{})` with the type that stores `kind`, which must be a fixed-size kind.
template <class Visitor>
decltype(auto) visit_fixed(Kind kind, Visitor&& visit) {
  // clang-format off
  switch (kind) {
    case Kind::boolean: return visit(bool{});
    case Kind::int32: return visit(std::int32_t{});
    case Kind::uint32: return visit(std::uint32_t{});
    case Kind::int64: return visit(std::int64_t{});
    case Kind::uint64: return visit(std::uint64_t{});
    case Kind::float32: return visit(float{});
    case Kind::float64: return visit(double{});
    case Kind::vec2: return visit(Vec2{});
    case Kind::vec3: return visit(Vec3{});
    case Kind::dvec3: return visit(DVec3{});
    case Kind::quat: return visit(Quat{});
    default: return visit(EntityId{});
  }
  // clang-format on
}

}  // namespace tandem
