#include "motion/server_step.hpp"

namespace tandem::motion {

ServerStep::ServerStep(Server& server, const std::shared_ptr<const detail::RawSimulation>& simulation)
    : Step(server.entities()),
      simulated(server.entities(), simulation),
      server_(server.handle()),
      copies_(server.entities().schema(), [](LogLevel, std::string_view) {}),
      tagger_(server.entities().schema()) {}

void ServerStep::start(Tick tick, const Entity* steered) {
  begin(tick, server_->tick_seconds());
  steered_ = steered;
  has_listed_ = false;
  stand_ins_.clear();
}

void ServerStep::finish() {
  for (const EntityId id : doomed()) server_->entities().destroy(id);
}

void ServerStep::run(const detail::RawControls& controls, Entity& entity, std::string_view input,
                     std::uint64_t number) {
  start(server_->current_tick() + 1, &entity);
  tagger_.begin_input(number);
  controls.step(entity, input, *this);
  finish();
}

// As on a client, no callback runs in the middle of a step.
void ServerStep::run(PhysicsEngine& engine, bool restores) {
  const Batch batch(server_->entities());
  if (restores) {
    start(server_->current_tick(), nullptr);
    engine.restore(*this);
  }
  start(server_->current_tick() + 1, nullptr);
  tagger_.begin_tick(tick());
  engine.step(*this);
  finish();
}

std::span<Entity* const> ServerStep::entities() {
  if (!std::exchange(has_listed_, true)) {
    entities_.clear();
    for (const auto& [id, entity] : simulated.all()) {
      if (!entity->is_destroyed()) entities_.push_back(entity);
    }
  }
  return entities_;
}

// A step that read more digits than a client has would drift away from the client's.
const Entity* ServerStep::find(EntityId id) {
  const Entity* entity = server_->entities().find(id);
  return entity == nullptr || entity == steered_ || simulated.includes(*entity) ? entity : &stand_ins_.add(*entity);
}

Entity& ServerStep::spawn(std::string_view type, Entity& source) {
  Entity& spawned = server_->entities().create(type);
  spawned.set(tagger_.keys.tag, tagger_.next(source));
  return spawned;
}

}  // namespace tandem::motion
