#pragma once

#include <unordered_map>
#include <vector>

#include <tandem/pacing.hpp>

#include "replication/send_schedule.hpp"
#include "replication/server/pacing_rules.hpp"
#include "replication/server/replication_state.hpp"

namespace tandem::replication {

/// Says in which ticks one client is sent a snapshot, and in which of those each entity has its turn.
///
/// A client that interpolates shows an entity with a longer interval later. The server chooses that extra delay and
/// tells it, and lengthens an interval only once the delay covers it. So it also knows what the client drew.
class ClientRates {
 public:
  using News = std::vector<std::pair<EntityId, EntityRate>>;

  SendSchedule schedule;

  /// The client interpolates, with a delay of at least this many ticks.
  void start_following(Tick least_delay);
  bool is_following() const { return !unheard_.empty(); }
  /// Before each snapshot. Gives the rates that the client must be told.
  News review(const ReplicationState& state, const PacingRules& rules, const ClientInterest& client);
  /// For an entity that is due, in that page of network indexes. `interval` is what the rules say.
  bool has_turn(const RecordSource& source, unsigned interval, std::size_t page, std::uint64_t snapshot) const;

  void sent(Tick tick);
  void delivered(Tick tick);
  Shown shown(EntityId entity, double moment, Tick now) const;

 private:
  struct Entry {
    EntityRate rate;
    std::uint64_t covered = 1;  ///< The spacing that the delay is sure to cover.
    std::uint64_t planned = 1;  ///< The one that it will once it has settled.
    std::uint64_t spacing = 1;  ///< Snapshots from one turn to the next,
    std::uint64_t old_spacing = 1;
    Tick spaced_at = 0;  ///< from this tick on.
    std::size_t page = 0;
    Tick seen_at = 0;  ///< When it was last found in view.
  };

  Tick delay_for(std::uint64_t spacing) const;
  void review_entry(Entry& entry, std::uint64_t wanted, Tick now) const;
  void forget_unseen(const ReplicationState& state, News& news);
  bool was_lost(Tick tick) const { return tick < delivered_ && unheard_[tick % unheard_.size()] == tick; }

  Tick least_delay_ = 0;
  std::unordered_map<EntityId, Entry> entries_;
  bool has_reviewed_ = false;
  Tick swept_at_ = 0;
  std::vector<Tick> unheard_;  // A ring of the recent ticks whose snapshots have not been acknowledged.
  Tick delivered_ = 0;
};

}  // namespace tandem::replication
