#include <tandem/property.hpp>

#include <array>

#include <tandem/collection.hpp>

#include "base/keyed_hash.hpp"

namespace tandem {
namespace {

constexpr std::size_t kind_count = static_cast<std::size_t>(last_kind) + 1;

Property make_zero(Kind kind) {
  if (is_fixed(kind)) return visit_fixed(kind, [](auto zero) { return Property(zero); });
  if (is_text(kind)) return Property::from_text(kind, {});
  return is_collection(kind) ? Property(Collection(kind)) : Property();
}

std::string name_of(Kind kind, std::uint8_t bits) {
  if (bits == 0) return std::string(name_of(kind));
  return (kind == Kind::int32 ? "int" : "uint") + std::to_string(bits);
}

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, kind_count> names = {
      "nothing", "bool", "int32",  "uint32", "int64", "uint64", "float", "double", "vec2",
      "vec3",    "quat", "entity", "string", "bytes", "struct", "list",  "map",    "dvec3"};
  return kind <= last_kind ? names[static_cast<std::size_t>(kind)] : "unknown";
}

std::string name_of(const ValueType& type) {
  if (!is_collection(type.kind)) return name_of(type.kind, type.bits);
  const std::string opening = type.kind == Kind::map ? "map<" + name_of(type.key, type.key_bits) + ", " : "list<";
  return opening + name_of(type.element, type.bits) + ">";
}

Property::Property(Collection collection) : kind_(collection.kind()) {
  shared_ = std::make_shared<const Collection>(std::move(collection));
}

Property Property::from_text(Kind kind, std::string text) {
  Property result;
  result.kind_ = kind;
  result.shared_ = std::make_shared<const std::string>(std::move(text));
  return result;
}

const Property& Property::zero(Kind kind) {
  static const auto zeros = [] {
    std::array<Property, kind_count> all;
    for (std::size_t i = 0; i < kind_count; ++i) all[i] = make_zero(static_cast<Kind>(i));
    return all;
  }();
  return zeros[kind <= last_kind ? static_cast<std::size_t>(kind) : 0];
}

std::size_t Property::byte_size() const {
  if (is_text(kind_)) return stored<std::string>().size();
  return is_collection(kind_) ? stored<Collection>().byte_size() : fixed_size(kind_);
}

bool Property::equals(const void* other) const {
  if (is_text(kind_)) return stored<std::string>() == *static_cast<const std::string*>(other);
  if (is_collection(kind_)) return stored<Collection>() == *static_cast<const Collection*>(other);
  return std::memcmp(fixed_, other, fixed_size(kind_)) == 0;
}

std::size_t Property::Hash::operator()(const Property& value) const {
  const auto hash = [this](std::string_view bytes) {
    return key != 0 ? KeyedHash(key)(bytes) : std::hash<std::string_view>()(bytes);
  };
  if (is_text(value.kind_)) return hash(value.stored<std::string>());
  return hash({reinterpret_cast<const char*>(value.fixed_), fixed_size(value.kind_)});
}

}  // namespace tandem
