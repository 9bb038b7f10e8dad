// Several properties that are read, set and observed as one.

#include <iostream>

#include <tandem/entity_manager.hpp>

int main() {
  tandem::Schema schema;
  const auto x = schema.add<float>("x");
  const auto y = schema.add<float>("y");
  const auto zone = schema.add<std::string>("zone", {.default_value = "nowhere"});
  const tandem::Group place{x, y, zone};

  tandem::EntityManager entities(schema);
  entities.on_changed(place, [&](tandem::Entity& entity, const auto& old) {
    const auto [new_x, new_y, new_zone] = entity.get(place);
    std::cout << "from " << std::get<2>(old) << " to " << new_zone << " at " << new_x << ", " << new_y << '\n';
  });

  tandem::Entity& hero = entities.create();
  hero.set(place, 1, 2, "forest");
  hero.set(y, 5);
}

// Output:
// from nowhere to forest at 1, 2
// from forest to forest at 1, 5
