// A rider holds its position in its parent's coordinates, and keeps its place in the world as it boards and leaves.

#include <iostream>

#include <tandem/entity_manager.hpp>

int main() {
  tandem::Schema schema;
  const auto position = schema.add<tandem::Vec3>("position", {.precision = 0.01});
  const auto rotation = schema.add<tandem::Quat>("rotation", {.precision = 0.001});
  schema.allow_attachment(position, rotation);

  tandem::EntityManager entities(schema);
  tandem::Entity& car = entities.create("car");
  tandem::Entity& rider = entities.create("rider");
  car.set(position, {500, 0, 0});
  rider.set(position, {502, 0, 0});

  rider.attach_to(car);
  car.set(position, {600, 0, 0});
  std::cout << rider.get(position).x << " in the car, " << rider.in_world(position).x << " in the world\n";

  entities.destroy(car.id());
  std::cout << "left at " << rider.get(position).x << '\n';
}

// Output:
// 2 in the car, 602 in the world
// left at 602
