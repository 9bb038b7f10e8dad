#include "stock/spawner.hpp"

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

Spawner::Spawner(Server& server, const data::Rules& rules) : server_(server), rules_(rules) {
  server.entities().on_destroyed([this](Entity& entity, Removal) {
    if (const auto gone = replaceable_.extract(entity.id()))
      due_.emplace(now() + *gone.mapped()->respawn_seconds, gone.mapped());
  });
}

// The position is chosen before the entity is created, since an action such as wander reads it at creation.
Result<Entity*> Spawner::spawn(const data::SpawnRule& rule) {
  Row values = rule.properties;
  if (rule.scatter != Vec3()) {
    const auto around = [this](auto centre, float reach) {
      return centre + reach * std::uniform_real_distribution<float>(-1, 1)(random_);
    };
    Property& position = values.back().value;
    if (position.kind() == Kind::vec2) {
      const auto [x, y] = position.stored<Vec2>();
      position = Vec2{around(x, rule.scatter.x), around(y, rule.scatter.y)};
    } else if (position.kind() == Kind::dvec3) {
      const auto [x, y, z] = position.stored<DVec3>();
      position = DVec3{around(x, rule.scatter.x), around(y, rule.scatter.y), around(z, rule.scatter.z)};
    } else {
      const auto [x, y, z] = position.stored<Vec3>();
      position = Vec3{around(x, rule.scatter.x), around(y, rule.scatter.y), around(z, rule.scatter.z)};
    }
  }
  return server_.entities().create(rule.type, values);
}

Result<void> Spawner::fill(bool saved) {
  for (const data::SpawnRule& rule : rules_.spawns) {
    std::uint32_t missing = rule.count;
    if (saved && !server_.entities().schema().find_type(rule.type)->transient)
      missing = rule.respawn_seconds ? rule.count - adopt(rule) : 0;
    if (Result<void> spawned = spawn_tracked(rule, missing); !spawned) return spawned;
  }
  return {};
}

void Spawner::update() {
  while (!due_.empty() && due_.begin()->first <= now()) {
    const Result<void> spawned = spawn_tracked(*due_.extract(due_.begin()).mapped(), 1);
    if (!spawned) log(LogLevel::error, spawned.error().message);
  }
}

Result<void> Spawner::spawn_tracked(const data::SpawnRule& rule, std::uint32_t count) {
  for (std::uint32_t i = 0; i < count; ++i) {
    const Result<Entity*> entity = spawn(rule);
    if (!entity) return entity.error();
    if (rule.respawn_seconds) replaceable_.emplace((*entity)->id(), &rule);
  }
  return {};
}

// Counts loaded entities towards the rule. A save does not say which rule made an entity, so any of the type will do.
std::uint32_t Spawner::adopt(const data::SpawnRule& rule) {
  std::uint32_t adopted = 0;
  for (const Entity& entity : server_.entities()) {
    if (adopted == rule.count) break;
    if (entity.type() == rule.type && replaceable_.emplace(entity.id(), &rule).second) ++adopted;
  }
  return adopted;
}

}  // namespace tandem::dedicated
