#pragma once

#include <optional>

#include <tandem/server.hpp>

#include "motion/simulated_set.hpp"
#include "motion/spawn_tagger.hpp"
#include "motion/stand_ins.hpp"

namespace tandem::motion {

/// A step on the server's own entities. Use it only while the server exists.
class ServerStep final : public Step {
 public:
  ServerStep(Server& server, const std::shared_ptr<const detail::RawSimulation>& simulation);

  /// Runs a player's step for the input of this number.
  void run(const detail::RawControls& controls, Entity& entity, std::string_view input, std::uint64_t number);
  void run(PhysicsEngine& engine, bool restores);

  std::span<Entity* const> entities() override;
  const Entity* find(EntityId id) override;
  Entity& spawn(std::string_view type, Entity& source) override;
  bool once(std::string_view /*effect*/, const Entity& /*entity*/) override { return true; }

  const SimulatedSet simulated;

 private:
  void start(Tick tick, const Entity* steered);
  void finish();

  Handle<Server> server_;
  EntityManager copies_;
  StandIns stand_ins_{copies_};
  SpawnTagger tagger_;
  const Entity* steered_ = nullptr;
  std::vector<Entity*> entities_;
  bool has_listed_ = false;
};

}  // namespace tandem::motion
