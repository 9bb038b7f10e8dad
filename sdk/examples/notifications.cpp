// Hearing of changes, in a subclass and through the manager.

#include <iostream>

#include <tandem/entity_manager.hpp>

class Door : public tandem::Entity {
 public:
  explicit Door(tandem::Spawn spawn) : Entity(spawn) { set("health", 10); }

  void on_property_changed(tandem::PropertyId id, const tandem::Property& old) override {
    std::cout << "the door's " << schema().find(id)->name << " was " << old.as<int>().value_or(0) << '\n';
  }
};

int main() {
  tandem::Schema schema;
  const auto health = schema.add<int>("health");
  tandem::EntityManager entities(schema);

  entities.on_created([&](tandem::Entity& entity) { std::cout << "created with " << entity.get(health) << '\n'; });
  entities.on_changed(health, [&](tandem::Entity& entity, int old) {
    std::cout << "lost " << old - entity.get(health) << '\n';
    if (entity.get(health) == 0) entities.destroy(entity.id());
  });
  entities.on_destroyed([](tandem::Entity&, tandem::Removal) { std::cout << "destroyed\n"; });

  Door& door = entities.create<Door>();
  door.set(health, 10);  // An equal value notifies no one.
  door.set(health, 0);
}

// Output:
// created with 10
// the door's health was 10
// lost 10
// destroyed
