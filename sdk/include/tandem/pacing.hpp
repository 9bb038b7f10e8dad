#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <tandem/ids.hpp>
#include <tandem/result.hpp>

namespace tandem {

/// What a client that interpolates drew of one entity: a blend of its states at two ticks.
struct Shown {
  double moment = 0;
  Tick from = 0, to = 0;
};

/// Decides what a client gets first when its budget or its link cannot carry every change.
///
/// What it owns always goes first. Any other waiting entity gains its importance each tick, up to twice that when it
/// is close to one of the client's watches, and those that have gained most are sent. So nothing starves.
class Pacing {
 public:
  virtual ~Pacing() = default;

  /// Replaces ServerOptions::bytes_per_second for one client.
  virtual Status set_budget(ClientId client, std::uint32_t bytes_per_second) = 0;
  /// Replaces ServerOptions::send_rate for one client.
  virtual Status set_send_rate(ClientId client, int snapshots_per_second) = 0;

  /// Importance is 1 by default, and must be positive. An entity's own multiplies its type's. A type inherits the
  /// importance and the interval of its parent until it is given its own.
  virtual Status set_importance(std::string_view type, float importance) = 0;
  virtual Status set_importance(EntityId entity, float importance) = 0;

  /// Sends changes only every `ticks` ticks, even when there is room. Spawns, removals and what a client owns are
  /// not held back. Where several intervals apply, the longest does.
  virtual Status set_interval(std::string_view type, unsigned ticks) = 0;
  /// The same for entities further than `distance` from all of a client's watches, if it has any.
  virtual Status set_interval_beyond(float distance, unsigned ticks) = 0;

  /// Makes one change of what happens to these entities in the tick under way, spawns and destructions included.
  /// A synced client that sees any of them in this tick never has it on one and not on another.
  virtual Status link(const std::vector<EntityId>& entities) = 0;

  // For lag compensation.

  /// What the client drew of the entity when its Interpolation::moment() was this.
  virtual Shown shown(ClientId client, EntityId entity, double moment) const = 0;
  /// The most ticks by which Shown::from is earlier than the moment.
  virtual Tick longest_lookback() const = 0;
};

}  // namespace tandem
