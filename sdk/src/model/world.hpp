#pragma once

#include <span>
#include <vector>

#include <tandem/entity_manager.hpp>

#include "base/logger.hpp"
#include "base/pool.hpp"
#include "model/action_runner.hpp"
#include "model/attachments.hpp"
#include "model/change_recorder.hpp"
#include "model/entity_index.hpp"
#include "model/id_allocator.hpp"
#include "model/layouts.hpp"
#include "model/notifier.hpp"

namespace tandem::detail {

/// A mirror takes the server's integers whole, even where its own schema declares a narrower type.
inline ValueType at_full_width(const ValueType& type) { return {type.kind, type.element, type.key}; }

/// The implementation of an EntityManager. Each change to an entity is made here, and reported to the Notifier (for
/// callbacks) and the ChangeRecorder (for replication). The caller has already checked that it is allowed.
class World {
 public:
  struct Blueprint {
    EntityId id;
    Family family;
    std::span<const PropertyValue> values;  ///< Of the right types. They win over defaults and constructors.
    bool exact = false;                     ///< It gets these values and no others.
    ClientId owner;
    const std::function<Entity*(const Spawn&)>* construct = nullptr;
    bool runs_actions = true;
  };

  /// While it lasts, destroyed entities stay in memory, since code on the stack may still point to them.
  class DeferDeletion {
   public:
    explicit DeferDeletion(World& world) : world_(world) { ++world.deferrals_; }
    DeferDeletion(const DeferDeletion&) = delete;
    DeferDeletion& operator=(const DeferDeletion&) = delete;
    ~DeferDeletion() { --world_.deferrals_; }

   private:
    World& world_;
  };

  World(EntityManager& owner, const Schema& shared_schema, LogCallback log);

  // world_lifecycle.cpp
  Entity& create(const Blueprint& blueprint);
  void destroy(Entity& entity, Removal removal);
  void destroy_all();
  /// Frees the destroyed entities, unless a DeferDeletion or a queued notice may still point to them.
  void delete_destroyed();
  /// For Entity's constructor and destructor.
  void attach_values(Entity& entity, Layout& layout, std::span<const PropertyValue> values);
  void detach_values(Entity& entity);

  // world_writes.cpp
  /// `value` has the property's type, or is empty to remove it.
  void assign(Entity& entity, const PropertyInfo& property, const Property& value);
  /// Adds the properties that the entity lacks and removes those with an empty value, in one change of layout.
  void reshape(Entity& entity, std::span<const PropertyValue> values);
  Status apply(Entity& entity, const PropertyInfo& property, Edit edit);
  void set_owner(Entity& entity, ClientId owner);

  /// Logs the error and hands it back.
  Error fail(const Error& error) const { return logger.fail(error); }

  EntityManager& manager;
  Schema schema;
  Logger logger;
  EntityIndex index;
  ChangeRecorder recorder{index};
  IdAllocator ids;
  Layouts layouts{*this, schema};
  Notifier notifier{layouts};
  ActionRunner actions{logger};
  Attachments attachments{*this};
  OwnerHooks owner_hooks;
  bool is_mirror = false;
  bool frozen = false;

 private:
  Entity& construct(const Blueprint& blueprint);
  void change_layout(Entity& entity, Layout& to);

  Pool plain_entities_;
  Pool value_blocks_;
  std::vector<Entity*> destroyed_;
  int deferrals_ = 0;
};

}  // namespace tandem::detail
