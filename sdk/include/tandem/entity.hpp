#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>

#include <tandem/action.hpp>
#include <tandem/collection.hpp>
#include <tandem/detail/layout.hpp>

namespace tandem {

class EntityManager;
template <class T>
class ListEditor;
template <class K, class V>
class MapEditor;

/// Whether the ID is that of an entity which never leaves its machine.
constexpr bool is_local(EntityId id) { return id.value() >> 63 != 0; }

/// The permit to construct one entity. Only a manager makes one; a subclass passes it on to Entity.
class Spawn {
 private:
  friend class Entity;
  friend class detail::World;
  Spawn(EntityId id, detail::Layout& layout, std::span<const PropertyValue> values)
      : id_(id), layout_(&layout), values_(values) {}

  EntityId id_;
  detail::Layout* layout_;
  std::span<const PropertyValue> values_;
};

/// An ID plus a property map. Its manager owns it, and its address is stable for its life.
/// A call that fails changes nothing, and is logged.
class Entity {
 public:
  Entity(const Entity&) = delete;
  Entity& operator=(const Entity&) = delete;

  EntityId id() const { return id_; }
  /// A small index for an add-on's own arrays, unique among its manager's live entities. A later entity may reuse it.
  std::uint32_t slot() const { return slot_; }
  const std::string& type() const { return layout_->family.type->name; }
  /// Whether its type is this one or inherits from it.
  bool is_a(std::string_view type) const;
  /// This as a T, or null. A subclass of a subclass also passes for its base if it says `using Base = Unit;`.
  template <std::derived_from<Entity> T>
  T* as() {
    return is_instance<T>() ? static_cast<T*>(this) : nullptr;
  }
  template <std::derived_from<Entity> T>
  const T* as() const {
    return is_instance<T>() ? static_cast<const T*>(this) : nullptr;
  }
  /// Whether it mirrors a server's entity, and so refuses writes but its owner's to `owner_writes` properties.
  bool is_replica() const { return layout_->family.replica; }
  /// True in the callbacks that run after its destruction, when it can still be read.
  bool is_destroyed() const { return stage_ == Stage::destroyed; }
  EntityManager& manager();
  const Schema& schema() const { return layout_->schema; }

  ClientId owner() const { return owner_; }
  Status set_owner(ClientId client);

  bool has(PropertyId id) const {
    return layout_->cell(id).read_stamp == detail::stamp_of(id) || layout_->find(id) != nullptr;
  }
  bool has(std::string_view name) const;

  /// The value, or the property's default when absent. A string comes by reference, valid until the entity changes.
  template <class T>
  decltype(auto) get(Key<T> key) const {
    if constexpr (ValueTraits<T>::type.kind == Kind::structure || ValueTraits<T>::type.element == Kind::structure)
      log_if_unreadable(key, ValueTraits<T>::type);
    return read(key);
  }
  /// Empty when absent.
  Property get(PropertyId id) const;
  Property get(std::string_view name) const;
  template <class... Ts>
  std::tuple<Ts...> get(const Group<Ts...>& group) const {
    return std::apply([this](auto... keys) { return std::tuple<Ts...>(this->get(keys)...); }, group.keys);
  }
  /// The value in place, as Property::data() would give it, or null when absent. Valid until the entity changes.
  const void* find_value(PropertyId id) const {
    if (const detail::Cell& cell = layout_->cell(id); cell.read_stamp == detail::stamp_of(id))
      return values_ + cell.offset;
    const detail::Column* column = layout_->find(id);
    return column != nullptr ? values_ + column->offset : nullptr;
  }
  /// A copy of all that it has, in order of declaration.
  Row properties() const;
  /// The same with no copy: `visit(const PropertyInfo&, const void* stored)`, where `stored` is as Property::data().
  template <class Visitor>
  void for_each_value(Visitor&& visit) const {
    for (const detail::Column& column : layout_->columns)
      visit(*column.info, static_cast<const void*>(values_ + column.offset));
  }

  /// The entity as it is now, to be read later. Like a destroyed one, it cannot be changed or found. It has no
  /// subclass, and may outlive the manager.
  std::shared_ptr<const Entity> copy() const;

  /// Adds the property when absent. A number out of the property's range is refused.
  template <class T, detail::SettableAs<T> V = T>
  Status set(Key<T> key, const V& value) {
    const detail::Cell& cell = layout_->cell(key);
    if (cell.write_stamp == detail::stamp_of(key) && detail::fits<T>(value)) [[likely]] {
      if constexpr (is_fixed(ValueTraits<T>::type.kind)) {
        if (store(cell, ValueTraits<T>::store(static_cast<T>(value)))) return {};
      } else if constexpr (std::same_as<T, std::string> && std::convertible_to<const V&, std::string_view>) {
        if (store_text(cell, value)) return {};
      }
    }
    return set_slowly(key, value);
  }
  /// The value has the wrong type, or would lose its fraction.
  template <class T, class V>
    requires(!detail::SettableAs<V, T> && !std::same_as<V, Property>)
  Status set(Key<T> key, const V& value) = delete;
  Status set(PropertyId id, const Property& value);
  Status set(std::string_view name, const Property& value);
  /// Sets all or none. Callbacks run once all are set.
  Status set(std::span<const PropertyValue> values);
  template <class... Ts, detail::SettableAs<Ts>... Vs>
  Status set(const Group<Ts...>& group, const Vs&... values) {
    const auto set_all = [&](auto... keys) {
      const PropertyValue all[] = {{keys, detail::to_property<Ts>(values)}...};
      return this->set(all);
    };
    return std::apply(set_all, group.keys);
  }
  template <class... Ts>
  Status set(const Group<Ts...>& group, const std::type_identity_t<std::tuple<Ts...>>& values) {
    return std::apply([&](const Ts&... each) { return this->set(group, each...); }, values);
  }
  /// Sets all or none, converting as Conversion::from_data does. Empty values are skipped.
  Status fill(const Row& row);

  /// Removing a property that is absent does nothing.
  Status remove(PropertyId id);
  Status remove(std::string_view name);

  /// Changes a collection in place, adding it when absent. Only the edits travel.
  template <class T>
  ListEditor<T> edit(Key<List<T>> key) {
    return {*this, key};
  }
  template <class K, class V>
  MapEditor<K, V> edit(Key<Map<K, V>> key) {
    return {*this, key};
  }
  Status edit(PropertyId id, Edit edit);

  /// Rides on the parent from now on, staying where it is in the world: its position and rotation are rewritten in the
  /// parent's coordinates. A cycle is refused. Needs Schema::allow_attachment, whose key can be set to the same effect.
  Status attach_to(const Entity& parent);
  /// Stays where it is, as it does when its parent is destroyed.
  Status detach();
  /// What it rides on, or null.
  Entity* parent() { return find_parent(); }
  const Entity* parent() const { return find_parent(); }
  /// As get(), but a rider's position or rotation is in the world's coordinates.
  template <class T>
    requires(is_real(ValueTraits<T>::type.kind))
  T in_world(Key<T> key) const {
    const Property placed = placed_in_world(key);
    return placed.empty() ? get(key) : detail::from_stored<T>(placed.data());
  }

  /// Starts the action now; EntityManager::update drives it.
  Result<ActionId> run_action(std::unique_ptr<Action> action);
  /// False if it is not running on this entity.
  bool stop_action(ActionId action);
  void stop_actions();

  /// Runs before the manager's subscriptions, on both sides. `old` is the default if the property was absent, and
  /// empty if a collection was edited in place.
  virtual void on_property_changed(PropertyId /*id*/, const Property& /*old*/) {}

 protected:
  explicit Entity(Spawn spawn);
  virtual ~Entity();

 private:
  friend class detail::World;
  friend struct detail::Access;
  template <class T>
  friend class ListEditor;
  template <class K, class V>
  friend class MapEditor;

  enum class Stage : std::uint32_t { constructing, unannounced, alive, destroyed };

  Entity() = default;

  template <class T>
  bool is_instance() const {
    if constexpr (std::same_as<T, Entity>) {
      return true;
    } else {
      const detail::ClassInfo* subclass = layout_->family.subclass;
      while (subclass != nullptr && subclass != &detail::class_info<T>) subclass = subclass->base;
      return subclass != nullptr && !(is_destroyed() && is_copy());
    }
  }
  /// Whether it is a copy of a destroyed entity, with its type and values but not its subclass.
  virtual bool is_copy() const { return false; }

  template <class T>
  decltype(auto) read(Key<T> key) const {
    const detail::Cell& cell = layout_->cell(key);
    if (cell.read_stamp == detail::stamp_of(key)) [[likely]] {
      return detail::from_stored<T>(values_ + cell.offset);
    }
    return detail::from_stored<T>(find_or_default(key, ValueTraits<T>::type.kind));
  }

  /// Logs an error if a struct that was not checked when it was written cannot be read as `type`.
  void log_if_unreadable(PropertyId id, const ValueType& type) const;

  /// False if the entity is destroyed.
  template <class Stored>
  bool store(const detail::Cell& cell, const Stored value) {
    auto* place = reinterpret_cast<Stored*>(values_ + cell.offset);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): floats are compared by their bits on purpose.
    const bool differs = std::memcmp(place, &value, sizeof value) != 0;
    // Whether a value differs is hard to predict, so only an entity's first write in a tick branches on it.
    if (dirty_ == 0) {
      if (!differs) return true;
      if (!begin_change()) return false;
    }
    dirty_ |= std::uint64_t{differs} << cell.column;
    *place = value;
    return true;
  }

  /// Also false if the text is too long.
  bool store_text(const detail::Cell& cell, std::string_view text);

  template <class T, class V>
  [[gnu::noinline]] Status set_slowly(Key<T> key, const V& value) {
    return set(PropertyId(key), detail::to_property<T>(value));
  }

  Entity* find_parent() const;
  /// Empty if get() is right.
  Property placed_in_world(PropertyId id) const;
  bool begin_change();
  const void* find_or_default(PropertyId id, Kind kind) const;

  EntityId id_;
  detail::Layout* layout_ = nullptr;
  std::byte* values_ = nullptr;
  std::uint64_t dirty_ =
      0;  ///< A bit for each column written in this tick. While zero, a write must call begin_change().
  ClientId owner_;
  std::uint32_t slot_ : 30 = 0;
  Stage stage_ : 2 = Stage::constructing;
};

/// Edits an entity's list. Inserting or erasing costs more the further it is from both ends.
template <class T>
class ListEditor {
 public:
  ListEditor(Entity& entity, Key<List<T>> key) : entity_(&entity), key_(key) {}

  std::size_t size() const { return entity_->read(key_).size(); }
  template <detail::SettableAs<T> V = T>
  Status insert(std::size_t index, const V& value) {
    return entity_->edit(key_, {Edit::Op::insert, index, {}, detail::to_property<T>(value)});
  }
  template <detail::SettableAs<T> V = T>
  Status push_back(const V& value) {
    return insert(size(), value);
  }
  template <detail::SettableAs<T> V = T>
  Status set(std::size_t index, const V& value) {
    return entity_->edit(key_, {Edit::Op::assign, index, {}, detail::to_property<T>(value)});
  }
  Status erase(std::size_t index) { return entity_->edit(key_, {Edit::Op::erase, index, {}, {}}); }
  Status pop_back() { return erase((std::max)(size(), std::size_t{1}) - 1); }
  Status clear() { return entity_->set(key_, List<T>()); }

 private:
  Entity* entity_;
  Key<List<T>> key_;
};

template <class K, class V>
class MapEditor {
 public:
  MapEditor(Entity& entity, Key<Map<K, V>> key) : entity_(&entity), key_(key) {}

  std::size_t size() const { return entity_->read(key_).size(); }
  template <detail::SettableAs<K> A = K, detail::SettableAs<V> B = V>
  Status set(const A& key, const B& value) {
    return entity_->edit(key_, {Edit::Op::assign, 0, detail::to_property<K>(key), detail::to_property<V>(value)});
  }
  /// Erasing a key that is absent does nothing.
  template <detail::SettableAs<K> A = K>
  Status erase(const A& key) {
    return entity_->edit(key_, {Edit::Op::erase, 0, detail::to_property<K>(key), {}});
  }
  Status clear() { return entity_->set(key_, Map<K, V>()); }

 private:
  Entity* entity_;
  Key<Map<K, V>> key_;
};

}  // namespace tandem
