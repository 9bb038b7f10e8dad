// What spawns and removals cost, and what builds on them while they are in flight.

#include <map>
#include <random>

#include "replication/server/record_drafts.hpp"
#include "support/stage.hpp"

namespace tandem::test {
namespace {

/// One client, with no checks among its bytes, in a world where a mover has shown that positions change.
struct Shooter : Stage {
  static constexpr std::size_t packet_header = 5;  // The long one.
  static constexpr int delay = 3;                  // In ticks, each way, once the link is slow.

  Shooter() : Stage({.checks_per_second = 0}) {
    recording = true;
    Entity& mover = fire();
    for (int tick = 0; tick < 4; ++tick, step()) fly(mover);
    settle();
  }

  void slow_down() {
    network.set_conditions({.latency = 100ms});
    Entity& ping = spawn();
    for (int tick = 0; tick < second; ++tick, step()) ping.set(name, std::to_string(tick));
    settle();
    keep_moving();
    player.wiretap.clear();
  }
  void keep_moving() {
    Entity& mover = fire();
    for (int tick = 0; tick < 4; ++tick, step()) fly(mover);
    settle();
  }

  Entity& fire(Vec3 from = {1234.5F, -678, 90}) {
    Entity& rocket = spawn(from, "rocket");
    rocket.set(Group{mana, name}, 1'000'000, "<rocket>");
    return rocket;
  }
  void fly(Entity& rocket) const {
    const auto [x, y, z] = rocket.get(position);
    rocket.set(position, {x + 0.25F, y, z});
  }

  std::size_t bytes_of_step() {
    const std::uint64_t before = sent_to(player);
    step();
    return sent_to(player) - before;
  }
  int spawns_heard() const {
    int count = 0;
    for (std::size_t at = 0; (at = player.wiretap.find("<rocket>", at)) != std::string::npos; ++at) ++count;
    return count;
  }

  Player& player = join();
};

}  // namespace

TEST_CASE_FIXTURE(Shooter, "a spawn pays only for the numbers in which it differs from a like one") {
  const std::size_t text = 1 + std::string_view("<rocket>").size();
  keep_moving();
  fire({1234.5F, -678, 90.5F});
  CHECK(bytes_of_step() <= packet_header + text + 7);
  settle();
  for (int i = 0; i < 200; ++i) fire({static_cast<float>(i), -678, 90});
  CHECK(bytes_of_step() <= 200 * (text + 5));
  settle();
}

TEST_CASE_FIXTURE(Shooter, "removals take a few bits each") {
  const std::vector<Entity*> doomed = spawn_many(64);
  settle();
  for (const Entity* entity : doomed) world().destroy(entity->id());
  CHECK(bytes_of_step() <= packet_header + 6 + 64 / 4);
  settle();
}

TEST_CASE_FIXTURE(Shooter, "on a slow link a spawn is sent once, and no change waits for its acknowledgement") {
  slow_down();
  Entity& rocket = fire();
  std::vector<Vec3> path;
  for (int tick = 0; tick < 4 * delay; ++tick) {
    if (tick != 0) fly(rocket);
    path.push_back(rocket.get(position));
    const std::size_t bytes = bytes_of_step();
    if (0 < tick && tick < 2 * delay) CHECK(bytes <= packet_header + 6);
    if (tick >= delay) REQUIRE(player.copy_of(rocket).get(position) == path[tick - delay]);
  }
  settle();
  CHECK(spawns_heard() == 1);
}

TEST_CASE_FIXTURE(Shooter, "any change can build on a spawn in flight, and is skipped if that was lost") {
  slow_down();
  bool is_lost = false;
  SUBCASE("it arrives") {}
  SUBCASE("it is lost") { is_lost = true; }
  Entity& rocket = fire();
  is_lost ? step_losing(Direction::to_client) : step();
  for (int tick = 1; tick < second; ++tick) {
    fly(rocket);
    if (tick > 1) rocket.edit(items).push_back(tick);
    step();
    if (!player.has(rocket)) continue;
    const Entity& copy = player.copy_of(rocket);
    const auto flown = static_cast<std::size_t>((copy.get(position).x - 1234.5F) * 4);
    REQUIRE(copy.get(name) == "<rocket>");
    REQUIRE(copy.get(items).size() == std::max<std::size_t>(flown, 1) - 1);
  }
  settle();
  CHECK(spawns_heard() == (is_lost ? 2 : 1));
}

TEST_CASE_FIXTURE(Shooter, "a removal builds on the last change in flight, and the final values arrive regardless") {
  slow_down();
  bool is_lost = false;
  int lifetime = 0;
  SUBCASE("a young entity") { lifetime = 2; }
  SUBCASE("an old one") { lifetime = second; }
  SUBCASE("a young one whose last change is lost") { std::tie(lifetime, is_lost) = std::pair(2, true); }
  SUBCASE("an old one whose last change is lost") { std::tie(lifetime, is_lost) = std::pair(second, true); }
  Entity& rocket = fire();
  for (int tick = 0; tick < lifetime; ++tick, fly(rocket)) step();
  is_lost ? step_losing(Direction::to_client) : step();

  const Vec3 impact = rocket.get(position);
  std::vector<Vec3> seen;
  player.entities().on_destroyed([&](Entity& copy, Removal) { seen.push_back(copy.get(position)); });
  world().destroy(rocket.id());
  CHECK(bytes_of_step() <= packet_header + 2);
  settle();
  CHECK(seen == std::vector{impact});
}

TEST_CASE_FIXTURE(Shooter, "a removal in flight is not sent again for the loss of something else") {
  slow_down();
  const std::vector<Entity*> rockets = spawn_many(20);
  const auto fly_all = [&] { std::ranges::for_each(rockets, [&](Entity* rocket) { fly(*rocket); }); };
  for (int tick = 0; tick < second; ++tick, fly_all()) step();
  Entity* other = nullptr;
  SUBCASE("an older change of its entity") {}
  SUBCASE("a spawn, whose change is skipped in the removal's packet") { other = &fire(); }
  step_losing(Direction::to_client);
  for (int tick = 0; tick < 2; ++tick, step()) fly_all();

  for (const Entity* rocket : rockets) world().destroy(rocket->id());
  if (other != nullptr) fly(*other);
  step();
  const std::uint64_t updates = stats(player).updates_sent;
  settle();
  CHECK(stats(player).updates_sent - updates < rockets.size());
}

TEST_CASE_FIXTURE(Shooter, "a spawn that comes after its base was replaced is not misread") {
  keep_moving();
  tap = [](MemoryNetwork::Datagram& datagram) { datagram.delay = 700ms; };
  const Entity& late = fire({1234.5F, -678, 91});
  step();
  tap = {};
  for (int tick = 0; tick < second; ++tick) {
    for (int i = 0; i < 4; ++i) fire({static_cast<float>(tick), static_cast<float>(i), 0}).set(mana, tick);
    step();
    if (player.has(late)) REQUIRE(player.copy_of(late).get(position) == late.get(position));
  }
  settle();
}

TEST_CASE_FIXTURE(Stage, "a hail of short lives shows only true states, however its packets are lost and reordered") {
  std::mt19937 random(1);
  std::map<EntityId, int> final_ages;
  const auto place = [](const Entity& entity, int age) {
    const auto id = static_cast<int>(entity.id().value());
    return Vec3{static_cast<float>(id % 97), static_cast<float>(age * (id % 13)), static_cast<float>(age * age)};
  };
  for (const auto jitter : {10ms, 60ms, 300ms, 60ms}) {
    Player& player = join();
    if (players.size() == 4) player.follow_intervals(0ms);
    network.set_conditions(player.link, {80ms, jitter, 0.1, 0.1, random()});
    player.entities().on_destroyed([&](Entity& copy, Removal) { CHECK(copy.get(mana) == final_ages.at(copy.id())); });
  }
  for (int tick = 0; tick < 12 * second; ++tick) {
    for (auto i = random() % 10; i > 0; --i) spawn();
    for (Entity& entity : world()) {
      const int age = entity.get(mana);
      if (age == 0 || random() % 4 != 0) entity.set(Group{mana, position}, age + 1, place(entity, age + 1));
      if (random() % 30 == 0) entity.set(name, std::to_string(tick));
      if (random() % 8 != 0) continue;
      final_ages[entity.id()] = entity.get(mana);
      world().destroy(entity.id());
    }
    step();
    for (const Player& player : players) {
      for (const Entity& copy : player.entities()) REQUIRE(copy.get(position) == place(copy, copy.get(mana)));
    }
  }
  settle();
}

// A search of the bytes would not find a number that is told against another.
TEST_CASE("one client's secrets are the base of nothing that another is sent") {
  const auto wiretaps = [](int factor) {
    Stage stage;
    const auto gold = stage.schema.add<int>("gold", {.audience = Audience::owner});
    const Player& insider = stage.join();
    const Player& outsider = stage.join();
    stage.network.set_conditions(outsider.link, bad_link);
    stage.recording = true;
    std::deque<Entity*> alive;
    for (int tick = 1; tick < 3 * second; ++tick, stage.step()) {
      for (const Player* owner : {&insider, &outsider, &insider}) {
        alive.push_back(&stage.spawn());
        alive.back()->set_owner(owner->id());
      }
      for (Entity* entity : alive) {
        entity->set(stage.health, tick);
        entity->set(gold, tick * (entity->owner() == insider.id() ? factor : 1000));
      }
      for (; alive.size() > 20; alive.pop_front()) stage.world().destroy(alive.front()->id());
    }
    stage.settle();
    return std::pair(insider.wiretap, outsider.wiretap);
  };
  const auto [insider_first, outsider_first] = wiretaps(1000);
  const auto [insider_second, outsider_second] = wiretaps(7);
  CHECK((insider_first != insider_second));
  CHECK((outsider_first == outsider_second));
}

TEST_CASE("a record is drafted once a tick for all clients that have the same state and audiences") {
  replication::RecordDrafts drafts;
  const auto is_new = [&](const replication::RecordDrafts::Key& key) {
    drafts.reserve(1);
    return drafts.find_or_add(key).second;
  };
  for (const bool is_first_client : {true, false}) {
    for (std::uint64_t id = 1; id <= 2000; ++id) REQUIRE(is_new({{EntityId(id)}, 5, 1, false}) == is_first_client);
  }
  CHECK(is_new({{EntityId(1), 3}, 5, 1, false}));
  CHECK(is_new({{EntityId(1)}, 4, 1, false}));
  CHECK(is_new({{EntityId(1)}, 5, 3, false}));
  CHECK(is_new({{EntityId(1)}, 5, 1, true}));
  drafts.begin_tick();
  CHECK(is_new({{EntityId(1)}, 5, 1, false}));
}

}  // namespace tandem::test
