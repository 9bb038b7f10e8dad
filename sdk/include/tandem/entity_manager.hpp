#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include <tandem/detail/notice.hpp>
#include <tandem/entity.hpp>
#include <tandem/entity_range.hpp>
#include <tandem/log.hpp>
#include <tandem/subscription.hpp>

namespace tandem {

/// `count` IDs in a row.
struct IdRange {
  EntityId first;
  std::uint64_t count = 0;
};

namespace detail {

template <class T>
struct SelectClass {
  T* operator()(Entity& entity) const { return entity.as<T>(); }
};

struct SelectType {
  const TypeInfo* type = nullptr;
  Entity* operator()(Entity& entity) const { return type != nullptr && entity.is_a(type->name) ? &entity : nullptr; }
};

struct SelectProperty {
  PropertyId id;
  Entity* operator()(Entity& entity) const { return entity.has(id) ? &entity : nullptr; }
};

/// How element callbacks name a place in a collection, and what lies there.
template <class C>
struct ElementTypes;
template <class T>
struct ElementTypes<List<T>> {
  using Where = std::uint64_t;
  using What = T;
};
template <class K, class V>
struct ElementTypes<Map<K, V>> {
  using Where = K;
  using What = V;
};

/// Whether a callback is an empty std::function or a null pointer.
template <class F>
bool is_empty(const F& callback) {
  if constexpr (std::is_pointer_v<F> || requires { callback.operator bool(); }) return !callback;
  return false;
}

}  // namespace detail

/// Creates, finds and destroys entities, on a server, on a client or alone. Use it from one thread at a time.
///
/// Callbacks run in order at the end of the outermost call or Batch, never inside one another, and may call anything
/// but the manager's destructor. A subscription hears of what happens after it was made. An empty callback is never
/// called.
class EntityManager {
 public:
  explicit EntityManager(const Schema& schema, LogCallback log = {});
  EntityManager(const EntityManager&) = delete;
  EntityManager& operator=(const EntityManager&) = delete;
  /// Frees the entities that are left, with no callbacks.
  ~EntityManager();

  Schema& schema();
  const Schema& schema() const;
  /// Whether it is a client's, which can create only local entities.
  bool is_mirror() const;
  /// Writes a line to its log, which for a server's or client's entities is that server's or client's. For add-ons.
  void log(LogLevel level, std::string_view line) const;

  /// With the type's class, defaults and actions. A name that the schema lacks is added to it.
  Entity& create(std::string_view type = {}) { return spawn({type, nullptr, false, {}}); }
  template <std::derived_from<Entity> T, class... Args>
  T& create(Args&&... args) {
    return construct<T>(false, std::forward<Args>(args)...);
  }
  /// An entity that stays on this machine, with an ID that no server hands out. The only kind that a client can make.
  Entity& create_local(std::string_view type = {}) { return spawn({type, nullptr, true, {}}); }
  template <std::derived_from<Entity> T, class... Args>
  T& create_local(Args&&... args) {
    return construct<T>(true, std::forward<Args>(args)...);
  }
  /// As create(type) and then fill(row), but all or nothing and before any callback. Under `id`, if one is given.
  Result<Entity*> create(std::string_view type, const Row& row, EntityId id = {});
  Result<Entity*> create_local(std::string_view type, const Row& row);
  /// Brings back a saved entity with exactly these properties, and starts its type's actions.
  Result<Entity*> restore(EntityId id, std::string_view type = {}, const Row& properties = {});

  /// False if there is no such entity, which is harmless, or if it is a replica.
  bool destroy(EntityId id);

  Entity* find(EntityId id);
  const Entity* find(EntityId id) const;
  /// Null also for an entity of another class.
  template <std::derived_from<Entity> T>
  T* find(EntityId id) {
    Entity* entity = find(id);
    return entity != nullptr ? entity->as<T>() : nullptr;
  }
  template <std::derived_from<Entity> T>
  const T* find(EntityId id) const {
    const Entity* entity = find(id);
    return entity != nullptr ? entity->as<T>() : nullptr;
  }
  /// The live entity with this Entity::slot(), or null.
  const Entity* find_by_slot(std::uint32_t slot) const;
  std::size_t size() const;

  /// In no particular order; see EntityIterator. The filtered ranges also look at every entity.
  EntityIterator<Entity, detail::SelectClass<Entity>> begin() { return {slots(), {}}; }
  EntityIterator<Entity, detail::SelectClass<Entity>> end() { return all<Entity>().end(); }
  EntityIterator<const Entity, detail::SelectClass<Entity>> begin() const { return {slots(), {}}; }
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is the const overload of the one above.
  EntityIterator<const Entity, detail::SelectClass<Entity>> end() const { return {}; }
  template <std::derived_from<Entity> T>
  EntityRange<T, detail::SelectClass<T>> all() {
    return {slots(), {}};
  }
  /// Those of this type or of one that inherits from it.
  EntityRange<Entity, detail::SelectType> of_type(std::string_view type) {
    return {slots(), {schema().find_type(type)}};
  }
  EntityRange<Entity, detail::SelectProperty> with(PropertyId property) { return {slots(), {property}}; }

  /// The IDs that new entities will get. Once they run out, `create` logs an error and takes IDs from a random
  /// place above 2^62, and the calls that give a Result fail.
  IdRange free_ids() const;
  /// Takes IDs from this range from now on. Refused if it holds one that this manager has handed out.
  Result<void> use_ids(IdRange range);
  /// Sets IDs aside, for `restore` or for another manager.
  Result<IdRange> reserve_ids(std::uint64_t count);

  /// Advances every action, and detaches riders whose parent does not exist. Server::tick() calls it.
  void update(double seconds);

  /// Runs once the entity has its initial values.
  Subscription on_created(std::function<void(Entity&)> callback);
  /// The entity can still be read, but no longer be found.
  Subscription on_destroyed(std::function<void(Entity&, Removal)> callback);
  Subscription on_owner_changed(std::function<void(Entity&, ClientId old)> callback);

  /// `callback(Entity&, T old)` or `callback(Entity&)`. Adding or removing the property counts, with its default for
  /// the missing value. On a collection, taking `old` makes each edit copy it; prefer the element callbacks.
  template <class T, class F>
  Subscription on_changed(Key<T> key, F callback) {
    if (detail::is_empty(callback)) return {};
    constexpr bool needs_old = !std::invocable<F&, Entity&>;
    return listen({detail::NoticeKind::changed, {key}, needs_old}, [callback](const detail::Notice& notice) mutable {
      if constexpr (needs_old) {
        callback(*notice.entity, detail::from_stored<T>(notice.old.data()));
      } else {
        callback(*notice.entity);
      }
    });
  }
  Subscription on_changed(PropertyId id, std::function<void(Entity&, const Property& old)> callback);
  /// `callback(Entity&, std::tuple<Ts...> old)`, once for all the members that changed in one call, Batch or poll.
  template <class... Ts, class F>
  Subscription on_changed(const Group<Ts...>& group, F callback) {
    if (detail::is_empty(callback)) return {};
    const auto members = std::apply([](auto... keys) { return std::vector<PropertyId>{keys...}; }, group.keys);
    return listen({detail::NoticeKind::group, members, true}, [callback](const detail::Notice& notice) mutable {
      auto old = notice.old.stored<Collection>().elements().begin();
      callback(*notice.entity, std::tuple<Ts...>{detail::read_element<Ts>(*old++)...});
    });
  }

  /// `callback(Entity&, index or key, value)`. Replaying the three element callbacks in order rebuilds the collection;
  /// a new entity gives one on_element_added for each element, and a destroyed one gives none.
  template <class C, class F>
  Subscription on_element_added(Key<C> key, F callback) {
    return listen_to_elements<&detail::Notice::value>(detail::NoticeKind::added, key, std::move(callback));
  }
  /// `callback(Entity&, index or key, old, value)`.
  template <class C, class F>
  Subscription on_element_changed(Key<C> key, F callback) {
    return listen_to_elements<&detail::Notice::old, &detail::Notice::value>(detail::NoticeKind::replaced, key,
                                                                            std::move(callback));
  }
  /// `callback(Entity&, index or key, old)`.
  template <class C, class F>
  Subscription on_element_removed(Key<C> key, F callback) {
    return listen_to_elements<&detail::Notice::old>(detail::NoticeKind::removed, key, std::move(callback));
  }

  /// For a reference, or a collection of them. Runs once when a holder refers to a target and both are here, whichever
  /// came last, and again each time the target comes back. It follows all the other callbacks of that moment.
  Subscription on_target_arrived(PropertyId reference, std::function<void(Entity& holder, Entity& target)> callback);
  /// The target was destroyed or left view while the holder still refers to it.
  Subscription on_target_left(PropertyId reference, std::function<void(Entity& holder, EntityId target)> callback);

 private:
  friend class Batch;
  friend struct detail::Access;
  friend class detail::World;

  struct Request {
    std::string_view type;
    const detail::ClassInfo* subclass;
    bool local;
    std::function<Entity*(const Spawn&)> construct;
  };

  template <class T, class... Args>
  T& construct(bool local, Args&&... args) {
    const auto build = [&](const Spawn& permit) -> Entity* { return new T(permit, std::forward<Args>(args)...); };
    return static_cast<T&>(spawn({{}, &detail::class_info<T>, local, std::cref(build)}));
  }

  template <auto... values, class C, class F>
  Subscription listen_to_elements(detail::NoticeKind kind, Key<C> key, F callback) {
    if (detail::is_empty(callback)) return {};
    using Types = detail::ElementTypes<C>;
    return listen({kind, {key}}, [callback](const detail::Notice& notice) mutable {
      callback(*notice.entity, detail::read_element<typename Types::Where>(notice.key),
               detail::read_element<typename Types::What>(notice.*values)...);
    });
  }

  Entity& spawn(const Request& request);
  Subscription listen(detail::NoticeFilter filter, detail::NoticeCallback callback);
  const std::vector<Entity*>& slots() const;

  std::unique_ptr<detail::World> world_;
};

/// Holds back a manager's callbacks until it ends. Each property then gives one, with its oldest value, or none if it
/// ended as it began. An entity created meanwhile gives only on_created and its elements.
class Batch {
 public:
  explicit Batch(EntityManager& manager) : Batch(*manager.world_) {}
  explicit Batch(detail::World& world);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  /// Runs the callbacks, and lets through what they throw.
  ~Batch() noexcept(false);

 private:
  detail::World& world_;
};

/// The entities of one class in any manager: `using UnitManager = tandem::TypedManager<Unit>;`.
template <class T>
class TypedManager {
 public:
  explicit TypedManager(EntityManager& entities) : entities_(&entities) {}

  template <class... Args>
  T& create(Args&&... args) const {
    return entities_->create<T>(std::forward<Args>(args)...);
  }
  T* find(EntityId id) const { return entities_->find<T>(id); }
  /// Leaves an entity of another class alone.
  bool destroy(EntityId id) const { return find(id) != nullptr && entities_->destroy(id); }
  auto begin() const { return entities_->all<T>().begin(); }
  auto end() const { return entities_->all<T>().end(); }
  /// Counts them.
  std::size_t size() const { return static_cast<std::size_t>(std::distance(begin(), end())); }

 private:
  EntityManager* entities_;
};

}  // namespace tandem
