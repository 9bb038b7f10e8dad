#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tandem/detail/class_info.hpp>
#include <tandem/key.hpp>
#include <tandem/property.hpp>

namespace tandem {

class Action;

/// Which clients get a property. The numbers are stable.
enum class Audience : std::uint8_t {
  everyone,
  owner,
  others,  ///< All but the owner.
  server,  ///< No client.
  nearby,
  room,  ///< The members of the room that PropertyOptions::room names.
};

/// The most properties that may be named as a room.
inline constexpr std::size_t max_room_properties = 24;
/// The longest name of a property or type, in bytes.
inline constexpr std::size_t max_name_bytes = 255;

struct PropertyOptions {
  /// Clients get floats, doubles and vectors rounded to this step, in collections too. 0 sends every bit.
  double precision = 0;
  /// The period of an angle or counter. It helps prediction and never alters a value.
  double wrap = 0;
  Audience audience = Audience::everyone;
  /// What `get` gives while an entity lacks the property. Zero or empty unless set.
  Property default_value{};
  /// For Audience::room: a uint64 property, declared earlier, in which an entity holds the number of its room.
  std::string room{};
  /// Whether the client that owns an entity may set it there. See ServerMessages::check_writes.
  bool owner_writes = false;
  /// Whether a saved world leaves it out.
  bool transient = false;
  /// Its former name. A saved world gives it the values that it holds under that name.
  std::string was{};

  friend bool operator==(const PropertyOptions&, const PropertyOptions&) = default;
};

struct PropertyInfo : ValueType {
  PropertyId id;
  std::string name;
  PropertyOptions options;      ///< Its default_value always has the property's own type.
  PropertyId room;              ///< The property that options.room names.
  std::uint8_t room_index = 0;  ///< Numbers the distinct room properties, below max_room_properties.
};

/// The value, of the property's own type, as clients get it.
Property rounded(const PropertyInfo& info, const Property& value);

using ActionMaker = std::function<std::unique_ptr<Action>()>;

struct TypeOptions {
  std::string parent{};  ///< A type, declared earlier, whose class, defaults and actions this one inherits.
  Row defaults{};        ///< Each new entity starts with these.
  std::vector<ActionMaker> actions{};  ///< And runs these.
  bool transient = false;  ///< Whether a saved world leaves these entities out. Types that inherit are left out too.
  bool shared = false;     ///< Whether a saved world keeps them as its own, and not as their owners'. Inherited too.
  std::string was{};       ///< Its former name. A saved world's entities of that type become this one's.
};

struct PropertyValue {
  PropertyId id;
  Property value;
};

struct TypeInfo {
  std::uint32_t index = 0;
  std::string name;
  bool declared = false;  ///< False for a type that was only ever named.
  bool transient = false;
  bool shared = false;
  const TypeInfo* parent = nullptr;
  const detail::ClassInfo* subclass = nullptr;
  std::vector<PropertyValue> defaults;  ///< The inherited ones first, so that later ones win.
  std::vector<ActionMaker> actions;     ///< With the inherited ones.
  std::string was;
};

/// The properties that Schema::allow_attachment was given and declared.
struct AttachmentInfo {
  const PropertyInfo* position = nullptr;
  const PropertyInfo* rotation = nullptr;  ///< Null if the game has none.
  Key<EntityId> parent;
  /// A rider's pose in the world when it boarded, in case a save brings it back alone. An adopted schema lacks these.
  Key<DVec3> boarded_at;
  Key<Quat> boarded_facing;

  /// Whether a rider holds this property in its parent's coordinates.
  bool is_relative(PropertyId id) const { return id == position->id || (rotation != nullptr && id == rotation->id); }
};

/// The names, types and options of a game's properties, and its entity types. Copies share one schema.
/// It can grow at any time, though not while another thread uses it. An info's address never changes.
class Schema {
 public:
  Schema();
  Schema(const Schema&) = default;  // Declared so that a move copies and leaves no empty handle.
  Schema& operator=(const Schema&) = default;

  /// A failure gives a key that names nothing and is latched in status().
  template <Value T>
  Key<T> add(std::string_view name, const PropertyOptions& options = {}) {
    const Result<PropertyId> id = add(name, ValueTraits<T>::type, options);
    if (!id) latch(id.error());
    return Key<T>(id ? *id : PropertyId());
  }
  /// Declares a property from data. A failure is returned, not latched.
  Result<PropertyId> add(std::string_view name, const ValueType& type, PropertyOptions options = {});

  /// Lets `create(name)`, mirrors and saves build a T. A failure is latched too.
  template <class T>
  Status add_type(std::string_view name, const TypeOptions& options = {}) {
    static_assert(std::is_constructible_v<T, const Spawn&>, "a mirror needs a constructor that takes only a Spawn");
    return latch(declare_type(name, options, &detail::class_info<T>));
  }
  /// Declares a type from data. A failure is returned, not latched.
  Result<void> add_type(std::string_view name, TypeOptions options = {}) {
    return declare_type(name, std::move(options), nullptr);
  }
  /// The type of this name, added with no defaults if there is none. It can still be declared later.
  Result<const TypeInfo*> find_or_add_type(std::string_view name);

  /// Lets entities ride on one another: see Entity::attach_to. Call it on both sides. `position` is a Vec3 or DVec3,
  /// and `rotation` a Quat; or they are a Vec2 and a float whose `wrap` is a full turn. Both are for everyone or for
  /// those nearby. Gives the key of the property that names an entity's parent. A failure is latched.
  Key<EntityId> allow_attachment(PropertyId position, PropertyId rotation = {});
  /// Null unless it is allowed.
  const AttachmentInfo* attachment() const;

  /// The first latched error. `listen` and `connect` report it.
  Status status() const;

  template <Value T>
  Result<Key<T>> find(std::string_view name) const {
    const Result<PropertyId> id = find(name, ValueTraits<T>::type);
    if (!id) return id.error();
    return Key<T>(*id);
  }
  /// Each gives null if this schema has no such thing.
  const PropertyInfo* find(std::string_view name) const;
  const PropertyInfo* find(PropertyId id) const;
  const TypeInfo* find_type(std::string_view name) const;
  const TypeInfo* find_type(const detail::ClassInfo& subclass) const;

  /// Converts a row to this schema's properties. Empty values, such as a database's NULL, are left out.
  Result<std::vector<PropertyValue>> resolve(const Row& row) const;

  std::size_t property_count() const;
  const PropertyInfo& property(std::size_t index) const;
  /// Type 0 is the plain type "".
  std::size_t type_count() const;
  const TypeInfo& type(std::size_t index) const;

  /// Whether both are handles of one schema.
  bool operator==(const Schema&) const = default;

 private:
  struct Data;
  Result<PropertyId> find(std::string_view name, const ValueType& type) const;
  Status declare_type(std::string_view name, TypeOptions options, const detail::ClassInfo* subclass);
  void recognize_attachment(PropertyId parent);
  Status latch(Status status);

  std::shared_ptr<Data> data_;
};

}  // namespace tandem
