#pragma once

// The model as the rest of the SDK sees it: raw reads for replication, and the writes that only a mirror may make.

#include <cstddef>
#include <span>

#include <tandem/change_set.hpp>
#include <tandem/entity_manager.hpp>

#include "model/value_block.hpp"

namespace tandem::detail {

/// How a mirror lets the game set some properties of its replicas.
struct OwnerHooks {
  std::function<bool(const Entity&, const PropertyInfo&)> permits;
  std::function<void(const Entity&, const PropertyInfo&, const Property& value)> before_write;
};

struct Access {
  // Entities. These also work on Remains, the copy of a destroyed one.

  static const Layout& layout(const Entity& entity) { return *entity.layout_; }
  /// Each value lies at its column's offset, aligned. The block moves when a property is added or removed.
  static const std::byte* values(const Entity& entity) { return entity.values_; }
  /// `Stored` is the type of a fixed-size kind, std::string or StoredCollection.
  template <class Stored>
  static const Stored& value(const Entity& entity, const Column& column) {
    return *reinterpret_cast<const Stored*>(entity.values_ + column.offset);
  }

  /// By slot, with null for a free one; local entities are among them. The reference lasts as long as the manager.
  static const std::vector<Entity*>& slots(const EntityManager& manager) { return manager.slots(); }
  /// The memory that the layouts take.
  static std::size_t layout_bytes(const EntityManager& manager);

  // Ticks. EntityManager::update() runs the actions.

  /// Starts to record. The entities that exist already count as created.
  static void track_changes(EntityManager& manager);
  /// The part of EntityManager::update() that even a paused tick needs. See Attachments::detach_orphans().
  static void detach_orphans(EntityManager& manager);
  /// The changes since the last tick. Only their entities, slots and flags may be read yet.
  static const ChangeSet& uncommitted(const EntityManager& manager);
  /// Ends the tick. What it gives is valid until the next call; later writes go to the next ChangeSet.
  static const ChangeSet& finish_tick(EntityManager& manager);
  /// What finish_tick() last gave; before that, an empty set with tick 0.
  static const ChangeSet& last_changes(const EntityManager& manager);

  /// While it lasts, entities cannot be changed or destroyed. The server reads them as they were when the tick ended.
  class Freeze {
   public:
    explicit Freeze(EntityManager& manager);
    Freeze(const Freeze&) = delete;
    Freeze& operator=(const Freeze&) = delete;
    ~Freeze();

   private:
    World& world_;
  };

  /// At the end of the tick: the one that Change::dirty() refers to.
  static const Layout& layout(const Change& change) { return *change.layout_; }
  /// Before the tick's first write; null for a created entity.
  static const Layout* old_layout(const Change& change) { return change.old_layout_; }
  /// The old layout's fixed_bytes, from before the tick's first write.
  static const std::byte* old_values(const ChangeSet& changes, const Change& change) {
    return changes.old_values_.data() + std::size_t{change.old_values_} * 8;
  }

  // Mirrors. Hold a tandem::Batch meanwhile, so that no callback runs until all is applied.
  // IDs are those of the manager's own schema. A call that gives false or null has changed nothing, and logs nothing.

  /// From now on the game can create only local entities.
  static void make_mirror(EntityManager& manager);
  static void let_owner_write(EntityManager& manager, OwnerHooks hooks);
  /// Null if the ID is zero, local or in use, or the type, a property or a value does not fit the schema.
  static Entity* create_replica(EntityManager& manager, EntityId id, std::uint32_t type,
                                std::span<const PropertyValue> values, ClientId owner = {});
  /// For a live replica. `Stored` must be the very type that stores the property's fixed-size kind. Adds the property
  /// when absent.
  template <class Stored>
    requires(is_fixed(ValueTraits<Stored>::type.kind))
  static void write(Entity& entity, PropertyId id, const Stored value) {
    const Cell& cell = entity.layout_->cell(id);
    if (cell.read_stamp == stamp_of(id) && cell.quiet) [[likely]] {
      *reinterpret_cast<Stored*>(entity.values_ + cell.offset) = value;
    } else {
      write_slowly(entity, id, value);
    }
  }
  /// Any kind. A whole collection is compared with the old one for the element callbacks.
  static bool assign(Entity& entity, PropertyId id, const Property& value);
  /// Adds properties that the entity lacks, and for an empty value removes one that it has, in one step.
  static bool reshape(Entity& entity, std::span<const PropertyValue> values);
  static bool remove(Entity& entity, PropertyId id);
  static void set_owner(Entity& entity, ClientId owner);
  /// False on a bad index, type or size.
  static bool apply(Entity& entity, PropertyId id, Edit edit);
  static void destroy(Entity& entity, Removal removal);

  // Prediction's copies.

  /// An entity with this ID, which must be vacant, and exactly these values. It has the type, but not its subclass or
  /// actions.
  static Entity& create_copy(EntityManager& manager, EntityId id, const TypeInfo& type,
                             std::span<const PropertyValue> values = {});
  /// Sets aside a local ID.
  static EntityId take_local_id(EntityManager& manager);
  /// Nothing notices a write to these.
  static std::byte* writable_values(Entity& entity) { return entity.values_; }

  // For the model's own classes.

  using Stage = Entity::Stage;
  class Remains;
  static World& world(const EntityManager& manager) { return *manager.world_; }
  static Stage stage(const Entity& entity) { return entity.stage_; }
  static void set_stage(Entity& entity, Stage stage) { entity.stage_ = stage; }
  static std::uint64_t& dirty(Entity& entity) { return entity.dirty_; }

 private:
  template <class Stored>
  [[gnu::noinline]] static void write_slowly(Entity& entity, PropertyId id, const Stored value) {
    const Column* column = entity.layout_->find(id);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): floats are compared by their bits on purpose.
    if (column == nullptr || std::memcmp(entity.values_ + column->offset, &value, sizeof value) != 0)
      assign(entity, id, value);
  }
};

/// A copy of a destroyed entity that needs no manager.
class Access::Remains final : public Entity {
 public:
  Remains(const Entity& entity, Tick now);
  ~Remains() override;

 private:
  bool is_copy() const override { return true; }

  std::shared_ptr<Layout> kept_layout_;
  std::vector<std::byte> block_;
};

}  // namespace tandem::detail
