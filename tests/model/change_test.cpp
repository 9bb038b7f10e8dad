#include <map>
#include <random>
#include <set>

#include "model/access.hpp"
#include "model/game.hpp"

namespace model_test {
namespace {

using detail::Access;
using detail::StoredCollection;

struct Tracked : Game {
  Tracked() { Access::track_changes(entities); }
  const ChangeSet& tick() { return Access::finish_tick(entities); }
};

const StoredCollection& stored(const Entity& entity, PropertyId id) {
  return Access::value<StoredCollection>(entity, *Access::layout(entity).find(id));
}

TEST_CASE_FIXTURE(Game, "nothing is recorded until tracking starts") {
  entities.create().edit(items).push_back(1);
  entities.create_local();
  CHECK(Access::uncommitted(entities).empty());
  Access::track_changes(entities);
  const ChangeSet& changes = Access::finish_tick(entities);
  REQUIRE(changes.size() == 1);
  CHECK(changes.tick() == 1);
  CHECK(changes[0].created());
}

TEST_CASE_FIXTURE(Tracked, "a change keeps the values from before the tick") {
  Entity& orc = entities.create();
  orc.set(health, 1);
  tick();
  orc.set(health, 1);
  CHECK(tick().empty());
  orc.set(health, 2);
  orc.set(health, 3);
  orc.set_owner(ClientId(4));
  const ChangeSet& changes = tick();
  CHECK(Property::from_fixed(Kind::int32, Access::old_values(changes, changes[0])) == Property(1));
  CHECK(changes[0].dirty() == 1);
  CHECK(changes[0].owner_changed());
  CHECK(changes[0].old_owner() == ClientId());
}

TEST_CASE("remains outlive their entity, their slot and their manager") {
  std::shared_ptr<const Entity> remains;
  {
    Tracked game;
    Entity& orc = game.entities.create("orc");
    orc.set(game.name, "final");
    const ChangeSet& in_use = game.tick();
    game.entities.destroy(orc.id());
    CHECK(in_use[0].entity().get(game.name) == "final");
    CHECK(game.entities.create().slot() == 1);
    remains = game.tick()[0].remains();
    CHECK(game.entities.create().slot() == 2);
    game.tick();
    CHECK(game.entities.create().slot() == 0);
  }
  CHECK(remains->type() == "orc");
  CHECK(remains->properties() == Row{{"name", "final"}});
}

TEST_CASE("a copy keeps an entity's values through later writes, and outlives the manager") {
  std::shared_ptr<const Entity> copy;
  {
    Tracked game;
    Entity& orc = game.entities.create("orc");
    orc.set(game.name, "before");
    copy = orc.copy();
    orc.set(game.name, "after");
    CHECK(game.entities.find(copy->id()) == &orc);
  }
  CHECK(copy->type() == "orc");
  CHECK(copy->properties() == Row{{"name", "before"}});
}

/// Random writes to wide and narrow entities, against maps and sets.
struct RandomWrites : Tracked {
  using Values = std::map<std::size_t, int>;

  RandomWrites() {
    for (std::size_t i = 0; i < 90; ++i) keys.push_back(schema.add<int>(numbered("p", i)));
  }

  void step() {
    if (now.size() < 6) {
      Entity& entity = entities.create();
      now[entity.id()];
      for (std::size_t key = random() % 2 * 25; key < 90; key += 1 + entity.id().value() % 3 / 2 * 20) set(entity, key);
    }
    Entity& entity = *entities.find(std::next(now.begin(), static_cast<long>(random() % now.size()))->first);
    const std::size_t key = random() % keys.size();
    const auto choice = random() % 100;
    if (choice == 0) {
      now.erase(entity.id());
      entities.destroy(entity.id());
    } else if (choice < 30) {
      entity.remove(keys[key]);
      now[entity.id()].erase(key);
    } else {
      set(entity, key);
    }
  }

  void set(Entity& entity, std::size_t key) {
    entity.set(keys[key], now[entity.id()][key] = ++last_value);
    written.emplace(entity.id(), key);
  }

  void compare(const Change& change) {
    const Entity& entity = change.entity();
    REQUIRE(change.created() == !before.contains(entity.id()));
    REQUIRE(change.destroyed() == !now.contains(entity.id()));
    if (change.destroyed()) return;
    std::uint64_t dirty = 0;
    std::uint32_t column = 0;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const bool has = now[entity.id()].contains(key);
      const bool had = !change.created() && before[entity.id()].contains(key);
      const bool touched = has ? written.contains({entity.id(), key}) : had;
      REQUIRE(change.touched(keys[key]) == touched);
      REQUIRE(entity.get(PropertyId(keys[key])) == (has ? Property(now[entity.id()][key]) : Property()));
      if (has && touched) dirty |= std::uint64_t{1} << std::min(column, 63U);
      if (has != had && !change.created()) REQUIRE(change.reshaped());
      column += has ? 1 : 0;
    }
    REQUIRE(change.dirty() == dirty);
  }

  std::mt19937 random{3};
  std::vector<Key<int>> keys;
  std::map<EntityId, Values> before, now;
  std::set<std::pair<EntityId, std::size_t>> written;
  int last_value = 0;
};

TEST_CASE_FIXTURE(RandomWrites, "a ChangeSet tells exactly what was touched") {
  for (int round = 0; round < 300; ++round) {
    for (int i = 0; i < 12; ++i) step();
    const ChangeSet& changes = tick();
    for (const Change& change : changes) compare(change);
    for (const auto& [id, values] : now) {
      const auto is_it = [wanted = id](const Change& change) { return change.entity().id() == wanted; };
      if (std::ranges::none_of(changes, is_it)) REQUIRE(values == before[id]);
    }
    before = now;
    written.clear();
  }
}

TEST_CASE_FIXTURE(Game, "a collection read from an entity is a snapshot") {
  Entity& orc = entities.create();
  orc.set(items, {1, 2, 3});
  const List<int> snapshot = orc.get(items);
  auto editor = orc.edit(items);
  editor.erase(0);
  editor.set(0, 5);
  editor.insert(2, 6);
  CHECK(fails_with(editor.set(3, 0), ErrorCode::out_of_range, "items"));
  CHECK(fails_with(editor.push_back(1LL << 40), ErrorCode::out_of_range));
  CHECK(fails_with(orc.set("items", List<double>{0.5}), ErrorCode::wrong_type));
  CHECK(snapshot == List<int>{1, 2, 3});
  CHECK(orc.get(items) == List<int>{5, 3, 6});
  editor.clear();
  CHECK(!editor.pop_back());

  const auto pages = schema.add<List<std::string>>("pages");
  const std::string half(max_value_bytes / 2, 'x');
  orc.set(pages, {half, half});
  CHECK(fails_with(orc.edit(pages).push_back("x"), ErrorCode::limit_exceeded, "max_value_bytes"));
  CHECK(orc.edit(pages).set(0, "x"));
  CHECK(orc.edit(pages).push_back("x"));
}

TEST_CASE_FIXTURE(Tracked, "an edit copies nothing, and the log of edits stays bounded") {
  entities.on_changed(items, [](Entity&) {});
  entities.on_element_added(items, [](Entity&, std::size_t, int) {});
  Entity& orc = entities.create();
  orc.set(items, {1, 2, 3});
  const Property* first = &stored(orc, items).items.elements().front();
  tick();
  for (int i = 0; i < 10'000; ++i) {
    orc.edit(items).push_back(i);
    REQUIRE(&stored(orc, items).items.elements().front() == first);
    orc.edit(items).pop_back();
    tick();
  }
  CHECK(stored(orc, items).log.size() <= 2 * (orc.get(items).size() + 2));
  CHECK(!stored(orc, items).edits_after(1));
  CHECK(stored(orc, items).edits_after(10'000)->size() == 2);

  const auto pages = schema.add<List<std::string>>("pages");
  orc.set(pages, {""});
  tick();
  for (const char letter : {'a', 'b', 'c'}) orc.edit(pages).set(0, std::string(100'000, letter));
  CHECK(stored(orc, pages).log.size() - stored(orc, pages).first_logged == 1);
}

/// Rebuilds two collections from their callbacks alone.
struct Replay : Tracked {
  Replay() {
    entities.on_element_added(items,
                              [this](Entity&, std::ptrdiff_t at, int value) { list.insert(list.begin() + at, value); });
    entities.on_element_changed(items, [this](Entity&, std::size_t at, int old, int value) {
      CHECK(std::exchange(list.at(at), value) == old);
    });
    entities.on_element_removed(items, [this](Entity&, std::ptrdiff_t at, int old) {
      CHECK(list.at(at) == old);
      list.erase(list.begin() + at);
    });
    entities.on_element_added(
        stock, [this](Entity&, const std::string& key, int value) { CHECK(map.emplace(key, value).second); });
    entities.on_element_changed(stock, [this](Entity&, const std::string& key, int old, int value) {
      CHECK(std::exchange(map.at(key), value) == old);
    });
    entities.on_element_removed(stock, [this](Entity&, const std::string& key, int) { CHECK(map.erase(key) == 1); });
  }

  int pick(std::size_t count) { return static_cast<int>(random() % count); }

  void edit(Entity& entity) {
    const std::size_t size = entity.get(items).size();
    const int choice = pick(100);
    if (choice < 30) entity.edit(items).insert(pick(size + 1), pick(4));
    if (choice >= 30 && choice < 50 && size > 0) entity.edit(items).erase(pick(size));
    if (choice >= 50 && choice < 60 && size > 0) entity.edit(items).set(pick(size), pick(4));
    if (choice >= 60 && choice < 80) entity.edit(stock).set(numbered("k", pick(5)), pick(4));
    if (choice >= 80 && choice < 96) entity.edit(stock).erase(numbered("k", pick(5)));
    if (choice == 96) entity.set(items, {pick(4), pick(4), pick(4)});
    if (choice == 97) entity.set(stock, {{"k0", pick(4)}, {"k9", pick(4)}});
    if (choice == 98) entity.remove(pick(2) == 0 ? PropertyId(items) : stock);
  }

  std::mt19937 random{4};
  std::vector<int> list;
  std::map<std::string, int> map;
};

TEST_CASE_FIXTURE(Replay, "callbacks and the log each rebuild a collection") {
  Entity& orc = **entities.create("", {{"items", List<int>{7, 8}}, {"stock", Map<std::string, int>{{"old", 1}}}});
  std::map<Tick, Row> history;
  int rebuilt_from_log = 0;
  for (int round = 0; round < 500; ++round) {
    {
      const Batch batch(entities);
      for (int i = pick(8); i > 0; --i) edit(orc);
    }
    REQUIRE(orc.get(items) == List<int>(list));
    const Map<std::string, int> now = orc.get(stock);
    REQUIRE(std::map<std::string, int>(now.begin(), now.end()) == map);

    const Tick last = tick().tick();
    history[last] = orc.properties();
    const Tick baseline = last - pick(std::min<Tick>(last, 5));
    for (const auto& [property, then] : history[baseline]) {
      if (!orc.has(property)) continue;
      const StoredCollection& current = stored(orc, schema.find(property)->id);
      const auto edits = current.edits_after(baseline);
      if (!edits) continue;
      Collection copy = then.stored<Collection>();
      for (const Edit& logged : *edits) REQUIRE(copy.apply(logged));
      REQUIRE(copy == current.items);
      ++rebuilt_from_log;
    }
  }
  CHECK(rebuilt_from_log > 500);
  CHECK(log.empty());
}

}  // namespace
}  // namespace model_test
