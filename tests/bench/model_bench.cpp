// Times the object model against std::map.

#include <algorithm>
#include <array>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <ctime>
#include <map>
#include <numeric>
#include <random>

#include <tandem/cereal.hpp>
#include <tandem/entity_manager.hpp>

#include "cells.hpp"
#include "model/access.hpp"

namespace {

using namespace tandem;
using detail::Access;

constexpr std::size_t entity_count = 1'000'000;
constexpr int runs = 3;

volatile std::uint64_t sink = 0;

/// The median CPU time of `operation(i)` in nanoseconds. `between` runs after each pass, off the clock.
template <class Operation>
double time_each(
    std::size_t count, Operation operation, const std::function<void()>& between = [] {}) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    std::uint64_t sum = 0;
    const std::clock_t start = std::clock();
    for (std::size_t i = 0; i < count; ++i) sum += operation(i);
    times.push_back(1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    sink = sum;
    between();
  }
  std::ranges::sort(times);
  return times[runs / 2] / static_cast<double>(count);
}

constexpr std::array names = {"x", "y", "z", "yaw", "state", "health", "mana", "gold"};
constexpr std::size_t timed_property = 5;

class TandemWorld {
 public:
  TandemWorld() {
    for (const char* name : names) schema_.add<int>(name);
    key_ = *schema_.find<int>(names[timed_property]);
    for (std::size_t i = 0; i < entity_count; ++i) {
      Entity& entity = entities_.create();
      for (const char* name : names) entity.set(name, 1);
    }
  }

  Entity& find(std::uint64_t id) { return *entities_.find(EntityId(id)); }
  static std::uint64_t id_of(const Entity& entity) { return entity.id().value(); }
  int get(const Entity& entity) const { return entity.get(key_); }
  void set(Entity& entity, int value) const { entity.set(key_, value); }
  void track() { Access::track_changes(entities_); }
  void tick() { Access::finish_tick(entities_); }

 private:
  Schema schema_;
  Key<int> key_;
  EntityManager entities_{schema_};
};

/// The plain way: a map of objects, each with a map of values under names or numbers. It records no changes.
template <class Name>
class MapWorld {
 public:
  struct Object {
    std::uint64_t id;
    std::map<Name, int> values;
  };

  MapWorld() {
    for (std::uint64_t id = 1; id <= entity_count; ++id) {
      Object& object = objects_[id] = {id, {}};
      for (std::size_t i = 0; i < names.size(); ++i) object.values[name(i)] = 1;
    }
  }

  Object& find(std::uint64_t id) { return objects_.find(id)->second; }
  static std::uint64_t id_of(const Object& object) { return object.id; }
  int get(const Object& object) const { return object.values.at(key_); }
  void set(Object& object, int value) const { object.values[key_] = value; }
  void track() {}
  void tick() {}

 private:
  static Name name(std::size_t index) {
    if constexpr (std::integral<Name>) {
      return index;
    } else {
      return names[index];
    }
  }

  Name key_ = name(timed_property);
  std::map<std::uint64_t, Object> objects_;
};

template <class World>
void measure(const char* column) {
  World world;
  std::vector<std::uint64_t> ids(entity_count);
  std::iota(ids.begin(), ids.end(), 1);
  std::vector<decltype(&world.find(1))> objects(entity_count);
  int value = 1;
  const auto find = [&](std::size_t i) { return World::id_of(world.find(ids[i])); };
  const auto get = [&](std::size_t i) { return world.get(*objects[i]); };
  const auto set = [&](std::size_t i) {
    world.set(*objects[i], value);
    return 0;
  };
  const auto add = [&](const std::string& name, auto operation) {
    std::ranges::transform(ids, objects.begin(), [&](std::uint64_t id) { return &world.find(id); });
    const auto next_tick = [&] {
      world.tick();
      ++value;
    };
    next_tick();
    bench::print_cell("ns, among 1,000,000 entities", name, column, {time_each(entity_count, operation, next_tick)});
  };
  for (const std::string order : {", in order", ", at random"}) {
    add("`find`" + order, find);
    add("`get`" + order, get);
    add("`set`" + order, set);
    std::shuffle(ids.begin(), ids.end(), std::mt19937(1));
  }
  std::ranges::sort(ids);
  world.track();
  add("`set`, in order, the first in a server's tick", set);
}

/// Each edit is to a random element, in a tick of its own.
void time_edits(int size) {
  Schema schema;
  const auto list = schema.add<List<int>>("list");
  const auto map = schema.add<Map<int, int>>("map");
  EntityManager entities(schema);
  Access::track_changes(entities);
  Entity& entity = entities.create();
  for (int i = 0; i < size; ++i) {
    entity.edit(list).push_back(0);
    entity.edit(map).set(i, 0);
  }
  std::minstd_rand random(1);
  int value = 0;
  const auto time_editor = [&](auto editor) {
    return time_each(50'000, [&](std::size_t) {
      editor.set(static_cast<int>(random() % size), ++value);
      return Access::finish_tick(entities).size();
    });
  };
  const char* const table = "ns for one edit and its tick, by elements";
  bench::print_cell(table, "A list", size, {time_editor(entity.edit(list))});
  bench::print_cell(table, "A map", size, {time_editor(entity.edit(map))});
}

struct Item {
  std::string name = "a coil of rope";
  int count = 1;

  void serialize(auto& archive, std::uint32_t /*version*/) { archive(name, count); }
};

struct Bag {
  std::vector<Item> items;

  void serialize(auto& archive, std::uint32_t /*version*/) { archive(items); }
};

/// The same items in one struct, which is held whole, and in a list of structs.
void time_structs(std::size_t size) {
  Schema schema;
  const auto whole = schema.add<Bag>("whole");
  const auto list = schema.add<List<Item>>("list");
  EntityManager entities(schema);
  Entity& entity = entities.create();
  Bag bag{std::vector<Item>(size)};
  for (const Item& item : bag.items) entity.edit(list).push_back(item);
  const auto print = [&](const char* row, auto operation) {
    bench::print_cell("ns, by items", row, size, {time_each(20'000 / size, operation)});
  };
  int count = 1;
  print("`set` a struct that holds them all", [&](std::size_t i) {
    bag.items[i % size].count = ++count;
    return entity.set(whole, bag), 0;
  });
  print("`get` it", [&](std::size_t) { return entity.get(whole).items.size(); });
  print("Set one in a list of structs",
        [&](std::size_t i) { return entity.edit(list).set(i % size, Item{.count = ++count}), 0; });
}

}  // namespace

int main() {
  measure<TandemWorld>("Tandem");
  measure<MapWorld<std::string>>("`std::map` by name");
  measure<MapWorld<std::size_t>>("`std::map` by number");
  for (const int size : {100, 10'000, 1'000'000}) time_edits(size);
  for (const std::size_t size : {10, 100, 1000}) time_structs(size);
}
