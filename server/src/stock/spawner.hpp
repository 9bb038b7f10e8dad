#pragma once

#include <map>
#include <random>
#include <unordered_map>

#include <tandem/data/rules.hpp>
#include <tandem/server.hpp>

namespace tandem::dedicated {

/// Carries out a world file's spawn rules. The random seed is fixed, so a new world is the same every time.
class Spawner {
 public:
  Spawner(Server& server, const data::Rules& rules);

  /// Creates one entity from the rule.
  Result<Entity*> spawn(const data::SpawnRule& rule);
  /// Spawns each rule's count. In a saved world, only the transient entities and those that were waiting to respawn.
  Result<void> fill(bool saved);
  /// Respawns the destroyed entities whose delay has passed.
  void update();

 private:
  Result<void> spawn_tracked(const data::SpawnRule& rule, std::uint32_t count);
  std::uint32_t adopt(const data::SpawnRule& rule);
  double now() const { return static_cast<double>(server_.current_tick()) / server_.tick_rate(); }

  Server& server_;
  const data::Rules& rules_;
  std::mt19937 random_;
  std::unordered_map<EntityId, const data::SpawnRule*> replaceable_;
  std::multimap<double, const data::SpawnRule*> due_;
};

}  // namespace tandem::dedicated
