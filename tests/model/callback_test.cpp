#include <cmath>
#include <stdexcept>

#include "model/access.hpp"
#include "model/game.hpp"

namespace model_test {
namespace {

using detail::Access;

class Watcher : public Entity {
 public:
  explicit Watcher(Spawn spawn) : Entity(spawn) {
    set("health", 1);
    set("name", "from the constructor");
  }
  std::vector<PropertyValue> seen;

 private:
  void on_property_changed(PropertyId id, const Property& old) override { seen.push_back({id, old}); }
};

struct Observed : Game {
  Observed() {
    entities.on_created([this](Entity& entity) { note("created", entity.get(health)); });
    entities.on_changed(health, [this](Entity&, int old) { note("was", old); });
    entities.on_destroyed([this](Entity& entity, Removal why) {
      note(why == Removal::destroyed ? "destroyed" : "left", entity.get(health));
    });
  }
};

struct Referring : Game {
  void watch(PropertyId reference) {
    entities.on_target_arrived(reference, [this](Entity&, Entity& to) { note("arrived", to.id().value()); });
    entities.on_target_left(reference, [this](Entity&, EntityId to) { note("left", to.value()); });
  }
  Entity& arrive(std::uint64_t id, const std::vector<PropertyValue>& values = {}) {
    return *Access::create_replica(entities, EntityId(id), 0, values);
  }
  void leave(std::uint64_t id) { Access::destroy(*entities.find(EntityId(id)), Removal::left_view); }
};

TEST_CASE_FIXTURE(Observed, "only real changes are told") {
  Entity& orc = entities.create();
  orc.set(health, 5);
  orc.set(health, 5);
  orc.remove(health);
  orc.remove(health);
  orc.set(health, 100);
  entities.destroy(orc.id());
  CHECK(take_notes() == Lines{"created 100", "was 100", "was 5", "was 100", "destroyed 100"});
}

TEST_CASE_FIXTURE(Game, "NaN equals itself, and the two zeros differ") {
  Entity& orc = entities.create();
  int changes = 0;
  entities.on_changed(speed, [&](Entity&) { ++changes; });
  for (int i = 0; i < 100; ++i) orc.set(speed, NAN);
  CHECK(changes == 1);
  for (const double value : {1.0, 0.0, -0.0, -0.0, HUGE_VAL}) orc.set(speed, value);
  CHECK(changes == 5);
}

TEST_CASE_FIXTURE(Game, "a subscription starts and ends at once") {
  Entity& orc = entities.create();
  orc.set(health, 1);
  {
    const ScopedSubscription scoped = entities.on_changed(health, [&](Entity&, int old) { note("was", old); });
    orc.set(health, 2);
  }
  orc.set(health, 3);
  CHECK(take_notes() == Lines{"was 1"});
  Subscription orphan = EntityManager(schema).on_created([](Entity&) {});
  orphan.cancel();
}

TEST_CASE_FIXTURE(Game, "a callback destroys its entity, spawns a thousand and cancels itself") {
  Subscription self;
  int created = 0;
  entities.on_changed(health, [&](Entity&) { notes.emplace_back("before"); });
  self = entities.on_changed(health, [&](Entity& entity) {
    entities.destroy(entity.id());
    for (int i = 0; i < 1000; ++i) entities.create().set(speed, i);
    self.cancel();
    CHECK(created == 0);
    CHECK(fails_with(entity.set(speed, 9), ErrorCode::invalid_state));
  });
  entities.on_changed(health, [&](Entity& entity) { note("after", entity.get(health)); });
  Entity& orc = entities.create();
  orc.set(speed, 1);
  entities.on_created([&](Entity&) { ++created; });
  orc.set(health, 0);
  CHECK(created == 1000);
  entities.begin()->set(health, 1);
  CHECK(take_notes() == Lines{"before", "after 0", "before", "after 1"});
}

TEST_CASE_FIXTURE(Game, "create gives a readable entity even if on_created destroys it") {
  entities.on_created([&](Entity& entity) { entities.destroy(entity.id()); });
  const Watcher& gone = entities.create<Watcher>();
  CHECK(gone.is_destroyed());
  CHECK(gone.get(name) == "from the constructor");
  CHECK(entities.size() == 0);
}

TEST_CASE_FIXTURE(Observed, "the manager survives a callback that throws") {
  Entity& orc = entities.create();
  entities.on_changed(speed, [](Entity&) { throw std::runtime_error("the game's own"); });
  CHECK_THROWS(orc.set(speed, 2));
  orc.set(health, 1);
  CHECK(take_notes() == Lines{"created 100", "was 100"});
}

TEST_CASE_FIXTURE(Observed, "a batch gives one callback for each property") {
  entities.on_owner_changed([&](Entity&, ClientId old) { note("owner was", old.value()); });
  Entity& changed = entities.create();
  Entity& undone = entities.create();
  changed.set(health, 1);
  undone.set(health, 2);
  notes.clear();
  {
    const Batch batch(entities);
    for (const int value : {8, 9, 2}) {
      changed.set(health, value);
      undone.set(health, value);
    }
    for (const unsigned client : {4U, 5U}) changed.set_owner(ClientId(client));
    for (const unsigned client : {4U, 0U}) undone.set_owner(ClientId(client));
    entities.create().set(health, 7);
    CHECK(notes.empty());
  }
  CHECK(take_notes() == Lines{"was 1", "owner was 0", "created 7"});
}

TEST_CASE_FIXTURE(Game, "a subclass hears of its own changes, but not of its constructor's") {
  auto& watcher = entities.create<Watcher>();
  watcher.set(health, 2);
  watcher.edit(items).push_back(1);
  REQUIRE(watcher.seen.size() == 2);
  CHECK(watcher.seen[0].value == Property(1));
  CHECK(watcher.seen[1].id == items);
}

TEST_CASE_FIXTURE(Game, "a group is set whole, and told once") {
  const Group stats{health, speed, name};
  using Stats = std::tuple<int, float, std::string>;
  std::vector<Stats> olds;
  entities.on_changed(stats, [&](Entity&, const Stats& old) { olds.push_back(old); });
  entities.on_changed(health, [&](Entity& entity) { CHECK(entity.get(name) == "orc"); });
  Entity& orc = entities.create();
  orc.set(stats, 5, 2.0, "orc");
  orc.set(stats, {5, 2, "orc"});
  CHECK(!orc.set(stats, 1LL << 40, 3, "elf"));
  orc.set(speed, 4);
  CHECK(orc.get(stats) == Stats{5, 4, "orc"});
  CHECK(olds == std::vector<Stats>{{100, 1, ""}, {5, 2, "orc"}});
}

TEST_CASE_FIXTURE(Observed, "a replica is rebuilt, and only the mirror writes to it") {
  schema.add_type<Watcher>("watcher", {.defaults = {{"speed", 3}}});
  const std::vector<PropertyValue> values = {{health, 9}};
  Entity& replica = *Access::create_replica(entities, EntityId(4), 1, values, ClientId(2));
  CHECK(replica.properties() == Row{{"health", 9}});
  CHECK(replica.owner() == ClientId(2));
  CHECK(Access::create_replica(entities, EntityId(4), 0, {}) == nullptr);
  CHECK(Access::create_replica(entities, EntityId(5), 9, {}) == nullptr);
  CHECK(Access::create_replica(entities, EntityId(5), 0, std::vector<PropertyValue>{{health, "text"}}) == nullptr);
  CHECK(!Access::apply(replica, items, {Edit::Op::erase, 0}));
  CHECK(log.empty());

  CHECK(fails_with(replica.set(health, 1), ErrorCode::read_only));
  CHECK(fails_with(replica.remove(health), ErrorCode::read_only));
  CHECK(fails_with(replica.edit(items).push_back(1), ErrorCode::read_only));
  CHECK(fails_with(replica.set_owner(ClientId(1)), ErrorCode::read_only));
  CHECK(!entities.destroy(replica.id()));
  Access::write(replica, health, 10);
  CHECK(replica.as<Watcher>()->seen.size() == 1);
  Access::destroy(replica, Removal::left_view);
  CHECK(take_notes() == Lines{"created 9", "was 9", "left 10"});
  CHECK(entities.create_local().set(health, 1));
  CHECK(is_local(entities.create().id()));
}

TEST_CASE_FIXTURE(Referring, "references that point at each other resolve once each") {
  watch(target);
  CHECK(arrive(1, {{target, EntityId(2)}}).get(target) == EntityId(2));
  CHECK(notes.empty());
  arrive(2, {{target, EntityId(1)}});
  CHECK(take_notes() == Lines{"arrived 1", "arrived 2"});
  Access::write(*entities.find(EntityId(1)), target, EntityId(3));
  leave(2);
  CHECK(notes.empty());
  arrive(3);
  CHECK(take_notes() == Lines{"arrived 3"});
}

TEST_CASE_FIXTURE(Referring, "a reference in a list resolves whenever its target is present") {
  const auto party = schema.add<List<EntityId>>("party");
  watch(party);
  entities.on_created([&](Entity& entity) { note("created", entity.id().value()); });
  {
    const Batch batch(entities);
    arrive(1, {{party, List<EntityId>{EntityId(2), EntityId(2), EntityId(3)}}});
    arrive(2);
  }
  CHECK(take_notes() == Lines{"created 1", "created 2", "arrived 2"});
  leave(2);
  arrive(2);
  CHECK(take_notes() == Lines{"left 2", "created 2", "arrived 2"});
  Access::assign(*entities.find(EntityId(1)), party, List<EntityId>{EntityId(3), EntityId(4), EntityId(2)});
  CHECK(notes.empty());
  {
    const Batch batch(entities);
    leave(2);
    arrive(2);
  }
  CHECK(take_notes() == Lines{"created 2", "left 2", "arrived 2"});
  leave(1);
  leave(2);
  CHECK(notes.empty());
}

TEST_CASE_FIXTURE(Game, "references from before a subscription count, until it is cancelled") {
  const EntityId first = entities.create().id();
  const EntityId second = entities.create().id();
  const auto threat = schema.add<Map<EntityId, int>>("threat");
  entities.create().set(threat, {{first, 1}, {second, 2}});
  Subscription watching = entities.on_target_left(threat, [&](Entity&, EntityId id) { note("left", id.value()); });
  entities.destroy(first);
  watching.cancel();
  entities.destroy(second);
  CHECK(take_notes() == Lines{"left 1"});
}

}  // namespace
}  // namespace model_test
