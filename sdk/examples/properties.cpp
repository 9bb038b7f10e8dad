// Declaring properties, and reading and writing them.

#include <iostream>

#include <tandem/entity_manager.hpp>

int main() {
  tandem::Schema schema;
  const auto health = schema.add<int>("health", {.default_value = 100});
  const auto position = schema.add<tandem::Vec3>("position", {.precision = 0.01});

  tandem::EntityManager entities(schema);  // In a game, use server.entities().
  tandem::Entity& orc = entities.create("orc");
  orc.set(position, {3, 0, 4});
  orc.set(health, orc.get(health) - 10);
  std::cout << "the " << orc.type() << " has " << orc.get(health) << '\n';

  if (const auto declared = schema.add_type("troll", {.defaults = {{"health", 300}}}); !declared) {
    std::cerr << declared.error().message << '\n';
    return 1;
  }
  const tandem::Entity& troll = entities.create("troll");
  std::cout << "the " << troll.type() << " has " << troll.get(health) << '\n';
}

// Output:
// the orc has 90
// the troll has 300
