// Subclasses, groups, collections, references and schemas, as a mirror sees them.

#include <map>
#include <random>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

struct Unit : Entity {
  explicit Unit(Spawn spawn, int plan_number = 0) : Entity(spawn), plan(plan_number) {}
  void on_property_changed(PropertyId /*id*/, const Property& old) override { olds.push_back(old); }
  int plan;
  std::vector<Property> olds;
};

/// Rebuilds one entity's collections from a player's callbacks alone.
struct Replay {
  Replay(Player& player, const Game& game) {
    EntityManager& mirror = player.entities();
    mirror.on_element_added(game.items, [this](Entity&, std::uint64_t index, int value) {
      REQUIRE(index <= items.size());
      items.insert(items.begin() + static_cast<std::ptrdiff_t>(index), value);
      ++additions;
    });
    mirror.on_element_changed(game.items, [this](Entity&, std::uint64_t index, int old, int value) {
      CHECK(std::exchange(items.at(index), value) == old);
    });
    mirror.on_element_removed(game.items, [this](Entity&, std::uint64_t index, int old) {
      CHECK(items.at(index) == old);
      items.erase(items.begin() + static_cast<std::ptrdiff_t>(index));
    });
    mirror.on_element_added(
        game.scores, [this](Entity&, const std::string& key, int value) { CHECK(scores.emplace(key, value).second); });
    mirror.on_element_changed(game.scores, [this](Entity&, const std::string& key, int old, int value) {
      CHECK(std::exchange(scores.at(key), value) == old);
    });
    mirror.on_element_removed(game.scores, [this](Entity&, const std::string& key, int old) {
      CHECK(scores.at(key) == old);
      scores.erase(key);
    });
  }

  bool matches(const Entity& entity, const Game& game) const {
    const Map<std::string, int> map = entity.get(game.scores);
    return List<int>(items) == entity.get(game.items) && scores == decltype(scores)(map.begin(), map.end());
  }

  std::vector<int> items;
  std::map<std::string, int> scores;
  int additions = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Stage, "a client that knows a subclass mirrors it, without its plain members") {
  schema.add_type<Unit>("unit");
  Unit& unit = world().create<Unit>(42);
  unit.set(health, 10);
  const Entity& rock = spawn({}, "rock");
  Player& player = join();
  Player& stranger = sync(connect_with(Game().schema));
  unit.set(health, 9);
  settle();
  const Unit* copy = player.entities().find<Unit>(unit.id());
  REQUIRE(copy != nullptr);
  CHECK(copy->plan == 0);
  CHECK(copy->olds == std::vector<Property>{10});
  CHECK(player.entities().find<Unit>(rock.id()) == nullptr);
  CHECK(TypedManager<Unit>(player.entities()).size() == 1);
  CHECK(stranger.copy_of(unit).as<Unit>() == nullptr);
}

TEST_CASE_FIXTURE(Stage, "a mirror does not bring back a type's default that the entity has lost") {
  REQUIRE(schema.add_type("orc", {.defaults = {{"health", 30}, {"mana", 5}}}));
  Entity& orc = world().create("orc");
  orc.remove(mana);
  CHECK_FALSE(join().copy_of(orc).has(mana));
  settle();
}

TEST_CASE_FIXTURE(Stage, "a group is never seen by halves, and gives one callback with its old values") {
  const Group group{health, mana, name};
  const auto values = [](int n) { return std::tuple(n, -n, std::string(n % 7 * 300, 'x')); };
  Entity& entity = world().create();
  entity.set(group, values(0));
  Player& player = join();
  network.set_conditions(bad_link);
  int last = 0;
  player.entities().on_changed(group, [&](Entity& copy, const std::tuple<int, int, std::string>& old) {
    CHECK(old == values(last));
    CHECK(copy.get(health) > last);
    last = copy.get(health);
  });
  for (int n = 1; n <= 200; ++n) {
    entity.set(group, values(n));
    step();
    REQUIRE(player.copy_of(entity).get(group) == values(last));
  }
  settle();
  CHECK(last == 200);
}

TEST_CASE_FIXTURE(Stage, "an element added as a client first sees the entity arrives once") {
  Entity& entity = spawn();
  Player& early = connect();
  const Replay early_replay(early, *this);
  settle();
  Player& late = connect();
  const Replay late_replay(late, *this);
  SUBCASE("by joining") {
    server->on_connected([&](ClientId) { entity.edit(items).push_back(7); });
  }
  SUBCASE("by being shown") {
    server->on_connected([&](ClientId client) { interest().set_visibility(entity.id(), client, Visibility::hidden); });
    REQUIRE_FALSE(sync(late).has(entity));
    interest().set_visibility(entity.id(), late.id(), Visibility::by_rules);
    entity.edit(items).push_back(7);
  }
  settle();
  for (const Replay* replay : {&early_replay, &late_replay}) {
    CHECK(replay->items == std::vector{7});
    CHECK(replay->additions == 1);
  }
}

TEST_CASE_FIXTURE(Stage, "replaying the element callbacks rebuilds a collection, whenever the client joined") {
  SUBCASE("on a clean link") {}
  SUBCASE("on a bad link") { network.set_conditions(bad_link); }
  Entity& entity = spawn();
  for (int i = 0; i < 500; ++i) entity.edit(scores).set("old " + std::to_string(i), i);
  std::deque<Replay> replays;
  std::minstd_rand random(11);
  const auto below = [&](std::size_t bound) { return random() % bound; };
  for (int tick = 0; tick < 300; ++tick, step()) {
    if (tick % 70 == 0) replays.emplace_back(connect(), *this);
    ListEditor list = entity.edit(items);
    MapEditor map = entity.edit(scores);
    list.insert(below(list.size() + 1), tick);
    list.set(below(list.size()), -tick);
    if (below(3) == 0) list.erase(0);
    if (below(100) == 0) list.clear();
    map.erase("old " + std::to_string(tick));
    const std::string key = "new " + std::to_string(below(10));
    if (below(2) == 0) map.erase(key);
    if (below(4) != 0) map.set(key, below(3));
  }
  settle();
  for (const Replay& replay : replays) CHECK(replay.matches(entity, *this));
}

TEST_CASE("changing one of 10,000 elements costs under 32 bytes") {
  Stage stage({.checks_per_second = 0});
  Entity& entity = stage.spawn();
  for (int i = 0; i < 10'000; ++i) {
    entity.edit(stage.items).push_back(i);
    entity.edit(stage.scores).set(std::to_string(i), i);
  }
  Player& player = stage.join();
  stage.settle();
  const auto cost = [&](const Status& edited) {
    REQUIRE(edited);
    const std::uint64_t before = stage.sent_to(player);
    stage.settle();
    return stage.sent_to(player) - before;
  };
  for (const int rest : {0, 10 * second}) {
    stage.step(rest);
    CHECK(cost(entity.edit(stage.items).set(5000, rest)) < 32);
    CHECK(cost(entity.edit(stage.items).insert(5000, 1)) < 32);
    CHECK(cost(entity.edit(stage.items).erase(0)) < 32);
    CHECK(cost(entity.edit(stage.scores).set("5000", rest)) < 32);
    CHECK(cost(entity.edit(stage.scores).erase(std::to_string(rest))) < 32);
  }
}

TEST_CASE_FIXTURE(Stage, "a collection's past is sent neither to a joiner nor to a client that stalled") {
  Entity& entity = spawn();
  entity.set(items, {1, 2, 3});
  Player& stalled = join();
  stalled.stalled = true;
  for (int tick = 0; tick < 200; ++tick, step()) {
    for (int i = 0; i < 500; ++i) {
      entity.edit(items).push_back(i);
      entity.edit(items).erase(0);
    }
  }
  stalled.stalled = false;
  Player& joiner = join();
  settle();
  CHECK(sent_to(joiner) < 1000);
  CHECK(sent_to(stalled) < 20'000);
}

TEST_CASE_FIXTURE(Stage, "references in a cycle are readable at once, and each resolves once") {
  Entity& a = spawn();
  Entity& b = spawn();
  for (const auto& [from, to] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    from->set(target, to->id());
    from->set(name, std::string(800, 'x'));  // So that they cannot share a packet.
  }
  server->on_connected([&](ClientId client) { server->pacing().set_budget(client, 2000); });
  Player& player = connect();
  std::multiset<EntityId> holders;
  player.entities().on_target_arrived(target, [&](Entity& holder, Entity&) { holders.insert(holder.id()); });
  step_until([&] { return !player.created.empty(); });
  REQUIRE(player.created.size() == 1);
  CHECK(player.entities().find(player.created[0])->get(target) == world().find(player.created[0])->get(target));
  CHECK(holders.empty());
  settle();
  CHECK(holders == std::multiset{a.id(), b.id()});
}

TEST_CASE_FIXTURE(Stage, "a reference resolves whenever its target is in view, with no new write") {
  Entity& a = spawn();
  Entity& b = spawn();
  PropertyId reference = target;
  SUBCASE("alone") { a.set(target, b.id()); }
  SUBCASE("in a list") { a.set(reference = schema.add<List<EntityId>>("friends"), List<EntityId>{b.id()}); }
  for (const Entity* entity : {&a, &b}) interest().set_visibility(entity->id(), Visibility::hidden);
  Player& player = join();
  std::string story;
  player.entities().on_target_arrived(reference, [&](Entity&, Entity&) { story += '+'; });
  player.entities().on_target_left(reference, [&](Entity&, EntityId) { story += '-'; });
  interest().set_visibility(a.id(), Visibility::shown);
  for (const Visibility visibility : {Visibility::shown, Visibility::hidden, Visibility::shown}) {
    interest().set_visibility(b.id(), visibility);
    step(2);
  }
  CHECK(story == "+-+");
  world().destroy(b.id());
  settle();
  CHECK(story == "+-+-");
}

TEST_CASE_FIXTURE(Stage, "schemas match by name, whatever their order and whatever either side lacks") {
  Schema own;
  const auto newer = own.add<int>("newer", {.default_value = 4});
  const auto own_mana = own.add<int>("mana");
  const auto own_position = own.add<Vec3>("position", {.precision = 5});
  REQUIRE(own.add_type("dragon"));
  Entity& entity = spawn({}, "orc");
  Player& player = sync(connect_with(own));
  for (int tick = 0; tick < 3 * second; ++tick, step()) {
    entity.set(position, {1.25F, static_cast<float>(tick), 0});
    entity.set(Group{health, mana, name}, -tick, tick, std::to_string(tick));
    entity.edit(items).push_back(tick);
  }
  settle();
  const Entity& copy = player.copy_of(entity);
  CHECK(copy.properties().size() == 2);
  CHECK(copy.get(own_mana) == entity.get(mana));
  CHECK(copy.get(own_position).x == 1.25F);
  CHECK(copy.get(newer) == 4);
}

TEST_CASE_FIXTURE(Stage, "a type conflict refuses the client and names the property") {
  spawn();
  Schema own;
  own.add<std::string>("health");
  Player& player = connect_with(own);
  step(second);
  REQUIRE(player.ended_as(ReasonCode::schema_conflict));
  CHECK(mentions(player.endings[0].text, "'health'"));
  CHECK(player.created.empty());
  REQUIRE(departures.size() == 1);
  CHECK(mentions(departures[0].second.text, "'health'"));
}

TEST_CASE_FIXTURE(Stage, "properties and types can be appended while clients are connected") {
  network.set_conditions(bad_link);
  Entity& entity = spawn();
  Player& sharing = join();
  Player& adopting = sync(connect_with(std::nullopt));
  Player& older = sync(connect_with(Game().schema));
  for (int i = 0; i < 20; ++i, step(2)) {
    const auto added = schema.add<float>("added " + std::to_string(i), {.precision = 0.5});
    entity.set(added, i);
    entity.set(health, i);
    spawn({}, "type " + std::to_string(i)).set(added, 1);
  }
  settle();
  CHECK(sharing.copy_of(entity).get("added 19") == Property(19.0F));
  CHECK(adopting.copy_of(entity).properties() == entity.properties());
  CHECK(adopting.schema().find("added 19")->options.precision == 0.5);
  CHECK(older.copy_of(entity).properties().size() == 2);
}

}  // namespace tandem::test
