#pragma once

#include "base/logger.hpp"
#include "replication/server/interest/rule_set.hpp"

namespace tandem::replication {

/// The game's calls of Interest. Each checks its arguments, records a rule, and marks the pairs of client and entity
/// that it may affect.
class InterestCalls final : public Interest {
 public:
  InterestCalls(RuleSet& rules, const EntityManager& entities, const SnapshotHistory& history, const Logger& logger)
      : rules_(rules), entities_(entities), history_(history), logger_(logger) {}

  Status set_position(const std::vector<PropertyId>& properties, Axes axes) override;
  Result<WatchId> watch(ClientId client, EntityId centre, float radius) override;
  Status unwatch(WatchId watch) override;
  Status set_scope(ClientId client, Scope scope) override;
  Status set_scope(Scope scope) override;
  Status spectate(ClientId spectator, ClientId player) override;
  Status join(ClientId client, RoomId room) override;
  Status leave(ClientId client, RoomId room) override;
  Status place(EntityId entity, RoomId room) override;
  Status set_visibility(EntityId entity, ClientId client, Visibility visibility) override;
  Status set_visibility(EntityId entity, RoomId room, Visibility visibility) override;
  Status set_visibility(EntityId entity, Visibility visibility) override;
  Subscription set_predicate(Predicate predicate) override;
  Status recheck(ClientId client) override;
  Status recheck(EntityId entity) override;
  bool sees(ClientId client, EntityId entity) const override;
  bool sees(ClientId client, EntityId entity, PropertyId property) const override;

 private:
  Result<WatchId> watch_point(ClientId client, const DVec3& centre, float radius) override;
  Status move_to_point(WatchId watch, const DVec3& centre) override;
  Status require_idle() const;
  Status require_room(RoomId room) const;
  Result<ClientRules*> find(ClientId client) const;
  Result<std::uint32_t> slot_of(EntityId entity) const;
  Result<Watches::Watch*> find(WatchId watch);
  void begin_watching();
  Result<Watches::Watch*> add_watch(ClientId client, float radius);

  RuleSet& rules_;
  const EntityManager& entities_;
  const SnapshotHistory& history_;
  const Logger& logger_;
  bool has_watched_ = false;
};

}  // namespace tandem::replication
