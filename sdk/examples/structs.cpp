// A struct and raw bytes as values, and an entity saved and restored with cereal.

#include <iostream>
#include <sstream>

#include <cereal/archives/binary.hpp>

#include <tandem/cereal.hpp>

struct Quest {
  std::string title;
  int reward = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(title, reward);
  }
};

int main() {
  tandem::Schema schema;
  const auto quest = schema.add<Quest>("quest");
  const auto portrait = schema.add<tandem::Bytes>("portrait");

  tandem::EntityManager today(schema);
  tandem::Entity& hero = today.create("hero");
  hero.set(quest, {"Find the ring", 50});
  hero.set(portrait, {0x89, 'P', 'N', 'G'});
  std::stringstream file;
  cereal::BinaryOutputArchive{file}(hero);

  tandem::EntityManager tomorrow(schema);
  cereal::BinaryInputArchive archive(file);
  if (!tandem::restore(archive, tomorrow)) return 1;
  const tandem::Entity& same = *tomorrow.find(hero.id());
  std::cout << same.type() << ": " << same.get(quest).title << ", " << same.get(portrait).size() << " bytes\n";
}

// Output:
// hero: Find the ring, 4 bytes
