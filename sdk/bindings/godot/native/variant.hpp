#pragma once

// As much of Godot as the binding needs. Only variant.cpp and extension.cpp read Godot's own header.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tandem::godot {

/// Godot's Variant.Type.
enum class Type : std::uint32_t {
  nil,
  boolean,
  integer,
  real,
  string,
  vector2,
  vector3 = 9,
  quaternion = 15,
  string_name = 21,
  object = 24,
  dictionary = 27,
  array,
  packed_bytes,
  packed_int32,
  packed_int64,
  packed_float32,
  packed_float64,
  packed_strings,
  packed_vector2,
  packed_vector3,
};

/// A script's mistake. It ends the call, and Godot reports it with the script's line.
struct Misuse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Has the layout of Godot's own in a build of single precision, so a pointer to either is one to the other.
class Variant {
 public:
  Variant() = default;
  /// The type's default, such as an empty array.
  explicit Variant(Type type);
  /// From the bytes of a bool, a number, a vector or a quaternion.
  Variant(Type type, const void* bytes);
  explicit Variant(std::string_view utf8);
  Variant(const Variant& other);
  Variant(Variant&& other) noexcept;
  Variant& operator=(Variant other) noexcept;
  ~Variant();

  static Variant boolean(bool value) { return {Type::boolean, &value}; }
  static Variant integer(std::int64_t value) { return {Type::integer, &value}; }
  static Variant real(double value) { return {Type::real, &value}; }
  /// An array, packed or not, of this many defaults.
  static Variant sized(Type type, std::size_t size);
  /// Nil once the object is gone.
  static Variant object(std::uint64_t instance_id);

  Type type() const;
  std::string type_name() const;
  bool is_true() const;
  /// As a script's str() gives it, in UTF-8.
  std::string text() const;
  std::uint64_t instance_id() const;
  /// `T` must be what the type holds.
  template <class T>
  const T& as() const {
    return *static_cast<const T*>(contents());
  }

  Variant call(const char* method, std::initializer_list<Variant> arguments = {}) const;
  /// Of a dictionary, an array or an object. Nil if there is none.
  Variant get(const Variant& key) const;
  void set(const Variant& key, const Variant& value);
  std::size_t size() const { return call("size").as<std::int64_t>(); }

  /// The elements of an Array, which are Variants, or of a packed one. `T` must be their type.
  template <class T>
  std::span<const T> elements() const {
    const std::size_t count = size();
    return {static_cast<const T*>(count > 0 ? first_element(false) : nullptr), count};
  }
  /// The same, to write to. It must not be empty.
  void* writable_elements() const { return first_element(true); }

 private:
  void* contents() const;
  void* first_element(bool to_write) const;

  std::array<std::uint64_t, 3> bytes_{};  // All zero is nil.
};

void report_error(const char* text, const char* function);
void report_warning(const char* text);

}  // namespace tandem::godot
