// Lists and maps, changed in place and observed element by element.

#include <iostream>

#include <tandem/entity_manager.hpp>

int main() {
  tandem::Schema schema;
  const auto queue = schema.add<tandem::List<std::string>>("queue");
  const auto stock = schema.add<tandem::Map<std::string, int>>("stock");

  tandem::EntityManager entities(schema);
  entities.on_element_added(queue, [](tandem::Entity&, std::size_t index, const std::string& order) {
    std::cout << order << " queued at " << index << '\n';
  });
  entities.on_element_removed(
      queue, [](tandem::Entity&, std::size_t, const std::string& order) { std::cout << order << " done\n"; });
  entities.on_element_changed(stock, [](tandem::Entity&, const std::string& item, int old, int now) {
    std::cout << item << ": " << old << " to " << now << '\n';
  });

  tandem::Entity& forge = entities.create();
  forge.set(stock, {{"iron", 5}, {"coal", 9}});
  forge.edit(queue).push_back("sword");
  forge.edit(queue).push_back("shield");
  forge.edit(queue).erase(0);
  forge.edit(stock).set("iron", 3);
  for (const std::string& order : forge.get(queue)) std::cout << order << " waits\n";
}

// Output:
// sword queued at 0
// shield queued at 1
// sword done
// iron: 5 to 3
// shield waits
