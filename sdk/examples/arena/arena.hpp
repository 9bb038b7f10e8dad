#pragma once

// The sample world: goblins and trolls roam a square, get hurt, heal, die and are replaced, and potions come and go.

#include <random>
#include <string>

#include <tandem/entity_manager.hpp>

namespace arena {

/// The server's side. It plays out the same way every time.
class Rules {
 public:
  Rules();

  const tandem::Schema& schema() const { return schema_; }
  void populate(tandem::EntityManager& world);
  /// Call before each tick. Moving, healing and expiring are actions, which the tick itself runs.
  void update(tandem::EntityManager& world, double seconds);

 private:
  void declare(const std::string& type, tandem::TypeOptions options);
  void declare_creature(const std::string& type, int health, double speed);
  tandem::Entity& spawn(tandem::EntityManager& world, std::string_view type);
  void spawn_creature(tandem::EntityManager& world, std::string_view type);
  /// From 0 to 1.
  double roll();

  tandem::Schema schema_;
  tandem::Key<tandem::Vec3> position_ = schema_.add<tandem::Vec3>("position", {.precision = 0.01});
  tandem::Key<std::string> name_ = schema_.add<std::string>("name");
  tandem::Key<int> health_ = schema_.add<int>("health");
  std::mt19937 dice_;
};

/// Such as "48 goblins, 12 trolls, 9 potions", on either side. Empty for a world that has none of them.
std::string census(const tandem::EntityManager& world);

}  // namespace arena
