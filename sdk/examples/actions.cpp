// Behaviour that lives beside the data: stock actions, and one of the game's own.

#include <iostream>

#include <tandem/actions.hpp>
#include <tandem/entity_manager.hpp>

class Burn : public tandem::Action {
 public:
  explicit Burn(tandem::Key<float> health) : health_(health) {}

  std::vector<tandem::PropertyId> needs() const override { return {health_}; }

  tandem::Progress update(tandem::Entity& entity, double seconds) override {
    entity.set(health_, entity.get(health_) - 10 * seconds);
    return entity.get(health_) > 0 ? tandem::Progress::running() : tandem::Progress::done();
  }

 private:
  tandem::Key<float> health_;
};

int main() {
  using namespace tandem::actions;
  tandem::Schema schema;
  const auto position = schema.add<tandem::Vec3>("position");
  const auto health = schema.add<float>("health");
  tandem::EntityManager entities(schema, [](tandem::LogLevel, std::string_view line) { std::cout << line << '\n'; });

  tandem::Entity& orc = entities.create();
  orc.set(position, {0, 0, 0});
  if (!orc.run_action(std::make_unique<Burn>(health))) orc.set(health, 20);
  if (!orc.run_action(sequence(move_to(position, {4, 0, 0}, 2), std::make_unique<Burn>(health), expire(0)))) return 1;

  const tandem::EntityId id = orc.id();
  while (const tandem::Entity* alive = entities.find(id)) {
    std::cout << "at " << alive->get(position).x << " with " << alive->get(health) << '\n';
    entities.update(1);  // On a server, tick() does this.
  }
}

// Output:
// the action needs the property "health", which entity 1 lacks
// at 0 with 20
// at 2 with 20
// at 4 with 20
// at 4 with 10
