// Times the object model against std::map.

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <map>
#include <numeric>
#include <random>

#include <tandem/entity_manager.hpp>

#include "model/access.hpp"

namespace {

using namespace tandem;
using detail::Access;

constexpr std::size_t entity_count = 1'000'000;
constexpr int runs = 5;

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

struct Figure {
  std::string name;
  double target;
  double nanoseconds;
};

template <class World>
std::vector<Figure> measure() {
  World world;
  std::vector<Figure> figures;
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
  const auto add = [&](std::string name, double target, auto operation) {
    std::ranges::transform(ids, objects.begin(), [&](std::uint64_t id) { return &world.find(id); });
    const auto next_tick = [&] {
      world.tick();
      ++value;
    };
    next_tick();
    figures.push_back({std::move(name), target, time_each(entity_count, operation, next_tick)});
  };
  for (const std::string order : {", in order", ", at random"}) {
    add("find" + order, 5, find);
    add("get" + order, 3, get);
    add("set" + order, 3, set);
    std::shuffle(ids.begin(), ids.end(), std::mt19937(1));
  }
  std::ranges::sort(ids);
  world.track();
  add("set, in order, recorded", 3, set);
  return figures;
}

void compare_with_maps() {
  const std::vector<Figure> ours = measure<TandemWorld>();
  const std::vector<Figure> by_name = measure<MapWorld<std::string>>();
  const std::vector<Figure> by_number = measure<MapWorld<std::size_t>>();
  std::printf("%-28s %9s %7s %22s %22s\n", "1,000,000 entities, ns", "Tandem", "target", "std::map by name",
              "std::map by number");
  for (std::size_t i = 0; i < ours.size(); ++i) {
    std::printf("  %-26s %9.1f %6.0fx", ours[i].name.c_str(), ours[i].nanoseconds, ours[i].target);
    for (const double theirs : {by_name[i].nanoseconds, by_number[i].nanoseconds}) {
      const double ratio = theirs / ours[i].nanoseconds;
      std::printf(" %8.1f %5.1fx %6s", theirs, ratio, ratio >= ours[i].target ? "" : "MISSED");
    }
    std::puts("");
  }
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
  std::printf("  %-26d %9.1f %9.1f\n", size, time_editor(entity.edit(list)), time_editor(entity.edit(map)));
}

}  // namespace

int main() {
  compare_with_maps();
  std::printf("\n%-28s %9s %9s\n", "One edit and tick, ns", "list", "map");
  for (const int size : {100, 10'000, 1'000'000}) time_edits(size);
}
