// Subclasses of Entity, and a manager for one of them.

#include <iostream>

#include <tandem/entity_manager.hpp>

class Unit : public tandem::Entity {
 public:
  // A mirror rebuilds a Unit from the Spawn alone, so the other arguments have defaults.
  explicit Unit(tandem::Spawn spawn, int health = 100) : Entity(spawn) { set("health", health); }
  int frame = 0;  // Not a property, so it stays on this machine.
};

using UnitManager = tandem::TypedManager<Unit>;

int main() {
  tandem::Schema schema;
  const auto health = schema.add<int>("health");
  schema.add_type<Unit>("unit");

  tandem::EntityManager entities(schema);
  const UnitManager units(entities);
  units.create(30);
  entities.create("unit");
  const tandem::Entity& tree = entities.create("tree");

  for (const Unit& unit : units) std::cout << unit.type() << " with health " << unit.get(health) << '\n';
  std::cout << "the tree is " << (units.find(tree.id()) != nullptr ? "a unit" : "not a unit") << '\n';

  for (const tandem::Entity& mortal : entities.with(health)) entities.destroy(mortal.id());
  std::cout << entities.size() << " left\n";
}

// Output:
// unit with health 30
// unit with health 100
// the tree is not a unit
// 1 left
