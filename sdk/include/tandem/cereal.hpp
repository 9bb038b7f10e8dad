#pragma once

// Saves entities and properties with any cereal archive, and lets a property hold any struct that cereal can
// serialize. Needs exceptions and RTTI. cereal's stock archives trust their input; read bytes from a network with
// tandem::InputArchive.

#include <exception>
#include <string>
#include <string_view>

#include <cereal/cereal.hpp>
#include <cereal/external/base64.hpp>
#include <cereal/types/string.hpp>

#include <tandem/archive.hpp>
#include <tandem/entity_manager.hpp>

namespace tandem {

/// The bytes that a property holds for the value. Read them with from_bytes().
template <class T>
std::string to_bytes(const T& value) {
  return OutputArchive::encode(value);
}

/// Safe on any bytes. A struct at any depth may have more members at its end than the writer's had, or fewer.
template <class T>
Result<T> from_bytes(std::string_view bytes) {
  try {
    T value{};
    InputArchive::decode(bytes, value);
    return value;
  } catch (const std::exception& error) {
    return Error{ErrorCode::malformed, error.what()};
  }
}

template <class Archive>
void serialize(Archive& archive, Vec2& v) {
  archive(cereal::make_nvp("x", v.x), cereal::make_nvp("y", v.y));
}

template <class Archive>
void serialize(Archive& archive, Vec3& v) {
  archive(cereal::make_nvp("x", v.x), cereal::make_nvp("y", v.y), cereal::make_nvp("z", v.z));
}

template <class Archive>
void serialize(Archive& archive, DVec3& v) {
  archive(cereal::make_nvp("x", v.x), cereal::make_nvp("y", v.y), cereal::make_nvp("z", v.z));
}

template <class Archive>
void serialize(Archive& archive, Quat& q) {
  archive(cereal::make_nvp("x", q.x), cereal::make_nvp("y", q.y), cereal::make_nvp("z", q.z),
          cereal::make_nvp("w", q.w));
}

namespace detail {

template <class T>
inline constexpr bool is_id = false;
template <class Tag, class Number>
inline constexpr bool is_id<Id<Tag, Number>> = true;

}  // namespace detail

template <class Archive, class T>
  requires detail::is_id<T>
auto save_minimal(const Archive& archive, const T& id) {
  if constexpr (std::same_as<Archive, OutputArchive> && std::same_as<T, EntityId>) {
    if (archive.references != nullptr) archive.references->push_back(id);
  }
  return id.value();
}

template <class Archive, class T>
  requires detail::is_id<T>
void load_minimal(const Archive& /*archive*/, T& id, const decltype(id.value())& number) {
  id = T(number);
}

namespace detail {

/// The deduced parameter keeps everything that converts to a Property out of these overloads.
template <class P>
concept IsProperty = std::same_as<P, Property>;

/// A collection's elements, with a map's keys and values in turn.
struct SavedItems {
  Collection items;

  template <class Archive>
  void save(Archive& archive) const {
    const std::size_t count = items.elements().size() + 2 * items.entries().size();
    archive(cereal::make_size_tag(static_cast<cereal::size_type>(count)));
    for (const Property& element : items.elements()) archive(element);
    for (const auto& [key, element] : items.entries()) archive(key, element);
  }

  template <class Archive>
  void load(Archive& archive);
};

/// A Property that refuses to be a collection, so that no input can nest.
struct SavedElement {
  Property value;

  template <class Archive>
  void serialize(Archive& archive);
};

/// Text archives cut a string at a zero byte, so they get anything but plain text as base64.
template <class Archive>
void save_text(Archive& archive, Kind kind, const std::string& text) {
  if constexpr (cereal::traits::is_text_archive<Archive>::value) {
    const bool coded = kind != Kind::string || text.find('\0') != std::string::npos;
    const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
    archive(cereal::make_nvp("base64", coded),
            cereal::make_nvp("value", coded ? cereal::base64::encode(bytes, text.size()) : text));
  } else {
    archive(text);
  }
}

template <class Archive>
Property load_single(Archive& archive, Kind kind) {
  if (is_fixed(kind)) {
    return visit_fixed(kind, [&](auto value) {
      archive(cereal::make_nvp("value", value));
      return Property(value);
    });
  }
  InputArchive::require(is_text(kind), "a value is of an unknown kind, or a collection holds another");
  bool coded = false;
  if constexpr (cereal::traits::is_text_archive<Archive>::value) archive(cereal::make_nvp("base64", coded));
  std::string text;
  archive(cereal::make_nvp("value", text));
  return Property::from_text(kind, coded ? cereal::base64::decode(text) : std::move(text));
}

template <class Archive>
Kind load_kind(Archive& archive) {
  std::uint32_t kind = 0;
  archive(cereal::make_nvp("kind", kind));
  InputArchive::require(kind <= static_cast<std::uint32_t>(last_kind), "a value is of an unknown kind");
  return static_cast<Kind>(kind);
}

template <class Archive>
void SavedElement::serialize(Archive& archive) {
  value = load_single(archive, load_kind(archive));
}

template <class Archive>
void SavedItems::load(Archive& archive) {
  cereal::size_type count = 0;
  archive(cereal::make_size_tag(count));
  const bool is_map = items.kind() == Kind::map;
  InputArchive::require(!is_map || count % 2 == 0, "a map has a key with no value");
  for (cereal::size_type i = 0; i < count; i += is_map ? 2 : 1) {
    SavedElement key;
    SavedElement element;
    if (is_map) archive(key);
    archive(element);
    items.apply({Edit::Op::insert, items.size(), key.value, element.value});
  }
}

}  // namespace detail

/// Saves what a Property of that kind would, with no copy. `data` is from Property::data() or Entity::for_each_value().
template <class Archive>
void save_value(Archive& archive, Kind kind, const void* data) {
  archive(cereal::make_nvp("kind", static_cast<std::uint32_t>(kind)));
  if (is_fixed(kind)) {
    visit_fixed(kind, [&]<class T>(T) { archive(cereal::make_nvp("value", *static_cast<const T*>(data))); });
  } else if (is_text(kind)) {
    detail::save_text(archive, kind, *static_cast<const std::string*>(data));
  } else if (is_collection(kind)) {
    archive(cereal::make_nvp("value", detail::SavedItems{*static_cast<const Collection*>(data)}));
  }
}

template <class Archive, detail::IsProperty P>
void save(Archive& archive, const P& property) {
  save_value(archive, property.kind(), property.data());
}

template <class Archive, detail::IsProperty P>
void load(Archive& archive, P& property) {
  const Kind kind = detail::load_kind(archive);
  if (is_collection(kind)) {
    detail::SavedItems saved{Collection(kind)};
    archive(cereal::make_nvp("value", saved));
    property = std::move(saved.items);
  } else {
    property = kind == Kind::none ? Property() : detail::load_single(archive, kind);
  }
}

template <class Archive>
void serialize(Archive& archive, NamedValue& named) {
  archive(cereal::make_nvp("name", named.name), cereal::make_nvp("value", named.value));
}

namespace detail {

/// Grows as it reads, where cereal's vector would allocate whatever count the input claims.
struct SavedRow {
  Row& row;

  template <class Archive>
  void serialize(Archive& archive) {
    auto count = static_cast<cereal::size_type>(row.size());
    archive(cereal::make_size_tag(count));
    if constexpr (Archive::is_loading::value) row.clear();
    for (cereal::size_type i = 0; i < count; ++i) archive(i < row.size() ? row[i] : row.emplace_back());
  }
};

}  // namespace detail

/// What an Entity is saved as. Properties go by name, so the schema may change between saving and loading.
/// The owner is not saved, because a ClientId means nothing to another run.
struct SavedEntity {
  EntityId id;
  std::string type;
  Row properties;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(CEREAL_NVP(id), CEREAL_NVP(type), cereal::make_nvp("properties", detail::SavedRow{properties}));
  }
};

namespace detail {

template <class T, class... Others>
concept OneOf = (std::same_as<T, Others> || ...);

template <class T>
  requires std::derived_from<T, Entity> ||
               OneOf<T, Vec2, Vec3, DVec3, Quat, Property, NamedValue, SavedElement, SavedItems, SavedRow, SavedEntity>
inline constexpr bool has_fixed_members<T> = true;

template <class T>
struct ClassVersion {
  static std::uint32_t get() { return cereal::detail::Version<T>::version; }
};

}  // namespace detail

template <class Archive, std::derived_from<Entity> E>
void save(Archive& archive, const E& entity) {
  SavedEntity{entity.id(), entity.type(), entity.properties()}.serialize(archive);
}

/// Gives the entity exactly the saved properties; it keeps its own ID and type. Like any cereal load, it throws
/// cereal::Exception on failure, and the entity is then unchanged.
template <class Archive, std::derived_from<Entity> E>
void load(Archive& archive, E& entity) {
  SavedEntity saved;
  saved.serialize(archive);
  const Batch batch(entity.manager());
  if (const Status filled = entity.fill(saved.properties); !filled) throw cereal::Exception(filled.error().message);
  for (const NamedValue& held : entity.properties()) {
    const auto is_it = [&](const NamedValue& named) { return named.name == held.name && !named.value.empty(); };
    if (std::ranges::none_of(saved.properties, is_it)) entity.remove(held.name);
  }
}

/// Reads one saved entity and brings it back under its own ID and type.
template <class Archive>
Result<Entity*> restore(Archive& archive, EntityManager& entities) {
  SavedEntity saved;
  try {
    archive(saved);
  } catch (const std::exception& error) {
    return Error{ErrorCode::malformed, std::string("the saved entity cannot be read: ") + error.what()};
  }
  return entities.restore(saved.id, saved.type, saved.properties);
}

/// A struct is held, compared and sent as its bytes. A property that is declared with it refuses bytes that it cannot
/// read.
template <class T>
  requires(std::is_class_v<T> && !std::same_as<T, Property> && std::is_default_constructible_v<T> &&
           cereal::traits::is_output_serializable<T, OutputArchive>::value &&
           cereal::traits::is_input_serializable<T, InputArchive>::value)
struct ValueTraits<T> {
  using Stored = std::string;
  /// No bytes are the zero of every struct.
  static Result<T> parse(std::string_view bytes) { return bytes.empty() ? T{} : from_bytes<T>(bytes); }
  static Status check_bytes(std::string_view bytes) {
    const Result<T> value = parse(bytes);
    return value ? Status() : value.error();
  }
  static constexpr ValueType type{.kind = Kind::structure, .check = &check_bytes};

  static Stored store(const T& value) { return to_bytes(value); }
  static T load(const Stored& bytes) {
    Result<T> value = parse(bytes);
    return value ? *std::move(value) : T{};
  }
  /// For messages, which wait for the entities that they name.
  static std::vector<EntityId> references(const T& value) {
    std::vector<EntityId> found;
    OutputArchive::encode(value, &found);
    return found;
  }
};

}  // namespace tandem
