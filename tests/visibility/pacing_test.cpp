// What a client gets when its budget or its link cannot carry everything, and the statistics that tell of it.

#ifdef __linux__
#include <malloc.h>
#endif

#include <random>

#include "replication/server/itemizer.hpp"
#include "support/stage.hpp"

namespace tandem::test {
namespace {

using Time = std::chrono::microseconds;
constexpr std::uint64_t header_bytes = 58;

#ifdef NDEBUG
constexpr bool optimised = true;
#else
constexpr bool optimised = false;
#endif

/// Entities that jostle on one spot, each stamped with the tick of its last move.
struct Movers : Stage {
  using Stage::Stage;

  void add(int count, std::string_view type = {}, Vec3 at = {}) {
    for (int i = 0; i < count; ++i) {
      movers.push_back(&spawn(at, type));
      movers.back()->set(moved_at, server->current_tick() + 1);
    }
  }

  void run(int ticks = 1) {
    const auto nudge = [&] { return stride * (static_cast<float>(random() % 20'001) / 10'000 - 1); };
    for (int tick = 0; tick < ticks; ++tick, step()) {
      for (Entity* mover : movers) {
        const Vec3 at = mover->get(position);
        mover->set(position, {at.x + nudge(), at.y + nudge(), 0});
        mover->set(moved_at, server->current_tick() + 1);
      }
    }
  }

  Player& join_running() {
    Player& player = connect();
    for (int tick = 0; !player.synced(); ++tick, run()) REQUIRE(tick < 30 * second);
    return player;
  }

  int age(const Entity& copy) const { return static_cast<int>(server->current_tick()) - copy.get(moved_at); }
  int oldest(const Player& player) const {
    int most = 0;
    for (const Entity& copy : player.entities()) most = std::max(most, age(copy));
    return most;
  }
  /// The greatest age that any of the player's entities reaches meanwhile.
  int oldest_during(int ticks, const Player& player) {
    int most = 0;
    for (int tick = 0; tick < ticks; ++tick) {
      run();
      most = std::max(most, oldest(player));
    }
    return most;
  }
  /// How often each mover is updated meanwhile.
  std::vector<int> updates_during(int ticks, Player& player) {
    std::vector<int> updates(movers.size());
    const ScopedSubscription counting = player.entities().on_changed(
        moved_at, [&](Entity& copy) { ++updates.at(copy.id().value() - movers[0]->id().value()); });
    run(ticks);
    return updates;
  }
  std::uint64_t on_the_wire(const Player& player) const {
    const MemoryNetwork::Traffic traffic = network.traffic(player.link, Direction::to_client);
    return traffic.bytes + traffic.datagrams * header_bytes;
  }

  Key<int> moved_at = schema.add<int>("moved_at");
  std::vector<Entity*> movers;
  float stride = 0.2F;
  std::minstd_rand random{1};
};

int milliseconds(int ticks) { return ticks * 1000 / second; }

}  // namespace

TEST_CASE_FIXTURE(Movers, "a budget is held and used, for that client alone, and nothing starves") {
  add(1000);
  Player& poor = join_running();
  const Player& rich = join_running();
  movers[500]->set_owner(poor.id());
  for (const std::uint32_t budget : {30'000U, 8000U, 3000U}) {
    CAPTURE(budget);
    REQUIRE(server->pacing().set_budget(poor.id(), budget));
    run(second);
    const std::uint64_t before = on_the_wire(poor);
    const std::vector<int> updates = updates_during(15 * second, poor);
    const std::uint64_t rate = (on_the_wire(poor) - before) / 15;
    CHECK(rate <= budget * 101 / 100);
    CHECK(rate >= budget * 70 / 100);
    CHECK(std::ranges::min(updates) > 0);
    CHECK(updates[500] == std::ranges::max(updates));
    CHECK(oldest(rich) == 0);
  }
  CHECK(stats(poor).updates_deferred > 100'000);
  settle();
}

TEST_CASE_FIXTURE(Movers, "updates are shared by importance and by distance") {
  add(200);
  add(200, "boss");
  add(200, {}, {950, 0, 0});
  Player& player = join_running();
  REQUIRE(interest().watch(player.id(), Vec3{}, 1000));
  server->pacing().set_budget(player.id(), 6000);
  REQUIRE(server->pacing().set_importance("boss", 4));
  REQUIRE(server->pacing().set_importance(movers[200]->id(), 0.25F));
  run(2 * second);
  const std::vector<int> updates = updates_during(20 * second, player);
  const double plain = updates[0];
  CHECK(updates[201] / plain == doctest::Approx(4).epsilon(0.25));
  CHECK(updates[200] / plain == doctest::Approx(1).epsilon(0.15));
  CHECK(updates[400] / plain == doctest::Approx(0.5).epsilon(0.15));
  settle();
}

TEST_CASE_FIXTURE(Movers, "a large backlog of equal changes is sent in turns") {
  add(900);
  Player& player = join_running();
  server->pacing().set_budget(player.id(), 12'000);
  run(second);
  const auto [least, most] = std::ranges::minmax(updates_during(3 * second, player));
  CHECK(least >= 3);
  CHECK(most - least <= 2);
  CHECK(most < second);
  settle();
}

TEST_CASE_FIXTURE(Movers, "a mass removal and other changes do not hold each other up") {
  add(300);
  add(1, "boss");
  std::vector<Entity*> doomed(3000);
  for (Entity*& entity : doomed) entity = &spawn();
  Player& player = join_running();
  bool boss_matters = false;
  SUBCASE("when all changes are equal") {}
  SUBCASE("when one is important") { boss_matters = bool(server->pacing().set_importance("boss", 1000)); }
  server->pacing().set_budget(player.id(), 12'000);
  run(second);

  // Their last values make the removals too large to go at once.
  for (Entity* entity : doomed) {
    entity->set(health, 1000);
    world().destroy(entity->id());
  }
  run(second / 2);
  const std::size_t before = player.entities().size();
  const std::vector<int> updates = updates_during(second, player);
  CHECK(player.entities().size() < before - 200);
  CHECK(player.entities().size() > movers.size() + 600);
  CHECK(std::ranges::min(updates) > 0);
  CHECK((updates.back() >= second - 3) == boss_matters);
  settle();
}

TEST_CASE_FIXTURE(Movers, "intervals thin out changes, but not spawns, removals or what a client owns") {
  add(1);
  add(2, "cloud");
  add(1, {}, {500, 0, 0});
  add(1, "cloud", {500, 0, 0});
  Player& player = join_running();
  movers[2]->set_owner(player.id());
  REQUIRE(interest().watch(player.id(), Vec3{}, 1000));
  REQUIRE(server->pacing().set_interval("cloud", 5));
  REQUIRE(server->pacing().set_interval_beyond(100, 10));
  run(second);
  CHECK(updates_during(100, player) == std::vector{100, 20, 100, 10, 10});
  for (int i = 0; i < 5; ++i) {
    const EntityId id = spawn({}, "cloud").id();
    run();
    CHECK(player.entities().find(id) != nullptr);
    world().destroy(id);
    run();
    CHECK(player.entities().find(id) == nullptr);
  }
  settle();
}

TEST_CASE_FIXTURE(Movers, "pacing refuses what makes no sense") {
  const Player& player = join();
  Pacing& pacing = server->pacing();
  CHECK_FALSE(pacing.set_budget(player.id(), 0));
  CHECK_FALSE(pacing.set_budget(ClientId(99), 10'000));
  CHECK_FALSE(pacing.set_importance("orc", 0));
  CHECK_FALSE(pacing.set_importance(EntityId(99), 1));
  CHECK_FALSE(pacing.set_interval("orc", 0));
  CHECK_FALSE(pacing.set_interval_beyond(-1, 2));
}

TEST_CASE_FIXTURE(Movers, "random loss does not collapse the rate") {
  add(1000);
  network.set_conditions({.latency = 40ms, .jitter = 10ms, .loss = 0.2, .seed = 9});
  const Player& player = join_running();
  run(3 * second);
  const ClientStats before = stats(player);
  run(10 * second);
  const ClientStats after = stats(player);
  CHECK(after.updates_sent - before.updates_sent > movers.size() * 10 * second * 9 / 10);
  CHECK(after.loss > 0.1);
  CHECK(after.loss < 0.35);
  settle();
}

TEST_CASE_FIXTURE(Movers, "a stalled client is sent little, slows no one and catches up") {
  add(1000);
  Player& stalled = join_running();
  const Player& lively = join_running();
  run(second);
  stalled.stalled = true;
  CHECK(oldest_during(2 * second, lively) == 0);
  const std::uint64_t stalled_before = sent_to(stalled);
  const std::uint64_t lively_before = sent_to(lively);
  CHECK(oldest_during(5 * second, lively) == 0);
  CHECK(sent_to(stalled) - stalled_before < (sent_to(lively) - lively_before) / 10);
  stalled.stalled = false;
  run(2 * second);
  CHECK(oldest(stalled) == 0);
  settle();
}

#ifdef __GLIBC__
// The sanitizers' allocator does not report to mallinfo2.
TEST_CASE("a million edits take bounded memory, with no client and with one that never acknowledges" *
          doctest::skip(!optimised)) {
  Movers stage({.timeout = 1h});
  stage.add(100);
  SUBCASE("no client") {}
  SUBCASE("a silent one") { stage.join_running(); }
  stage.tap = [](MemoryNetwork::Datagram& datagram) { datagram.drop = true; };
  const auto heap_after = [&](int ticks) {
    for (int tick = 0; tick < ticks; ++tick, stage.run()) {
      ListEditor list = stage.movers[0]->edit(stage.items);
      for (int i = 0; i < 200; ++i) {
        list.push_back(i);
        list.pop_back();
      }
      stage.world().destroy(std::exchange(stage.movers.back(), &stage.spawn())->id());
    }
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const std::size_t warmed_up = heap_after(1000);
  CHECK(heap_after(5000) < warmed_up + 200'000);
  stage.tap = {};
  stage.settle();
}
#endif

TEST_CASE_FIXTURE(Movers, "statistics agree with the network") {
  network.set_conditions({.latency = 50ms});
  add(10);
  Player& player = join_running();
  const ClientStats before = stats(player);
  const MemoryNetwork::Traffic traffic = network.traffic(Direction::to_client);
  run(3 * second);
  const ClientStats after = stats(player);
  CHECK(after.bytes_sent - before.bytes_sent == network.traffic(Direction::to_client).bytes - traffic.bytes);
  CHECK(after.packets_sent - before.packets_sent ==
        network.traffic(Direction::to_client).datagrams - traffic.datagrams);
  CHECK(after.updates_sent - before.updates_sent == 10 * 3 * second);
  CHECK(after.updates_deferred == 0);
  CHECK(after.entities_in_view == 10);
  CHECK(after.loss < 0.02);
  CHECK(after.round_trip >= 100ms);
  CHECK(after.round_trip <= 170ms);
  CHECK(player.stats().bytes_received > before.bytes_sent);
  CHECK(player.stats().bytes_received <= after.bytes_sent);

  player.disconnect();
  step(second);
  CHECK_FALSE(server->stats().client(player.id()));
  CHECK(server->stats().total().bytes_sent >= after.bytes_sent);
}

TEST_CASE_FIXTURE(Movers, "in a large game, a few clients a tick are itemized, and stand for all") {
  CHECK(replication::Itemizer::sample_size(8, 8 * 500) == 8);
  CHECK(replication::Itemizer::sample_size(1000, 1000 * 100) == 40);
  CHECK(replication::Itemizer::sample_size(1000, 1000 * 10'000) == 2);

  for (int i = 0; i < 2000; ++i) spawn({}, "rock");
  Entity& sign = spawn({}, "sign");
  Entity& diary = spawn({}, "diary");
  for (int i = 0; i < 5; ++i)
    REQUIRE(server->interest().set_visibility(diary.id(), join_running().id(), Visibility::hidden));
  join_running();
  server->stats().itemize(true);
  for (int tick = 0; tick < 120; ++tick, run()) {
    for (Entity* written : {&sign, &diary}) written->set(name, std::string(200, static_cast<char>('A' + tick % 50)));
  }
  const std::vector<ByteCount> types = server->stats().bytes_by_type();
  REQUIRE(types.size() == 2);
  CHECK(static_cast<double>(types[0].bytes) == doctest::Approx(6 * 120 * 200).epsilon(0.05));
  CHECK(static_cast<double>(types[1].bytes) == doctest::Approx(1 * 120 * 200).epsilon(0.25));
}

TEST_CASE_FIXTURE(Movers, "bytes are itemized by property and by type, for all clients") {
  add(20, "walker");
  Entity& sign = spawn({}, "sign");
  join_running();
  join_running();
  server->stats().itemize(true);
  const std::uint64_t before = server->stats().total().bytes_sent;
  for (int tick = 0; tick < 50; ++tick, run()) sign.set(name, std::string(500, static_cast<char>('A' + tick)));
  const std::vector<ByteCount> properties = server->stats().bytes_by_property();
  const std::vector<ByteCount> types = server->stats().bytes_by_type();
  REQUIRE(properties.size() >= 2);
  REQUIRE(types.size() == 2);
  CHECK(properties[0].name == "name");
  CHECK(static_cast<double>(properties[0].bytes) == doctest::Approx(2 * 50 * 500).epsilon(0.02));
  CHECK(properties[1].name == "position");
  CHECK(properties[1].bytes > 2 * 50 * 20);
  CHECK(types[0].name == "sign");
  CHECK(types[1].name == "walker");
  CHECK(types[0].bytes + types[1].bytes <= server->stats().total().bytes_sent - before);
  settle();
}

TEST_CASE("in a crowd the budget is held, a client's own entity updates every tick and none is staler than 2 s") {
  constexpr std::uint32_t budget = 16'000;
  constexpr int crowd_clients = optimised ? 500 : 20;
  constexpr int seconds = 4;
  Movers crowd({.bytes_per_second = budget});
  crowd.add(2000);
  const auto avatar = [&](ClientId client) { return crowd.movers[(client.value() - 1) * 4]; };
  crowd.server->on_connected([&](ClientId client) {
    avatar(client)->set_owner(client);
    CHECK(crowd.interest().watch(client, avatar(client)->id(), 100));
  });
  for (int i = 0; i < crowd_clients; ++i) crowd.connect();
  crowd.settle();

  std::vector<std::uint64_t> before(crowd_clients);
  for (const Player& player : crowd.players) before[player.link] = crowd.on_the_wire(player);
  int stalest = 0;
  int stalest_own = 0;
  for (int tick = 0; tick < seconds * second; ++tick) {
    crowd.run();
    for (const Player& player : crowd.players) {
      stalest_own = std::max(stalest_own, crowd.age(*player.entities().find(avatar(player.id())->id())));
      // Until the start, nothing moved and so nothing was stale.
      stalest = std::max(stalest, std::min(crowd.oldest(player), tick + 1));
    }
  }
  std::uint64_t highest_rate = 0;
  for (const Player& player : crowd.players) {
    highest_rate = std::max(highest_rate, (crowd.on_the_wire(player) - before[player.link]) / seconds);
  }
  MESSAGE(crowd_clients, " clients got at most ", highest_rate, " B/s each, and the stalest entity was ",
          milliseconds(stalest), " ms old");
  // What one tick overdraws later ones pay back, so a span may be off by a tick's share.
  CHECK(highest_rate <= budget + budget / second / seconds);
  CHECK(stalest_own == 0);
  CHECK(stalest <= 2 * second);
  crowd.settle();
}

TEST_CASE_FIXTURE(Movers, "behind a slow link with a deep queue state stays fresh, and the rate recovers") {
  network.set_conditions({.latency = 20ms});
  add(100);
  stride = 100;  // Small steps would fit the slow link.
  const Player& player = join_running();
  const auto rate = [&](int seconds) {
    const std::uint64_t before = on_the_wire(player);
    run(seconds * second);
    return (on_the_wire(player) - before) / seconds;
  };
  run(5 * second);
  const std::uint64_t free_rate = rate(5);
  REQUIRE(free_rate > 12'000);

  Time busy_until{};
  Time time_per_byte = 125us;  // 64 kbit/s
  tap = [&](MemoryNetwork::Datagram& datagram) {
    if (datagram.direction != Direction::to_client) return;
    busy_until = std::max(busy_until, network.now()) + time_per_byte * (datagram.bytes.size() + header_bytes);
    datagram.delay = busy_until - network.now();
  };
  const int adapting = oldest_during(5 * second, player);
  const int adapted = oldest_during(60 * second, player);
  const std::uint64_t squeezed_rate = rate(5);
  time_per_byte = 0us;
  run(3 * second);
  const int recovered = oldest_during(5 * second, player);
  MESSAGE("unhindered ", free_rate, " B/s, squeezed ", squeezed_rate, " B/s; the oldest state was ",
          milliseconds(adapting), " ms while adapting, ", milliseconds(adapted), " ms after, and ",
          milliseconds(recovered), " ms once free");
  CHECK(milliseconds(adapted) < 500);
  CHECK(squeezed_rate > 6000);
  CHECK(recovered <= 1);
  settle();
}

}  // namespace tandem::test
