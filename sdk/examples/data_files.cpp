// A world from a TOML file, and one more entity from a database's row.

#include <iostream>

#include <tandem/data/dump.hpp>
#include <tandem/data/load.hpp>

int main() {
  tandem::EntityManager entities{tandem::Schema()};
  if (const auto loaded = tandem::data::load_world(entities, "data_files.toml"); !loaded) {
    std::cerr << loaded.error().message << '\n';
    return 1;
  }
  if (!entities.create("monster", tandem::Row{{"health", "25"}})) return 1;
  entities.update(1);
  std::cout << tandem::data::dump(entities, 1);

  const auto mistake = tandem::data::Source::from_text("[properties]\nhealth = 1.5", "troll.toml");
  std::cout << tandem::data::load_entity(entities, mistake).error().message << '\n';
}

// Output:
// {"tick":1,"entities":{
// "1":{"type":"orc","properties":{"health":52,"position":[1.5,2.0,0.0]}},
// "2":{"type":"monster","properties":{"health":27,"position":[0.0,0.0,0.0]}}
// }}
// troll.toml:2: properties.health: expected int32 but got double
