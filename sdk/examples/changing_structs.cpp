// An inventory of structs, saved by one release of a game and read by the next.

#include <cstdint>
#include <iostream>
#include <string>

#include <tandem/cereal.hpp>

namespace first_release {

struct Item {
  std::string name;
  int weight = 0;  // In kilograms.

  void serialize(auto& archive, std::uint32_t /*version*/) { archive(name, weight); }
};

}  // namespace first_release

struct Item {
  std::string name;
  int weight = 0;        // In grams since version 1.
  int durability = 100;  // New. An older item gets this value.

  void serialize(auto& archive, std::uint32_t version) {
    archive(name, weight, durability);
    if (version < 1) weight *= 1000;
  }
};
CEREAL_CLASS_VERSION(Item, 1)

tandem::Row save_a_hero() {
  using first_release::Item;
  tandem::Schema schema;
  const auto bag = schema.add<tandem::List<Item>>("bag", {.audience = tandem::Audience::owner});
  tandem::EntityManager entities(schema);
  tandem::Entity& hero = entities.create("hero");

  hero.edit(bag).push_back({"axe", 2});
  Item axe = hero.get(bag)[0];  // A copy.
  axe.name = "sharp axe";
  hero.edit(bag).set(0, axe);
  return hero.properties();
}

int main() {
  tandem::Schema schema;
  const auto bag = schema.add<tandem::List<Item>>("bag", {.audience = tandem::Audience::owner});
  tandem::EntityManager entities(schema);
  const auto hero = entities.restore(tandem::EntityId(1), "hero", save_a_hero());
  if (!hero) return 1;
  for (const Item& item : (*hero)->get(bag)) {
    std::cout << item.name << ": " << item.weight << " g, durability " << item.durability << '\n';
  }
}

// Output:
// sharp axe: 2000 g, durability 100
