// Entities that ride on others: in the model, and in what clients are sent.

#include <cmath>
#include <random>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

const Quat quarter_turn{0, 0, std::sqrt(0.5F), std::sqrt(0.5F)};

bool is_near(Vec3 a, Vec3 b) { return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z) < 0.02F; }

struct Road : Stage {
  Key<Quat> rotation = schema.add<Quat>("rotation");
  Key<EntityId> parent = schema.allow_attachment(position, rotation);
  Entity& car = spawn({500, 0, 0}, "car");
  Entity& rider = spawn({502, 0, 0}, "rider");
};

TEST_CASE_FIXTURE(Road, "riders keep their pose in the world as they board and leave, at any depth") {
  car.set(rotation, quarter_turn);
  Entity& hat = spawn({502, 1, 2});
  REQUIRE(hat.attach_to(rider));
  REQUIRE(rider.attach_to(car));
  CHECK(rider.parent() == &car);
  CHECK(is_near(rider.get(position), {0, -2, 0}));
  CHECK(is_near(hat.in_world(position), {502, 1, 2}));
  CHECK(hat.in_world(rotation).w == doctest::Approx(1));

  car.set(Group{position, rotation}, Vec3{600, 0, 0}, Quat{});
  CHECK(is_near(hat.in_world(position), {601, -2, 2}));
  REQUIRE(rider.detach());
  CHECK(is_near(rider.get(position), {600, -2, 0}));
  CHECK(rider.get(rotation).z == doctest::Approx(-quarter_turn.z));
  CHECK(is_near(hat.in_world(position), {601, -2, 2}));
  CHECK(!rider.has("tandem.boarded_at"));
}

TEST_CASE_FIXTURE(Road, "the parent's key attaches too, and a position that comes with it is local") {
  REQUIRE(rider.set(Group{position, parent}, Vec3{0, 1, 0}, car.id()));
  CHECK(rider.in_world(position) == Vec3{500, 1, 0});
  REQUIRE(rider.set(parent, EntityId()));
  CHECK(rider.get(position) == Vec3{500, 1, 0});
}

TEST_CASE("in a plane, a rotation is an angle") {
  Schema schema;
  const auto place = schema.add<Vec2>("place");
  const auto heading = schema.add<float>("heading", {.wrap = 360});
  schema.allow_attachment(place, heading);
  EntityManager entities(schema);
  Entity& tank = entities.create();
  Entity& turret = entities.create();
  REQUIRE(turret.attach_to(tank));
  turret.set(Group{place, heading}, Vec2{2, 0}, 300);
  tank.set(Group{place, heading}, Vec2{10, 0}, 90);
  CHECK(turret.in_world(place).x == doctest::Approx(10));
  CHECK(turret.in_world(place).y == doctest::Approx(2));
  CHECK(turret.in_world(heading) == doctest::Approx(30));
}

TEST_CASE("attachment refuses a schema that cannot carry it") {
  Schema schema;
  const auto place = schema.add<Vec3>("place");
  EntityManager entities(schema, [](LogLevel, std::string_view) {});
  CHECK(!entities.create().attach_to(entities.create()));
  CHECK(!schema.allow_attachment(place, schema.add<float>("yaw", {.wrap = 360})));
  CHECK(!schema.allow_attachment(schema.add<Vec3>("secret", {.audience = Audience::owner})));
  CHECK(!schema.allow_attachment({}));
  CHECK(!schema.status());
  CHECK(schema.attachment() == nullptr);
}

TEST_CASE_FIXTURE(Road, "a cycle is refused, and so is a local parent") {
  Entity& hat = spawn();
  REQUIRE(rider.attach_to(car));
  REQUIRE(hat.attach_to(rider));
  CHECK(!car.attach_to(hat));
  CHECK(!rider.set(parent, hat.id()));
  CHECK(!car.attach_to(car));
  CHECK(!car.attach_to(world().create_local()));
  CHECK(mentions(log, "cycle"));
  CHECK(car.parent() == nullptr);
  CHECK(rider.parent() == &car);
}

TEST_CASE_FIXTURE(Road, "a destroyed parent leaves its riders where they were, even if its ID returns") {
  Player& player = join();
  REQUIRE(rider.attach_to(car));
  settle();
  Entity& smoke = player.entities().create_local();
  REQUIRE(smoke.attach_to(player.copy_of(car)));
  car.set(position, {600, 0, 0});
  const EntityId id = car.id();
  world().destroy(id);
  REQUIRE(world().restore(id));
  CHECK(rider.parent() == nullptr);
  CHECK(rider.get(position) == Vec3{602, 0, 0});
  settle();
  CHECK(smoke.parent() == nullptr);
}

TEST_CASE_FIXTURE(Road, "a destroyed rider ends in the world's coordinates") {
  Vec3 grave;
  world().on_destroyed([&](const Entity& entity, Removal) { grave = entity.get(position); });
  REQUIRE(rider.attach_to(car));
  world().destroy(rider.id());
  CHECK(grave == Vec3{502, 0, 0});
}

TEST_CASE_FIXTURE(Road, "a restored rider waits a tick for its parent, and restored cycles are broken") {
  REQUIRE(rider.attach_to(car));
  Row saved = rider.properties();
  const auto restore_on = [&](std::uint64_t id, std::uint64_t carrier) {
    std::ranges::find(saved, "tandem.parent", &NamedValue::name)->value = EntityId(carrier);
    return *world().restore(EntityId(id), "rider", saved);
  };
  const Entity* early = restore_on(10, 11);
  const Entity* orphan = restore_on(11, 99);
  const Entity* first = restore_on(12, 13);
  const Entity* next = restore_on(13, 12);
  step();
  REQUIRE(world().restore(EntityId(99)));
  CHECK(early->parent() == orphan);
  CHECK(orphan->parent() == nullptr);
  CHECK(orphan->get(position) == Vec3{502, 0, 0});
  CHECK((first->parent() == nullptr) != (next->parent() == nullptr));
}

TEST_CASE_FIXTURE(Road, "a rider sees his car and what is near it in the world") {
  interest().set_scope(Scope::watched);
  Player& player = sync(connect_with(std::nullopt));
  spawn({0, 0, 0});
  const Entity& here = spawn({510, 0, 0});
  const Entity& there = spawn({910, 0, 0});
  REQUIRE(rider.attach_to(car));
  REQUIRE(interest().watch(player.id(), rider.id(), 50));
  step(5);
  CHECK(player.view() == Ids{rider.id(), car.id(), here.id()});
  car.set(position, {900, 0, 0});
  step(5);
  CHECK(player.view() == Ids{rider.id(), car.id(), there.id()});
  CHECK(player.copy_of(rider).in_world(*player.schema().find<Vec3>("position")) == Vec3{902, 0, 0});
}

TEST_CASE_FIXTURE(Road, "a client has a rider's parents for as long as it sees the rider") {
  interest().set_scope(Scope::watched);
  Player& player = join();
  Entity& ferry = spawn({3000, 0, 0});
  REQUIRE(interest().watch(player.id(), Vec3{502, 0, 0}, 1));
  REQUIRE(car.attach_to(ferry));
  REQUIRE(rider.attach_to(car));
  step(5);
  CHECK(player.view() == Ids{rider.id(), car.id(), ferry.id()});
  const EntityId sunk = ferry.id();
  world().destroy(sunk);
  step(5);
  CHECK(player.removed == std::vector{std::pair(sunk, Removal::destroyed)});
  REQUIRE(rider.detach());
  step(5);
  CHECK(player.view() == Ids{rider.id()});
}

TEST_CASE_FIXTURE(Road, "boardings out of sight do not make a client wait for its turn") {
  restart({.view_changes_per_tick = 200});
  REQUIRE(interest().set_position({position}));
  Entity& walker = spawn();
  std::vector<Entity*> distant(200);
  for (Entity*& each : distant) each = &spawn({5000, 0, 0});
  SUBCASE("with no rules") {}
  SUBCASE("with a rule") { REQUIRE(interest().set_visibility(distant[0]->id(), Visibility::hidden)); }
  for (int i = 0; i < 10; ++i) REQUIRE(interest().watch(join().id(), walker.id(), 50));
  step(second);

  for (std::size_t tick = 1; tick <= 10; ++tick) {
    for (std::size_t i = 0; i < 100; ++i) REQUIRE(distant[100 + i]->attach_to(*distant[(i + tick) % 100]));
    walker.set(health, static_cast<int>(tick));
    step();
    for (Player& player : players) CHECK(player.copy_of(walker).get(health) == walker.get(health));
  }
}

TEST_CASE_FIXTURE(Road, "a rider does not give away a parent that is hidden, in another room or turned down") {
  const Player& onlooker = join();
  const Player& passenger = join();
  Entity& hat = spawn();
  REQUIRE(hat.attach_to(rider));
  REQUIRE(rider.attach_to(car));
  rider.set_owner(passenger.id());
  SUBCASE("hidden") { REQUIRE(interest().set_visibility(car.id(), Visibility::hidden)); }
  SUBCASE("in a room") { REQUIRE(interest().place(car.id(), RoomId(1))); }
  SUBCASE("turned down") {
    interest().set_predicate([&](ClientId, const Entity& entity) { return &entity != &car; });
  }
  step(5);
  const Player& newcomer = join();
  CHECK(onlooker.view().empty());
  CHECK(newcomer.created.empty());
  CHECK(passenger.view() == Ids{car.id(), rider.id(), hat.id()});

  recording = true;
  hat.set(name, "last words");
  world().destroy(hat.id());
  REQUIRE(interest().recheck(onlooker.id()));
  step(5);
  CHECK(mentions(passenger.wiretap, "last words"));
  CHECK(!mentions(onlooker.wiretap, "last words"));
  CHECK(!mentions(newcomer.wiretap, "last words"));

  REQUIRE(rider.detach());
  step(5);
  CHECK(onlooker.view() == Ids{rider.id()});
  CHECK(passenger.view() == Ids{rider.id()});
}

TEST_CASE_FIXTURE(Road, "riders come and go with the predicate's answer about their parent") {
  interest().set_scope(Scope::watched);
  bool is_cloaked = false;
  interest().set_predicate([&](ClientId, const Entity& entity) { return &entity != &car || !is_cloaked; });
  const Player& player = join();
  Entity& driver = spawn({501, 0, 0});
  REQUIRE(rider.attach_to(car));
  REQUIRE(driver.attach_to(car));
  const Ids all{car.id(), rider.id(), driver.id()};

  std::function<void()> ask_again = [&] { REQUIRE(interest().recheck(car.id())); };
  const auto watch = [&](Vec3 centre, float radius) { REQUIRE(interest().watch(player.id(), centre, radius)); };
  SUBCASE("after a recheck of the parent") { watch({500, 0, 0}, 50); }
  SUBCASE("that is itself out of range") { watch({502, 0, 0}, 1.5F); }
  SUBCASE("whose riders are shown from afar") {
    for (const Entity* each : {&rider, &driver})
      REQUIRE(interest().set_visibility(each->id(), player.id(), Visibility::shown));
  }
  SUBCASE("after one of the riders has moved") {
    watch({500, 0, 0}, 50);
    ask_again = [&] { driver.set(position, {driver.get(position).x + 10, 0, 0}); };
  }
  step(5);
  CHECK(player.view() == all);
  for (const bool cloaks : {true, false}) {
    is_cloaked = cloaks;
    ask_again();
    step(5);
    CHECK(player.view() == (cloaks ? Ids{} : all));
  }

  is_cloaked = true;
  REQUIRE(rider.detach());
  ask_again();
  step(5);
  CHECK(player.view() == Ids{rider.id()});
  REQUIRE(rider.attach_to(car));
  step(5);
  CHECK(player.view().empty());
}

TEST_CASE_FIXTURE(Road, "a paused server also detaches a restored rider that has no parent, or is in a cycle") {
  Player& player = join();
  REQUIRE(server->set_time_scale(0));
  const auto restore_on = [&](std::uint64_t id, std::uint64_t carrier) {
    return *world().restore(EntityId(id), "rider", {{"tandem.parent", EntityId(carrier)}});
  };
  const Entity* orphan = restore_on(11, 99);
  const Entity* first = restore_on(12, 13);
  const Entity* next = restore_on(13, 12);
  settle();
  CHECK(!player.copy_of(*orphan).has(parent));
  CHECK((first->parent() == nullptr) != (next->parent() == nullptr));
}

TEST_CASE("an owner's writes never land in the wrong coordinates") {
  Stage stage;
  const auto place = stage.schema.add<Vec3>("place", {.owner_writes = true});
  stage.schema.allow_attachment(place);
  stage.network.set_conditions({.latency = 100ms});
  Player& player = stage.join();
  Entity& car = stage.spawn();
  Entity& rider = stage.spawn();
  car.set(place, {500, 0, 0});
  rider.set(place, {502, 0, 0});
  rider.set_owner(player.id());
  stage.settle();
  Entity& own = player.copy_of(rider);
  for (int tick = 0; tick < 60; ++tick) {
    if (tick == 20) REQUIRE(rider.attach_to(car));
    if (tick == 40) REQUIRE(rider.detach());
    CHECK(bool(own.set(place, {own.get(place).x + 0.01F, 0, 0})) == (own.parent() == nullptr));
    stage.step();
    CHECK(std::abs(rider.in_world(place).x - 502) < 1);
    CHECK(std::abs(own.in_world(place).x - 502) < 1);
  }
}

TEST_CASE_FIXTURE(Road, "no loss leaves a rider in a mirror without its parent") {
  std::mt19937 random(5);
  const auto any_place = [&] { return Vec3{static_cast<float>(random() % 300), 0, 0}; };
  std::vector<Entity*> all = spawn_many(200);
  const auto any = [&]() -> Entity*& { return all[random() % all.size()]; };
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i]->set(Group{position, name}, any_place(), std::string(300, 'x'));
    if (i >= 100) REQUIRE(all[i]->attach_to(*all[random() % i]));
  }
  interest().set_scope(Scope::watched);
  int send_rate = second;
  SUBCASE("with a snapshot a tick") {}
  SUBCASE("with one in three") { send_rate = second / 3; }
  server->on_connected([&](ClientId who) {
    REQUIRE(server->pacing().set_send_rate(who, send_rate));
    who.value() % 2 == 0 ? REQUIRE(interest().set_scope(who, Scope::everywhere))
                         : REQUIRE(interest().watch(who, car.id(), 60));
  });
  network.set_conditions(bad_link);
  connect();
  connect();
  int riders = 0;
  int alone = 0;
  for (int tick = 0; tick < 20 * second; ++tick) {
    car.set(position, {static_cast<float>(tick % 300), 0, 0});
    any()->set(position, any_place());
    random() % 3 == 0 ? any()->detach() : any()->attach_to(*all[random() % all.size()]);
    if (tick % 5 == 0) world().destroy(std::exchange(any(), &spawn(any_place()))->id());
    step();
    for (Player& player : players) {
      for (const Entity& entity : player.entities().with(parent)) ++(entity.parent() != nullptr ? riders : alone);
    }
  }
  CHECK(riders > 50'000);
  CHECK(alone == 0);
}

}  // namespace
}  // namespace tandem::test
