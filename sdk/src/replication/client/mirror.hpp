#pragma once

#include <deque>
#include <map>

#include <tandem/entity_manager.hpp>

#include "replication/client/index_bindings.hpp"
#include "replication/client/record_reader.hpp"
#include "wire/flow.hpp"
#include "wire/run.hpp"

namespace tandem::replication {

/// Applies one session's packets to a client's entities, in whatever order they come. Call it inside a Batch. Any
/// call may throw Malformed.
class Mirror {
 public:
  struct Limits {
    std::size_t max_entities;
    std::size_t max_entity_bytes;
    std::size_t max_memory_bytes = SIZE_MAX;
  };

  /// Removes the replicas of an earlier session, unless it `inherits` them. Spawns then replace their state, and
  /// remove_older_than(1) removes the rest.
  Mirror(EntityManager& entities, bool adopts_schema, Limits limits, bool inherits = false);

  RemoteSchema& remote_schema() { return remote_schema_; }
  const RemoteSchema& remote_schema() const { return remote_schema_; }
  Tick newest() const { return bindings_.newest(); }
  /// The tick of a replica's state; 0 if there is no such replica.
  Tick tick_of(EntityId id) const;
  /// Of a replica that was removed since begin_poll(), while updates are listed; otherwise 0.
  Tick removal_tick(const Entity& entity) const;
  /// `born` is Life::any if there is no such replica.
  wire::Life life_of(EntityId id) const;
  /// Whether it knows of that life as of `tick` or later, present or not, or of a later life.
  bool has_news(wire::Life life, Tick tick) const { return last_known(life.id) >= LastKnown{life.born, tick}; }
  /// From now until the next call, only so much work is done beyond reading the bytes. Further packets are not stored,
  /// so no server can make one poll long.
  void begin_poll();
  /// Throws Refusal if the mirror and these bytes take more than max_memory_bytes.
  void require_memory(std::size_t more);
  /// The server is known to have reached this tick.
  void catch_up(Tick tick) { bindings_.admit(tick); }

  /// True if it stored all of the items, so that the packet may be acknowledged.
  bool apply(Tick tick, unsigned epoch_bits, std::string_view items);
  /// False if the last apply() had to skip a tentative record, which the acknowledgement must then say.
  bool took_tentative() const { return took_tentative_; }
  /// The messages among the items of the last apply().
  const std::vector<std::string_view>& messages() const { return messages_; }
  /// Adds the slot of each entity that has news to the list, unless that is null.
  void list_updated_in(std::vector<std::uint32_t>* slots) { bindings_.updated = slots; }
  /// How many updates the server says it has held back.
  std::uint64_t updates_deferred() const { return updates_deferred_; }

  /// Whether the client's schema has gained a property of the server's, whose values the mirror therefore lacks.
  bool follow_schema();

  /// The server has sent its whole view afresh since `tick`, so whatever is older is not in it.
  void remove_older_than(Tick tick);
  /// What the first check that failed since the last call found; empty if none did.
  std::string take_mismatch() { return std::exchange(mismatch_, {}); }

 private:
  /// After an `unreadable` item, the rest of its packet cannot be found.
  enum class Outcome : std::uint8_t { stored, skipped, unreadable };
  /// The latest that is known of an ID.
  struct LastKnown {
    Tick born = 0, tick = 0;
    auto operator<=>(const LastKnown&) const = default;
  };
  struct Reassembly {
    Tick tick = 0;
    std::uint64_t total = 0;
    wire::Inflow flow;
  };

  const Replica* find_replica(EntityId id) const;
  LastKnown last_known(EntityId id) const;
  Outcome apply_item(InputArchive& in, Tick tick);
  Outcome apply_run(InputArchive& in, Tick tick);
  bool lacks_state_of(Tick since) const;
  bool apply_record(Tick tick);
  bool add_tombstone(Entity* entity, Tick tick);
  Entity& create();
  void add_replica(const Entity& entity);
  bool has_another_type(const Entity& entity) const;
  void update(Entity& entity, Tick as_of, Tick tick);
  bool afford_edits(const Entity& entity);
  void reshape(Entity& entity);
  std::size_t weigh_changed(const Entity& entity) const;
  void remove(Entity& entity, Removal removal, Tick tick);
  bool apply_fragment(const wire::Fragment& fragment, Tick tick);
  void drop_reassemblies(wire::Life life, Tick until, bool earlier_lives_too);
  void check(const wire::Check& check, Tick tick);

  EntityManager& entities_;
  Limits limits_;
  RemoteSchema remote_schema_;
  std::vector<Replica> replicas_;
  IndexBindings bindings_{remote_schema_, replicas_};
  std::size_t replica_count_ = 0;
  std::map<EntityId, LastKnown> tombstones_;  // Of removed entities, while an older packet could still come.
  std::deque<std::pair<Tick, EntityId>> tombstones_by_age_;
  std::map<const Entity*, Tick> removal_ticks_;
  std::map<wire::Life, Reassembly> reassemblies_;
  std::size_t replica_bytes_ = 0, reassembly_bytes_ = 0;
  std::size_t schema_bytes_ = 0;
  std::size_t properties_weighed_ = 0, formats_weighed_ = 0;
  std::size_t removed_bytes_ = 0;  // Removed replicas stay in memory until the poll's callbacks have run.
  std::int64_t work_left_ = INT64_MAX;
  std::string mismatch_;
  std::vector<std::string_view> messages_;
  std::uint64_t updates_deferred_ = 0;
  bool took_tentative_ = true;

  RecordReader reader_{remote_schema_, [this](std::size_t more) { require_memory(more); }};
  wire::RunReader runs_{remote_schema_.catalog()};
  Record record_;  // The one being applied.
  std::vector<PropertyValue> values_;
};

}  // namespace tandem::replication
