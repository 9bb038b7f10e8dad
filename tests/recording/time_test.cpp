#include "recording/track.hpp"

namespace tandem::test {

TEST_CASE_FIXTURE(Track, "a client's recording keeps the game's speed across servers of different tick rates") {
  Player& player = join();
  Recorder recorder = record(player);
  const Recorder recent = *Recorder::keep_last(player, 5s);
  for (const int tick_rate : {20, 60, 10}) {
    player.disconnect();
    restart({.tick_rate = tick_rate});
    spawn();
    player.poll();
    REQUIRE(player.connect(address));
    run(4);
  }
  Replay replay(schema);
  SUBCASE("in a finished file") { REQUIRE(recorder.close()); }
  SUBCASE("in one that is cut off") {}
  REQUIRE(replay.open(path));
  CHECK(replay.time_of(replay.last_tick()).count() == doctest::Approx(11.5).epsilon(0.05));
  for (const int tick_rate : {20, 60, 10}) {
    REQUIRE(replay.advance(1s));
    CHECK(replay.tick_rate() == tick_rate);
    const double measured = speed_over(replay, 2s);
    MESSAGE(measured, " m/s at ", tick_rate, " ticks");
    CHECK(measured == doctest::Approx(speed).epsilon(0.01));
    REQUIRE(replay.advance(900ms));
  }

  REQUIRE(replay.seek(0));
  REQUIRE(replay.advance(9s));
  CHECK(replay.time_of(replay.tick()).count() == doctest::Approx(8.95).epsilon(0.007));

  REQUIRE(replay.open(recent));
  CHECK(replay.tick_rate() == 60);
  CHECK(replay.time_of(replay.last_tick()).count() == doctest::Approx(5).epsilon(0.005));
}

}  // namespace tandem::test
