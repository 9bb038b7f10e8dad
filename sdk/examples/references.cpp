// A reference is an EntityId. It can be read at once, and tells when its target comes and goes.

#include <iostream>

#include <tandem/entity_manager.hpp>

int main() {
  tandem::Schema schema;
  const auto mount = schema.add<tandem::EntityId>("mount");

  tandem::EntityManager entities(schema);
  entities.on_target_arrived(mount, [](tandem::Entity& rider, tandem::Entity& animal) {
    std::cout << "the " << rider.type() << " mounts the " << animal.type() << '\n';
  });
  entities.on_target_left(
      mount, [](tandem::Entity& rider, tandem::EntityId) { std::cout << "the " << rider.type() << " walks\n"; });

  const tandem::EntityId horse(7);
  tandem::Entity& knight = entities.create("knight");
  knight.set(mount, horse);
  std::cout << "waiting for " << knight.get(mount).value() << '\n';
  if (!entities.restore(horse, "horse")) return 1;
  entities.destroy(horse);
}

// Output:
// waiting for 7
// the knight mounts the horse
// the knight walks
