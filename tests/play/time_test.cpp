// Pauses, slow motion and stalls.

#include "field.hpp"

namespace tandem::play {
namespace {

/// A player who walks, and watches another entity do so.
struct Stroll : Shooter {
  Stroll() : Shooter(broadband(2)) {
    simulate = [this] { walker.set(position, ahead_of(walker.get(position), {1, 0}, speed * server->tick_seconds())); };
    give(hero, gamer);
    gamer.keys.walk = {1, 0};
    run(5);
  }

  /// The shares of even frames, of the walker and of the hero, at this share of their speed.
  std::pair<double, double> evenness_at(double share, double seconds) {
    Evenness other;
    Evenness own;
    run(seconds, [&] {
      other.add(gamer.sees(walker.id()), share * speed * frame_seconds);
      own.add(gamer.own(), share * speed * frame_seconds);
    });
    return {other.share(), own.share()};
  }

  Entity& walker = spawn();
  Entity& hero = spawn();
  Gamer& gamer = join();
};

}  // namespace

TEST_CASE_FIXTURE(Stroll, "a pause stops the player within a round trip, and the game goes on from there") {
  REQUIRE(server->set_time_scale(0));
  const float paused_at = hero.get(position).x;
  int steps_applied = 0;
  on_input = [&](Entity&, const Keys&, Moment) { ++steps_applied; };
  float furthest = 0;
  run(3, [&] { furthest = std::max(furthest, gamer.own().x - paused_at); });
  MESSAGE("the player was at most ", furthest, " m ahead");
  CHECK(furthest < 1.5);
  CHECK(gamer.own().x == doctest::Approx(paused_at).epsilon(0.001));
  CHECK(hero.get(position).x == paused_at);
  CHECK(steps_applied == 0);
  CHECK(gamer.client.time_scale() == 0);
  CHECK(join().client.time_scale() == 0);

  REQUIRE(server->set_time_scale(1));
  run(1);
  const auto [other, own] = evenness_at(1, 5);
  CHECK(other > 0.98);
  CHECK(own > 0.98);
}

TEST_CASE_FIXTURE(Stroll, "slow motion is as even as full speed, and is predicted without corrections") {
  REQUIRE(server->set_time_scale(0.2));
  run(1);
  const std::uint64_t corrections = gamer.self.stats().corrections;
  const auto [other, own] = evenness_at(0.2, 10);
  MESSAGE(other, " and ", own, " of frames are even");
  CHECK(other > 0.98);
  CHECK(own > 0.98);
  CHECK(gamer.self.stats().corrections == corrections);
}

TEST_CASE_FIXTURE(Stroll, "a server that ticks at a quarter of its rate without saying so is followed") {
  tick_seconds *= 4;
  run(1);
  CHECK(evenness_at(0.25, 9).first > 0.9);  // Meanwhile the inputs that piled up slow the player further.
  const auto [other, own] = evenness_at(0.25, 10);
  MESSAGE(other, " and ", own, " of frames are even");
  CHECK(gamer.view.clock().pace() == doctest::Approx(0.25).epsilon(0.02));
  CHECK(other > 0.98);
  CHECK(own > 0.9);
  tick_seconds /= 4;
  run(1);
  CHECK(std::abs(gamer.view.clock().now() - now()) < 2);
}

TEST_CASE_FIXTURE(Stroll, "a second after either side has stalled, the clock is right and movement is even") {
  for (const bool is_server : {true, false}) {
    for (const double seconds : {0.05, 0.1, 0.25, 0.45, 0.8, 1.5}) {
      CAPTURE(is_server);
      CAPTURE(seconds);
      is_stalled = is_server;
      const double usual = std::exchange(frame_seconds, seconds);
      is_server ? (frame_seconds = usual, run(seconds)) : frame();
      frame_seconds = usual;
      is_stalled = false;
      run(1);
      const double error = std::abs(gamer.view.clock().now() - now());
      const double even = evenness_at(1, 3).first;
      MESSAGE(error, " ticks off, and ", even, " of frames are even");
      CHECK(error < 2);
      CHECK(even > 0.95);
    }
  }
}

}  // namespace tandem::play
