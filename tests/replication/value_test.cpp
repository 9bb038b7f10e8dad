// Values reach the mirror, whatever they are and whatever the link does to them.

#include <cmath>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

template <class T>
using Limits = std::numeric_limits<T>;
constexpr float not_a_number = Limits<float>::quiet_NaN();
constexpr float infinity = Limits<float>::infinity();
enum class Mood : std::uint8_t { calm, angry = 255 };

template <class T>
std::vector<Property> extremes() {
  return {Limits<T>::max(), Limits<T>::lowest(), T(1), Limits<T>::max(), T(Limits<T>::max() / 2 + 1), Limits<T>::min()};
}

/// An entity whose health a client has acknowledged, and every health that the client sees afterwards.
struct Acknowledged : Stage {
  Acknowledged() {
    settle();
    player.entities().on_changed(health, [this](Entity& copy) { seen.push_back(copy.get(health)); });
  }
  void send(int value) {
    entity.set(health, value);
    step();
  }

  Entity& entity = spawn();
  Player& player = join();
  std::vector<int> seen;
};

}  // namespace

TEST_CASE_FIXTURE(Stage, "every kind of value arrives exactly, as a spawn and as a change from any other") {
  std::vector<Property> floats = extremes<float>();
  floats.insert(floats.end(), {not_a_number, infinity, -infinity, -0.0F, 0.0F, Limits<float>::denorm_min(), 0.126F});
  std::vector<Property> doubles = extremes<double>();
  doubles.insert(doubles.end(), {double{not_a_number}, double{infinity}, -double{infinity}, -0.0, 0.0, -1e15, 0.1});
  const std::vector<Property> vectors{Vec3{1.234F, -2, 3}, Vec3{not_a_number, infinity, -infinity},
                                      Vec3{1e30F, -0.0F, 0}};
  const std::vector<std::pair<PropertyId, std::vector<Property>>> kinds{
      {schema.add<bool>("bool"), {true, false}},
      {schema.add<Mood>("enum"), {Mood::angry, Mood::calm}},
      {schema.add<std::int32_t>("int32"), extremes<std::int32_t>()},
      {schema.add<std::uint32_t>("uint32"), extremes<std::uint32_t>()},
      {schema.add<std::int64_t>("int64"), extremes<std::int64_t>()},
      {schema.add<std::uint64_t>("uint64"), extremes<std::uint64_t>()},
      {schema.add<float>("float"), floats},
      {schema.add<float>("rounded float", {.precision = 0.01}), floats},
      {schema.add<float>("angle", {.precision = 0.5, .wrap = 360}), {359.5F, 0.5F, 720.0F, -10.0F, not_a_number}},
      {schema.add<double>("double"), doubles},
      {schema.add<double>("rounded double", {.precision = 0.001}), doubles},
      {schema.add<Vec2>("vec2"), {Vec2{1, -2}, Vec2{not_a_number, infinity}, Vec2{}}},
      {schema.add<Vec3>("vec3"), vectors},
      {position, vectors},
      {schema.add<Quat>("quat", {.precision = 0.001}), {Quat{}, Quat{0.5F, -0.5F, 0.5F, -0.5F}, Quat{0, 0, 0, 0}}},
      {schema.add<int>("defaulted", {.default_value = 5}), {0, 5, 6}},
      {target, {EntityId(1), EntityId(Limits<std::int64_t>::max()), EntityId()}},
      {name, {"orc", "", std::string("a\0b\xff", 4), "größe"}},
      {schema.add<Bytes>("bytes"), {Bytes{0, 255, 0}, Bytes{}}},
      {schema.add<List<float>>("path", {.precision = 0.1}), {List<float>{1.26F, not_a_number}, List<float>{}}},
      {scores, {Map<std::string, int>{{"", -1}, {"b", 2}}, Map<std::string, int>{}}}};
  SUBCASE("on a clean link") {}
  SUBCASE("on a bad link") { network.set_conditions(bad_link); }
  join();
  Entity& changing = world().create();
  for (std::size_t stride = 1; stride <= 3; ++stride) {
    for (std::size_t round = 0; round < floats.size(); ++round) {
      Entity& fresh = world().create();
      for (const auto& [id, values] : kinds) {
        for (Entity* entity : {&changing, &fresh}) REQUIRE(entity->set(id, values[round * stride % values.size()]));
      }
      settle();
    }
  }
}

TEST_CASE_FIXTURE(Stage, "setting NaN again and again is one change") {
  for (const double precision : {0.0, 0.01}) {
    const auto speed = schema.add<float>("speed " + std::to_string(precision), {.precision = precision});
    Entity& entity = spawn();
    entity.set(speed, 2);
    Player& player = join();
    int changes = 0;
    const ScopedSubscription counting = player.entities().on_changed(speed, [&](Entity&) { ++changes; });
    for (int tick = 0; tick < 100; ++tick, step()) entity.set(speed, not_a_number);
    CHECK(std::isnan(player.copy_of(entity).get(speed)));
    CHECK(changes == 1);
    entity.set(speed, 1.0);
    settle();
    CHECK(changes == 2);
  }
}

TEST_CASE_FIXTURE(Stage, "steps below the precision send nothing until they add up") {
  Entity& entity = spawn();
  Player& player = join();
  settle();
  const std::uint64_t updates = stats(player).updates_sent;
  const auto creep = [&](int ticks) {
    for (int tick = 0; tick < ticks; ++tick, step()) entity.set(position, {entity.get(position).x + 0.0001F, 0, 0});
  };
  creep(45);
  CHECK(stats(player).updates_sent == updates);
  CHECK(player.copy_of(entity).get(position).x == 0);
  creep(55);
  CHECK(stats(player).updates_sent == updates + 1);
  CHECK(player.copy_of(entity).get(position).x == 0.01F);
  settle();
}

TEST_CASE_FIXTURE(Stage, "properties come and go on a live entity") {
  network.set_conditions(bad_link);
  Entity& entity = world().create();
  Player& player = join();
  for (int round = 0; round < 64; ++round) {
    (round & 1) != 0 ? entity.set(health, round / 4) : entity.remove(health);
    (round & 2) != 0 ? entity.set(name, "orc") : entity.remove(name);
    (round & 4) != 0 ? entity.edit(items).push_back(round) : entity.remove(items);
    round % 5 == 0 ? settle() : step();
  }
  settle();
  CHECK(player.created.size() == 1);
}

TEST_CASE_FIXTURE(Stage, "an entity with 300 properties changes as one") {
  std::vector<Key<int>> keys(300);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = schema.add<int>("stat " + std::to_string(i));
  Entity& entity = world().create();
  const auto set_all = [&](int value) {
    for (const Key<int> key : keys) entity.set(key, value);
  };
  set_all(1);
  network.set_conditions(bad_link);
  Player& player = join();
  const Entity& copy = player.copy_of(entity);
  for (int tick = 0; tick < 3 * second; ++tick) {
    set_all(tick * tick * 100'003);
    step();
    REQUIRE(std::ranges::all_of(keys, [&](Key<int> key) { return copy.get(key) == copy.get(keys[0]); }));
  }
  CHECK(copy.get(keys[0]) != 1);
  settle();

  network.set_conditions({});
  step(64);  // Until it counts as at rest.
  const std::uint64_t before = sent_to(player);
  entity.set(keys.back(), 7);
  settle();
  CHECK(sent_to(player) - before < 200);
}

TEST_CASE_FIXTURE(Stage, "setting a whole list or map sends only what differs") {
  Entity& entity = world().create();
  std::vector<int> list;
  Map<std::string, int> map;
  Map<std::string, int> next_map{{"new", 1}};
  for (int i = 0; i < 5000; ++i) {
    list.push_back(i * 1000);
    map.set(std::to_string(i), i);
    if (i != 42) next_map.set(std::to_string(i), i);
  }
  entity.set(items, List<int>(list));
  entity.set(scores, map);
  Player& player = join();
  settle();
  const std::uint64_t before = sent_to(player);
  list[2500] = 7;
  entity.set(items, List<int>(list));
  list.erase(list.begin() + 100);
  entity.set(items, List<int>(list));
  entity.set(scores, next_map);
  settle();
  CHECK(sent_to(player) - before < 100);
}

TEST_CASE("state traffic stops, and only a heartbeat remains") {
  std::uint32_t checks = ServerOptions().checks_per_second;
  std::uint64_t most_per_second = 80;
  SUBCASE("with desync checks") {}
  SUBCASE("without") { checks = 0, most_per_second = 10; }
  Stage stage({.checks_per_second = checks});
  const std::vector<Entity*> entities = stage.spawn_many(200);
  Player& player = stage.join();
  for (Entity* entity : entities) entity->set(stage.health, 5);
  stage.step_losing(Direction::to_client);
  stage.settle();
  stage.step(5 * second);

  const ClientStats before = stage.stats(player);
  stage.step(20 * second);
  const ClientStats after = stage.stats(player);
  CHECK(after.updates_sent == before.updates_sent);
  CHECK(after.packets_sent - before.packets_sent <= 2 * 20 + 1);  // And an answer to the client's probe.
  CHECK(after.bytes_sent - before.bytes_sent <= 20 * most_per_second);
  CHECK(stage.server->current_tick() - player.server_tick() <= second);
  stage.settle();
}

TEST_CASE_FIXTURE(Acknowledged, "a value that returns to the acknowledged one is still sent") {
  entity.set(health, 1);
  step_losing(Direction::to_server);
  entity.set(health, 100);
  SUBCASE("at once") {}
  SUBCASE("after a loss") { step_losing(Direction::to_client); }
  settle();
  CHECK(seen == std::vector{1, 100});
}

TEST_CASE_FIXTURE(Acknowledged, "the last change is sent again when it is lost") {
  entity.set(health, 5);
  step_losing(Direction::to_client);
  CHECK(seen.empty());
  CHECK_FALSE(server->settled());
  settle();
  CHECK(seen == std::vector{5});
}

TEST_CASE_FIXTURE(Acknowledged, "changes neither add up nor go back when packets are reordered or repeated") {
  std::vector<Bytes> held;
  tap = [&](MemoryNetwork::Datagram& datagram) {
    datagram.drop = true;
    if (datagram.direction == Direction::to_client) held.push_back(datagram.bytes);
  };
  send(13);
  send(15);
  REQUIRE(held.size() == 2);
  std::vector order{0, 1};
  std::vector expected{13, 15};
  SUBCASE("in order") {}
  SUBCASE("reversed") { order = {1, 0}, expected = {15}; }
  SUBCASE("repeated") { order = {0, 0, 1, 1, 0}; }
  for (const int index : order) {
    network.inject(player.link, Direction::to_client, held[index]);
    player.poll();
  }
  CHECK(seen == expected);
  tap = {};
  settle();
  CHECK(seen == expected);
}

TEST_CASE_FIXTURE(Acknowledged, "changes decode when only the older of two states is acknowledged") {
  send(7);
  player.stalled = true;
  send(8);
  send(10);
  player.stalled = false;
  step_losing(Direction::to_server);
  for (const int value : {11, 20, -3}) {
    entity.set(health, value);
    step_losing(Direction::to_server);
  }
  CHECK(seen == std::vector{7, 10, 11, 20, -3});
  settle();
}

TEST_CASE_FIXTURE(Acknowledged, "acknowledging a later change does not cover an earlier one that was lost") {
  Entity& other = spawn();
  settle();
  entity.set(health, 1);
  step_losing(Direction::to_client);
  SUBCASE("of the same entity") { entity.set(position, {1, 2, 3}); }
  SUBCASE("of another") { other.set(position, {1, 2, 3}); }
  settle();
  CHECK(seen == std::vector{1});
}

TEST_CASE_FIXTURE(Acknowledged, "changes keep arriving while no acknowledgement does") {
  for (int value = 0; value < 5 * second; ++value) {
    entity.set(health, value * value);
    step_losing(Direction::to_server);
  }
  CHECK(seen.size() > second);
  CHECK(std::ranges::is_sorted(seen));
  settle();
}

TEST_CASE_FIXTURE(Acknowledged, "tick and packet numbers outgrow 16 bits") {
  for (int value = 0; value < 70'000; ++value) send(value);
  CHECK(seen.size() == 70'000);
  CHECK(player.server_tick() == server->current_tick());
  settle();
}

}  // namespace tandem::test
