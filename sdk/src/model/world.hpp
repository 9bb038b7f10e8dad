#pragma once

#include <span>
#include <vector>

#include <tandem/entity_manager.hpp>

#include "base/logger.hpp"
#include "base/pool.hpp"
#include "model/action_runner.hpp"
#include "model/change_recorder.hpp"
#include "model/directory.hpp"
#include "model/id_source.hpp"
#include "model/layouts.hpp"
#include "model/notifier.hpp"

namespace tandem::detail {

/// A mirror takes the server's integers whole, even where its own schema declares a narrower type.
inline ValueType at_full_width(const ValueType& type) { return {type.kind, type.element, type.key}; }

/// What stands behind an EntityManager. It makes each change to an entity, and tells its parts in the right order.
/// Whether the caller may make the change is settled before it gets here.
class World {
 public:
  struct Blueprint {
    EntityId id;
    Family family;
    std::span<const PropertyValue> values;  ///< Of the right types. They win over defaults and constructors.
    bool exact = false;                     ///< It gets these values and no others.
    ClientId owner;
    const std::function<Entity*(const Spawn&)>* construct = nullptr;
  };

  /// Keeps destroyed entities in memory while code that may still name them is on the stack.
  class Hold {
   public:
    explicit Hold(World& world) : world_(world) { ++world.holds_; }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { --world_.holds_; }

   private:
    World& world_;
  };

  World(EntityManager& owner, const Schema& shared_schema, LogCallback log);

  // world_lifecycle.cpp
  Entity& create(const Blueprint& blueprint);
  void destroy(Entity& entity, Removal removal);
  void destroy_all();
  /// Frees the destroyed entities, unless something may still name them.
  void bury();
  /// For Entity's constructor and destructor.
  void attach_values(Entity& entity, Layout& layout, std::span<const PropertyValue> values);
  void detach_values(Entity& entity);

  // world_writes.cpp
  /// `value` has the property's type, or is empty to remove it.
  void assign(Entity& entity, const PropertyInfo& property, const Property& value);
  /// As assign() for each, in time that follows the number of properties. Each must be added or removed.
  void reshape(Entity& entity, std::span<const PropertyValue> values);
  Status apply(Entity& entity, const PropertyInfo& property, Edit edit);
  void set_owner(Entity& entity, ClientId owner);

  /// Logs the error and hands it back.
  Error fail(const Error& error) const { return logger.fail(error.code, error.message); }

  EntityManager& manager;
  Schema schema;
  Logger logger;
  Directory directory;
  ChangeRecorder recorder{directory};
  IdSource ids;
  Layouts layouts{*this, schema};
  Notifier notifier{layouts};
  ActionRunner actions{logger};
  OwnerHooks owner_hooks;
  bool is_mirror = false;
  bool frozen = false;

 private:
  Entity& construct(const Blueprint& blueprint);
  void change_layout(Entity& entity, Layout& to);

  Pool plain_entities_;
  Pool value_blocks_;
  std::vector<Entity*> destroyed_;
  int holds_ = 0;
};

}  // namespace tandem::detail
