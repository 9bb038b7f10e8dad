#pragma once

// What handles name.

#include <map>

#include <tandem/client.hpp>
#include <tandem/interpolation.hpp>
#include <tandem/memory_network.hpp>
#include <tandem/recording.hpp>
#include <tandem/server.hpp>

#include "c/notices.hpp"

namespace tandem::c {

/// `T` must be what stores the property.
template <class T>
Key<T> key_of(const PropertyInfo& info) {
  Key<T> key;
  static_cast<PropertyId&>(key) = info.id;
  return key;
}

[[noreturn]] void fail_as_gone(tandem_entity id);

/// Itself a schema or a network.
struct Object {
  static constexpr const char* sort = "anything";
  virtual ~Object() = default;

  /// Whether a callback could have it further up the stack.
  virtual bool may_be_running() const { return true; }
  /// For tandem_stats.
  virtual Row stats(ClientId client);

  tandem_handle handle = 0;
  std::optional<Schema> schema;
  std::shared_ptr<MemoryNetwork> network;
  bool is_world = false;  ///< Spares the calls on entities a dynamic_cast.
};

/// Entities, as the calls on them find them.
struct World : Object {
  static constexpr const char* sort = "a server, a client or another world";
  World() { is_world = true; }

  /// Null if it is not here.
  virtual const Entity* find(EntityId id) = 0;
  virtual void for_each(const std::function<void(const Entity&)>& visit) = 0;
  /// Replaces the entity's own value of a fixed size with the one that this world shows.
  virtual void show(const Entity& /*entity*/, const PropertyInfo& /*info*/, void* /*stored*/) {}
  virtual Property get(const Entity& entity, const PropertyInfo& info);
  virtual Entity& writable(tandem_entity id);
  virtual void destroy(Entity& entity);

  const Entity& existing(tandem_entity id) {
    const Entity* entity = entities != nullptr ? entities->find(EntityId(id)) : find(EntityId(id));
    if (entity == nullptr) fail_as_gone(id);
    return *entity;
  }

  EntityManager* entities = nullptr;  ///< If it shows these as they are, which is quicker.
  OutputStorage reads;                ///< What tandem_get has given.
};

/// A world that tandem_poll takes.
struct Polled : World {
  static constexpr const char* sort = "a server, a client, a replay or a view";

  virtual void poll() = 0;
  /// Has the events of this name queued.
  virtual Subscription subscribe(const Event<>& event) = 0;

  Notices pending;
  Notices delivered;     ///< What the last poll gave.
  bool is_busy = false;  ///< It is inside a call that may call back.
  std::map<std::string, ScopedSubscription> handlers;
};

/// A server, a client or a replay.
struct Endpoint final : Polled {
  static constexpr const char* sort = "a server or client";

  /// Queues notices of its entities from now on.
  void follow(EntityManager& followed);

  const Entity* find(EntityId id) override { return entities->find(id); }
  void for_each(const std::function<void(const Entity&)>& visit) override {
    for (const Entity& entity : *entities) visit(entity);
  }
  Entity& writable(tandem_entity id) override;
  void destroy(Entity& entity) override;
  void poll() override;
  Subscription subscribe(const Event<>& event) override;
  Row stats(ClientId about) override;

  std::optional<Server> server;
  std::optional<Client> client;
  std::optional<Replay> replay;
  std::optional<Interpolation> interpolation;  ///< For tandem_interpolate.
  std::map<tandem_property, ScopedSubscription> observers;
  std::map<tandem_property, ScopedSubscription> checks;
  std::map<std::string, double> rate_limits;
  ScopedSubscription hook, predicate;
};

const PropertyInfo& property_in(const Schema& schema, tandem_property property);
/// The same, if it has values in between.
const PropertyInfo& blendable_in(const Schema& schema, tandem_property property);
Teleports teleports_in(const Schema& schema, const tandem_teleports* teleports);

/// Calls `visit(Key<T>)` if the property has values in between.
template <class Visitor>
void visit_blendable(const PropertyInfo& info, Visitor visit) {
  if (!is_fixed(info.kind)) return;
  visit_fixed(info.kind, [&]<class T>(T) {
    if constexpr (Blendable<T>) visit(key_of<T>(info));
  });
}

}  // namespace tandem::c
