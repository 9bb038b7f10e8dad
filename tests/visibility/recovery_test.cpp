// Loss, silence and stalls leave no lasting mark on the round trip or the window.

#include <random>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

constexpr LinkConditions clean_link{.latency = 60ms};

/// One player on a clean link, whose round trip has been measured.
struct Recovery : Stage {
  Recovery() {
    network.set_conditions(clean_link);
    player = &join();
    step(3 * second);
  }

  /// Steps with every entity changed in each tick.
  void churn(int ticks) {
    for (int tick = 0; tick < ticks; ++tick, step()) {
      for (Entity& entity : world()) {
        entity.set(health, static_cast<int>(server->current_tick()));
        entity.set(mana, static_cast<int>(random() % 100'000));
      }
    }
  }

  void stall_server(int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      network.advance(33'333us);
      player->poll();
    }
  }

  /// In ticks.
  int age_of_mirror() {
    int oldest = static_cast<int>(server->current_tick());
    for (const Entity& copy : player->entities()) oldest = std::min(oldest, copy.get(health));
    return static_cast<int>(server->current_tick()) - oldest;
  }

  int ticks_to_load() {
    for (int i = 0; i < 300; ++i) spawn().set(name, std::string(200, 'x'));
    return step_until([&] { return player->entities().size() == world().size(); });
  }

  void check_round_trips() {
    for (const auto round_trip : {stats(*player).round_trip, player->stats().round_trip}) {
      CHECK(round_trip >= 120ms);
      CHECK(round_trip <= 200ms);
    }
  }

  Player* player;
  std::minstd_rand random{1};
};

}  // namespace

TEST_CASE("state is fresh within a second of the end of heavy loss") {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    Recovery stage;
    stage.spawn_many(100);
    stage.churn(second);
    stage.network.set_conditions({.latency = 60ms, .loss = seed % 2 == 0 ? 0.5 : 0.8, .seed = seed});
    stage.churn(20 * second);
    stage.network.set_conditions(clean_link);
    stage.churn(second);
    CHECK(stage.age_of_mirror() <= 3);
    stage.check_round_trips();
  }
}

TEST_CASE_FIXTURE(Recovery, "state is fresh within a second of the end of a stall or a silence") {
  spawn_many(500);
  churn(2 * second);
  SUBCASE("the server stalls") { stall_server(5 * second); }
  SUBCASE("the client stalls") {
    player->stalled = true;
    churn(5 * second);
    player->stalled = false;
  }
  SUBCASE("both stall") { network.advance(5s); }
  SUBCASE("the link is cut") {
    cut(*player);
    churn(5 * second);
    network.set_conditions(player->link, clean_link);
  }
  churn(second);
  CHECK(age_of_mirror() <= 3);
  check_round_trips();
}

TEST_CASE("a mishap on a quiet link does not slow a later load") {
  const int usual = Recovery().ticks_to_load();
  for (int phase = 0; phase < second; phase += 3) {
    for (const std::string_view mishap : {"lost acknowledgement", "server stall", "client stall", "delay"}) {
      CAPTURE(phase);
      CAPTURE(mishap);
      Recovery stage;
      stage.step(phase);
      if (mishap == "lost acknowledgement") stage.step_losing(Direction::to_server, second);
      if (mishap == "server stall") stage.stall_server(2 * second);
      if (mishap == "delay") stage.network.set_conditions({.latency = 400ms});
      stage.player->stalled = mishap == "client stall";
      stage.step(2 * second);
      stage.player->stalled = false;
      stage.network.set_conditions(clean_link);
      stage.step(3 * second);
      stage.check_round_trips();
      CHECK(stage.ticks_to_load() <= usual + 1);
    }
  }
}

TEST_CASE_FIXTURE(Recovery, "a round trip that has truly grown is believed") {
  spawn_many(10);
  network.set_conditions({.latency = 500ms});
  churn(6 * second);
  CHECK(stats(*player).round_trip >= 1s);
  CHECK(player->stats().round_trip >= 1s);
  CHECK(age_of_mirror() <= second / 2 + 2);
}

TEST_CASE_FIXTURE(Recovery, "a client that polls five times a second is not taken to lose packets") {
  spawn_many(10);
  for (int tick = 0; tick < 10 * second; ++tick, churn(1)) player->stalled = tick % 6 != 0;
  CHECK(stats(*player).loss < 0.02);
}

}  // namespace tandem::test
