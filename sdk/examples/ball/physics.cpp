// One tick of Box2D.
//
// A replay must repeat the first run. But a b2World remembers what no property holds and no call can put back: the
// impulses with which it warm-starts, sleep timers, and the order in which it found its contacts. So each tick builds a
// new world from the properties, in the order of the IDs, and there is nothing to restore. A world that is too large
// for that needs an engine that can save its state, and a tandem::PhysicsEngine.

#include <box2d/box2d.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "game.hpp"

namespace ball {
namespace {

using tandem::Entity;

constexpr float gravity = 30;
constexpr float platform_period = 10;
constexpr float blast_speed = 20;

bool is_on_pitch(b2Vec2 at) { return std::abs(at.x) < half_width && at.y > 0 && at.y < height; }

/// Finds the first thing that a ray meets, apart from one body.
struct FirstHit : b2RayCastCallback {
  float ReportFixture(b2Fixture* fixture, const b2Vec2& point, const b2Vec2& /*normal*/, float fraction) override {
    if (fixture->GetBody() == ignored) return -1;
    at = point;
    return fraction;
  }

  const b2Body* ignored = nullptr;
  std::optional<b2Vec2> at;
};

class World {
 public:
  World(const Game& game, tandem::Step& step) : game_(game), step_(step) {
    b2ChainShape outline;
    outline.CreateLoop(walls.data(), static_cast<int>(walls.size()));
    const b2BodyDef fixed;
    world_.CreateBody(&fixed)->CreateFixture(&outline, 0);
    for (Entity* entity : step.entities()) {
      if (entity->is_a("platform")) add_platform(*entity);
      if (entity->is_a("player") || entity->is_a("ball")) add_circle(*entity);
    }
  }

  void advance() {
    for (Entity* entity : step_.entities()) {
      if (entity->is_a("rocket")) fly(*entity);
    }
    world_.Step(seconds_, 8, 3);
    for (const auto& [body, entity] : entities_) {
      if (entity->is_a("player")) land(*entity, *body);
      if (entity->is_a("ball")) roll(*entity, *body);
      entity->set(game_.position, body->GetPosition());
      entity->set(game_.velocity, body->GetLinearVelocity());
    }
  }

 private:
  b2Body& add(Entity& entity, const b2BodyDef& definition) {
    return *entities_.emplace_back(world_.CreateBody(&definition), &entity).first;
  }
  Entity* entity_of(const b2Body* body) const {
    const auto found = std::ranges::find(entities_, body, &Pair::first);
    return found != entities_.end() ? found->second : nullptr;
  }

  void add_platform(Entity& platform) {
    const float phase = platform.get(game_.angle);
    const float next = std::remainder(phase + 2 * b2_pi * seconds_ / platform_period, 2 * b2_pi);
    platform.set(game_.angle, next);
    b2BodyDef definition;
    definition.type = b2_kinematicBody;
    definition.position = platform_at(phase);
    definition.linearVelocity = 1 / seconds_ * (platform_at(next) - platform_at(phase));
    b2Body& body = add(platform, definition);
    for (const auto& corners : platform_parts) {
      b2PolygonShape part;
      part.Set(corners.data(), static_cast<int>(corners.size()));
      body.CreateFixture(&part, 0);
    }
  }

  void add_circle(Entity& entity) {
    const bool is_ball = entity.is_a("ball");
    b2BodyDef definition;
    definition.type = b2_dynamicBody;
    definition.bullet = true;  // It stops where it touches another moving body, and not a tick's travel inside it.
    definition.position = hatch;
    if (is_on_pitch(entity.get(game_.position)) && entity.get(game_.velocity).Length() < 1000) {
      definition.position = entity.get(game_.position);
      definition.linearVelocity = entity.get(game_.velocity);
      definition.angularVelocity = entity.get(game_.spin);
    }
    definition.fixedRotation = !is_ball;
    definition.gravityScale = is_ball ? 0.5F : 1;
    definition.linearDamping = is_ball ? 0.45F : 0;
    definition.angularDamping = 1;

    b2CircleShape circle;
    circle.m_radius = is_ball ? ball_radius : player_radius;
    b2FixtureDef material;
    material.shape = &circle;
    material.density = is_ball ? 0.35F : 2;
    material.friction = is_ball ? 1 : 0;
    material.restitution = is_ball ? 0.6F : 0;
    material.restitutionThreshold = 2;
    add(entity, definition).CreateFixture(&material);
  }

  /// A rocket is no body, only a ray from its tail to where it will be.
  void fly(Entity& rocket) {
    const b2Vec2 from = rocket.get(game_.position);
    const b2Vec2 along = heading(angle_of(rocket.get(game_.velocity)));
    const b2Vec2 to = from + rocket_speed * seconds_ * along;
    if (!is_on_pitch(from)) return step_.destroy(rocket);
    FirstHit hit;
    for (const auto& [body, entity] : entities_) {
      if (entity->id() == rocket.get(game_.striker)) hit.ignored = body;
    }
    world_.RayCast(&hit, from - 0.5F * along, to);
    rocket.set(game_.position, hit.at.value_or(to));
    if (hit.at) explode(rocket, *hit.at);
  }

  void explode(Entity& rocket, b2Vec2 at) {
    for (const auto& [body, entity] : entities_) {
      b2Vec2 outwards = body->GetPosition() - at;
      const float strength = 1 - outwards.Normalize() / blast_radius;
      if (strength <= 0) continue;
      body->ApplyLinearImpulseToCenter(body->GetMass() * blast_speed * strength * outwards, true);
      if (entity->is_a("ball")) entity->set(game_.striker, rocket.get(game_.striker));
    }
    game_.flash(step_, Flash::Kind::blast, rocket, at);
    step_.destroy(rocket);
  }

  /// A player who stands on something moves with it, and has two jumps again.
  void land(Entity& player, b2Body& body) const {
    float drift = 0;
    for (const b2ContactEdge* edge = body.GetContactList(); edge != nullptr; edge = edge->next) {
      if (!edge->contact->IsTouching()) continue;
      b2WorldManifold touch;
      edge->contact->GetWorldManifold(&touch);
      const b2Vec2 up = edge->contact->GetFixtureB()->GetBody() == &body ? touch.normal : -touch.normal;
      const bool is_leaving = b2Dot(body.GetLinearVelocity() - edge->other->GetLinearVelocity(), up) > 1;
      if (up.y < 0.6F || is_leaving) continue;
      drift = edge->other->GetLinearVelocity().x;
      player.set(game_.jumps, 2);
    }
    player.set(game_.drift, drift);
  }

  void roll(Entity& ball, b2Body& body) const {
    ball.set(game_.angle, std::remainder(ball.get(game_.angle) + body.GetAngle(), 2 * b2_pi));
    ball.set(game_.spin, body.GetAngularVelocity());
    for (const b2ContactEdge* edge = body.GetContactList(); edge != nullptr; edge = edge->next) {
      const Entity* other = entity_of(edge->other);
      if (edge->contact->IsTouching() && other != nullptr && other->is_a("player"))
        ball.set(game_.striker, other->id());
    }
    b2Vec2 kick = body.GetLinearVelocity() - ball.get(game_.velocity);
    if (kick.Normalize() > 6) game_.flash(step_, Flash::Kind::bounce, ball, body.GetPosition() - ball_radius * kick);
  }

  using Pair = std::pair<b2Body*, Entity*>;

  const Game& game_;
  tandem::Step& step_;
  float seconds_ = static_cast<float>(step_.seconds());
  b2World world_{{0, -gravity}};
  std::vector<Pair> entities_;
};

}  // namespace

void Game::simulate(tandem::Step& step) const { World(*this, step).advance(); }

}  // namespace ball
