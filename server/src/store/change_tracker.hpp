#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <tandem/change_set.hpp>

#include "store/record.hpp"

namespace tandem::store {

/// Tracks which entities have changed since the last save, and who owns each, as of the last tick's end. It keeps one
/// dirty bit for each entity, so its memory does not grow while the database is unreachable.
class ChangeTracker {
 public:
  ChangeTracker(EntityManager& entities, Records& records) : entities_(entities), records_(records) {}

  /// `is_stored` says whether the database may have a row for a destroyed entity.
  void follow(const ChangeSet& changes, const std::function<bool(EntityId)>& is_stored);

  /// Gives the changed entities, and forgets the changes. Only straight after follow().
  std::vector<const Entity*> take_changed();
  std::vector<EntityId> take_destroyed() { return std::exchange(destroyed_, {}); }
  /// The final state of the entities that were unloaded.
  std::vector<std::shared_ptr<const Entity>> take_unloaded() { return std::exchange(unloaded_, {}); }

  /// From the end of a tick until unload(), keeps owned_by() up to date between ticks too.
  void watch_owners();
  /// The client's entities, without those that are shared or never saved. An ID may come twice.
  std::vector<EntityId> owned_by(ClientId client) const;
  void mark_owned(ClientId client);

  /// Destroys entities whose rows are to stay. False if the world cannot be changed now.
  bool unload(const std::vector<EntityId>& ids);
  /// From unload() until the end of the next tick.
  bool is_unloading(EntityId id) const { return unloading_.contains(id); }

 private:
  void mark(std::uint32_t slot) { changed_[slot / 64] |= std::uint64_t{1} << slot % 64; }
  void update_slot(const Change& change);
  bool adds_to_save(const Change& change) const;

  EntityManager& entities_;
  Records& records_;
  std::vector<const Entity*> saved_;  ///< By slot. Null for an entity that is never saved.
  std::vector<std::uint64_t> changed_;
  std::vector<EntityId> destroyed_;
  std::unordered_map<ClientId, std::unordered_map<EntityId, std::uint32_t>> owned_;  ///< Each with its slot.
  std::unordered_map<ClientId, std::vector<EntityId>> gained_;                       ///< Since watch_owners().
  ScopedSubscription creations_, new_owners_;
  std::unordered_set<EntityId> unloading_;
  /// Those that are unloaded with their parents, as they were before their destruction detached them.
  std::unordered_map<EntityId, std::shared_ptr<const Entity>> riders_;
  std::vector<std::shared_ptr<const Entity>> unloaded_;
  std::size_t known_properties_ = 0;
  bool has_transient_properties_ = false;  ///< If not, every change is marked without a look at its properties.
};

}  // namespace tandem::store
