#pragma once

#include <map>

#include "table.hpp"

namespace tandem::play {

/// Skaters push pucks and one another, ride a raft, and fire rockets that destroy pucks. All are discs of radius 0.5.
struct RinkGame {
  static constexpr float rocket_speed = 40;
  struct Input {
    Vec2 walk;
    Click click;
    void serialize(auto& fields) { fields(walk, click); }
  };

  /// Keeps the rafts' positions to itself, as a physics engine does, and so is wrong unless it is restored.
  class Engine final : public PhysicsEngine {
   public:
    explicit Engine(const RinkGame& game) : game_(game) {}
    void restore(Step& step) override {
      ++game_.restores;
      rafts_.clear();
      for (const Entity* entity : step.entities()) {
        if (entity->is_a("raft")) rafts_[entity->id()] = entity->get(game_.position);
      }
    }
    void step(Step& step) override {
      ++game_.steps;
      for (Entity* entity : step.entities()) {
        if (entity->is_a("raft")) float_on(*entity, step);
      }
      game_.collide(step);
    }

   private:
    void float_on(Entity& raft, const Step& step) {
      Vec2& at = rafts_.at(raft.id());
      if (std::abs(at.x) > 8) raft.set(game_.velocity, {std::copysign(10.0F, -at.x), 0});
      at = moved(at, raft.get(game_.velocity), step.seconds());
      raft.set(game_.position, at);
    }

    const RinkGame& game_;
    std::map<EntityId, Vec2> rafts_;
  };

  RinkGame() { schema.allow_attachment(position); }

  static Vec2 moved(Vec2 from, Vec2 direction, double amount) {
    return {from.x + static_cast<float>(direction.x * amount), from.y + static_cast<float>(direction.y * amount)};
  }
  static float distance(Vec2 a, Vec2 b) { return std::hypot(a.x - b.x, a.y - b.y); }

  void steer(Entity& skater, const Input& input, Step& step) const {
    skater.set(position, moved(skater.get(position), input.walk, 5 * step.seconds()));
    if (!input.click || skater.get(is_jammed)) return;
    Entity& rocket = step.spawn("rocket", skater);
    rocket.set(position, skater.in_world(position));
    rocket.set(velocity, {rocket_speed, 0});
    rocket.set(fuel, 60);
    if (step.once("bang", skater) && on_effect) on_effect("bang", skater);
  }

  void collide(Step& step) const {
    for (Entity* entity : step.entities()) {
      if (entity->is_a("rocket")) fly(*entity, step);
      if (!entity->is_a("skater") || entity->parent() != nullptr) continue;
      for (Entity* other : step.entities()) {
        if (other->is_a("puck")) separate(*entity, *other, 0);
        if (other->is_a("skater") && other->id() < entity->id()) separate(*entity, *other, 0.5F);
        if (other->is_a("raft") && distance(entity->get(position), other->get(position)) < 0.5F)
          step.attach(*entity, other->id());
      }
    }
  }

  /// The pusher gives way by this share of the overlap.
  void separate(Entity& pusher, Entity& other, float share) const {
    const Vec2 from = pusher.get(position);
    const Vec2 to = other.get(position);
    const float apart = distance(from, to);
    if (apart >= 1 || apart == 0 || other.parent() != nullptr) return;
    const Vec2 along{(to.x - from.x) / apart, (to.y - from.y) / apart};
    pusher.set(position, moved(from, along, (apart - 1) * share));
    other.set(position, moved(to, along, (1 - apart) * (1 - share)));
  }

  void fly(Entity& rocket, Step& step) const {
    rocket.set(position, moved(rocket.get(position), rocket.get(velocity), step.seconds()));
    rocket.set(fuel, rocket.get(fuel) - 1);
    if (rocket.get(fuel) <= 0) return step.destroy(rocket);
    for (const Entity* puck : step.entities()) {
      if (!puck->is_a("puck") || distance(puck->get(position), rocket.get(position)) > 0.5F) continue;
      if (step.once("blast", rocket) && on_effect) on_effect("blast", rocket);
      step.destroy(*puck);
      return step.destroy(rocket);
    }
  }

  Schema schema;
  Key<Vec2> position = schema.add<Vec2>("position", {.precision = 0.001});
  Key<Vec2> velocity = schema.add<Vec2>("velocity", {.precision = 0.001});
  Key<int> fuel = schema.add<int>("fuel");
  Key<bool> is_jammed = schema.add<bool>("jammed", {.audience = Audience::server});
  Controls<Input> controls{schema, "skater", std::bind_front(&RinkGame::steer, this)};
  Simulation simulation{
      schema, {"skater", "puck", "raft", "rocket"}, [this] { return std::make_unique<Engine>(*this); }, controls};
  std::function<void(std::string_view, const Entity&)> on_effect;
  mutable int steps = 0, restores = 0;  ///< On the server and on all clients.
};

using Rink = Table<RinkGame>;

}  // namespace tandem::play
