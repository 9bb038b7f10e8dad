// Whatever a server sends, a client's memory stays under one cap, and its work follows the bytes.

#include "support/stage.hpp"

namespace tandem::test::memory {

constexpr std::size_t cap = 4 << 20;

TEST_CASE_FIXTURE(Stage, "a client disconnects once the mirror outgrows max_memory_bytes, in whatever way") {
  Player& player = sync(connect_with({}, {.max_memory_bytes = cap}));
  std::function<void()> grow;
  SUBCASE("entities") {
    grow = [&] { spawn_many(500); };
  }
  SUBCASE("strings") {
    grow = [&] { spawn().set(name, std::string(50'000, 'x')); };
  }
  SUBCASE("edits of a list") {
    grow = [&, &entity = spawn()] {
      for (int i = 0; i < 1000; ++i) entity.edit(items).push_back(0);
    };
  }
  SUBCASE("defaults") {
    grow = [&] {
      schema.add<std::string>(std::to_string(schema.property_count()), {.default_value = std::string(50'000, 'x')});
    };
  }
  SUBCASE("events that wait for their state") {
    grow = [&, &entity = spawn()] {
      entity.set(name, std::string(100'000, static_cast<char>(server->current_tick())));
      server->messages().send(To::viewers_of(entity.id()), Event<std::string>{"note"}, std::string(500'000, 'x'));
    };
    server->pacing().set_budget(player.id(), 100'000'000);
    tap = [](MemoryNetwork::Datagram& datagram) {
      // Only the reliable stream gets through.
      const bool has_only_items = datagram.bytes[0] > 1 && (datagram.bytes[0] & 2) == 0;
      datagram.drop = datagram.direction == Direction::to_client && has_only_items;
    };
  }
  for (int tick = 0; tick < 60 * second && player.endings.empty(); ++tick) {
    if (tick < 20 || !tap) grow();
    step();
  }
  REQUIRE(player.ended_as(ReasonCode::limit_exceeded));
  CHECK(mentions(player.endings[0].text, "max_memory_bytes"));
}

TEST_CASE_FIXTURE(Stage, "what has left the mirror no longer counts") {
  Player& player = join({.max_memory_bytes = cap});
  Entity& kept = spawn();
  for (int round = 0; round < 60; ++round) {
    Entity& passing = spawn();
    passing.set(name, std::string(100'000, 'x'));
    round % 2 == 0 ? kept.set(name, std::string(200'000, 'y')) : kept.remove(name);
    settle();
    world().destroy(passing.id());
  }
  CHECK(player.endings.empty());
}

TEST_CASE("keys that were chosen to collide are spread out") {
  constexpr std::size_t count = 2000;
  Collection plain(Kind::map);
  for (std::uint64_t key = 0; key < count; ++key) plain.set(key, 0);
  const std::size_t buckets = plain.entries().bucket_count();
  Collection map(Kind::map);
  for (std::uint64_t key = 0; map.size() < count; ++key) {
    if (Property::Hash()(key) % buckets == 0) map.set(key, 0);
  }
  Collection copy(Kind::map);
  for (const auto& [key, value] : map.entries()) {
    CHECK(map.entries().bucket_size(map.entries().bucket(key)) <= 16);
    copy.set(key, value);
  }
  CHECK(copy == map);
}

// Were these quadratic, the test would run out of time.
TEST_CASE_FIXTURE(Stage, "IDs that collide in any table that takes them as they are do not slow a mirror") {
  constexpr std::uint64_t prime_buckets = 85'229ULL * 172'933;
  for (std::uint64_t i = 1; i <= 150'000; ++i)
    REQUIRE(static_cast<bool>(world().restore(EntityId(i * prime_buckets << 11))));
  CHECK(join().entities().size() == 150'000);
}

TEST_CASE_FIXTURE(Stage, "more edits in the middle of a list than a poll affords bring the list whole") {
  Entity& entity = spawn();
  for (int i = 0; i < 40'000; ++i) entity.edit(items).push_back(i);
  join();
  for (int i = 0; i < 900; ++i) entity.edit(items).insert(20'000, i);
  expected_desyncs = 1;
  step(second);
  settle();
}

}  // namespace tandem::test::memory
