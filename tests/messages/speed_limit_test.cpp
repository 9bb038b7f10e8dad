#include <cmath>

#include <tandem/speed_limit.hpp>

#include "support/stage.hpp"

namespace tandem::test::speed_limit {

constexpr float top_speed = 6;

struct Track : Stage {
  Track() {
    server->messages().check_writes(
        place, [this, check = speed_check(*server, place, {top_speed})](const Entity& entity, const Vec3& to) {
          const bool passes = check(entity, to);
          refusals += passes ? 0 : 1;
          return passes;
        });
    runner.set(place, {});
    hand_to(player);
  }

  void hand_to(Player& owner) {
    runner.set_owner(owner.id());
    step_until([&] { return owner.has(runner) && owner.copy_of(runner).owner() == owner.id(); });
  }
  void advance(float distance) {
    const Vec3 at = player.copy_of(runner).get(place);
    REQUIRE(player.copy_of(runner).set(place, {at.x + distance, at.y, at.z}));
  }
  void run(float speed, int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      advance(speed / second);
      step();
    }
  }
  /// settle() alone would not wait for a write on its way.
  void await_verdict() {
    step(second / 2);
    settle();
  }

  Key<Vec3> place = schema.add<Vec3>("place", {.precision = 0.01, .owner_writes = true});
  Player& player = join();
  Entity& runner = spawn();
  int refusals = 0;
};

TEST_CASE_FIXTURE(Track, "a player at full speed is never refused, whatever holds its writes up") {
  run(top_speed, 10 * second);
  SUBCASE("loss") {
    network.set_conditions({.latency = 150ms, .jitter = 100ms, .loss = 0.4, .duplicate = 0.1, .seed = 3});
    run(top_speed, 30 * second);
  }
  SUBCASE("an outage") {
    cut(player);
    run(top_speed, 8 * second);
    mend(player);
    run(top_speed, 22 * second);
  }
  SUBCASE("a stalled client, which makes up for it in one stride") {
    player.stalled = true;
    step(8 * second);
    player.stalled = false;
    advance(8 * top_speed);
    run(top_speed, 22 * second);
  }
  SUBCASE("a stalled server, which loses the ticks") {
    for (int frame = 0; frame < 8 * second; ++frame) {
      advance(top_speed / second);
      network.advance(1'000'000us / second);
      player.poll();
    }
    run(top_speed, 22 * second);
  }
  step_until([&] { return runner.get(place).x > 40 * top_speed - 0.1F; });
  CHECK(refusals == 0);
}

TEST_CASE_FIXTURE(Track, "a cheat gains no ground, and ends up where the server has it") {
  network.set_conditions(bad_link);
  run(3 * top_speed, 20 * second);
  settle();
  CHECK(refusals > 0);
  CHECK(runner.get(place).x > top_speed);
  CHECK(runner.get(place).x <= 1.05 * top_speed * std::chrono::duration<double>(network.now()).count());
  CHECK(std::abs(player.copy_of(runner).get(place).x - runner.get(place).x) <= 0.005F);
}

TEST_CASE_FIXTURE(Track, "an hour's rest saves up no more than the time to catch up") {
  for (int wait = 0; wait < 3600; ++wait) {
    network.advance(1s);
    step();
  }
  const auto jump = [&](float distance) {
    advance(distance);
    await_verdict();
    return runner.get(place).x;
  };
  CHECK(jump(11 * top_speed) == 0);
  CHECK(jump(10 * top_speed) == 10 * top_speed);
  CHECK(jump(5 * top_speed) == 10 * top_speed);
}

TEST_CASE_FIXTURE(Track, "a new visit begins with nothing saved up") {
  step(20 * second);
  Player& again = join();
  hand_to(again);
  REQUIRE(again.copy_of(runner).set(place, {0, 0, 5 * top_speed}));
  await_verdict();
  CHECK(refusals == 1);
  CHECK(runner.get(place) == Vec3{});
}

TEST_CASE_FIXTURE(Track, "the server's own move costs the player nothing") {
  runner.set(place, {1000, 0, 0});
  settle();
  run(top_speed, second);
  await_verdict();
  CHECK(refusals == 0);
  CHECK(runner.get(place).x == doctest::Approx(1000 + top_speed));
}

}  // namespace tandem::test::speed_limit
