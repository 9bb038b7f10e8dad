#pragma once

#include <tandem/simulation.hpp>

#include "motion/played_effects.hpp"
#include "motion/predicted_set.hpp"
#include "motion/spawn_tagger.hpp"

namespace tandem::motion {

/// A step on a prediction's copies, in the same order as the server's. Use it only while the client exists.
class ClientStep final : public Step {
 public:
  struct Time {
    InputNumber step = 0;
    Tick tick = 0;
    double seconds = 0;
  };

  ClientStep(Client& client, const detail::RawControls& controls, EntityId steered, PredictedSet& set);

  /// The player's own step for this input, and those of the others for their last known ones.
  void run_controls(const Time& time, std::string_view input);
  void run_simulation(const Time& time);
  /// The player's own step, with no spawn, removal or effect.
  void preview(const Time& time, std::string_view input);

  /// Whether the client also steers an entity with Controls that the Simulation lists before these.
  bool has_earlier_prediction() const;

  std::span<Entity* const> entities() override;
  const Entity* find(EntityId id) override;
  Entity& spawn(std::string_view type, Entity& source) override;
  bool once(std::string_view effect, const Entity& entity) override;
  void prepare_parent(EntityId parent) override;

  const SpawnKeys& keys() const { return tagger_.keys; }

  PlayedEffects effects;

 private:
  enum class Mode : std::uint8_t {
    own,
    guessed,  ///< Its spawns are thrown away.
    silent,   ///< Nor are its effects played.
    preview,  ///< Nor are its removals made.
  };

  void start(const Time& time, Mode mode);
  void finish();
  void run_own(const Time& time, std::string_view input, Mode mode);
  void run_guessed(const Time& time, std::size_t which, Entity& entity);

  Handle<Client> client_;
  const detail::RawControls& controls_;
  EntityId steered_;
  PredictedSet& set_;
  std::unique_ptr<PhysicsEngine> engine_;  // With a Simulation,
  std::vector<InputFormat> formats_;       // and one for each of its controls.
  SpawnTagger tagger_;
  InputNumber step_ = 0;
  Mode mode_ = Mode::own;
  std::vector<Entity*> entities_;
  bool has_listed_ = false;
  std::vector<EntityId> throwaways_;
  std::string guess_;
};

}  // namespace tandem::motion
