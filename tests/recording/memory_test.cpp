#include "recording/studio.hpp"

namespace tandem::test {

TEST_CASE_FIXTURE(Studio, "a recorder in memory gives exactly the last seconds, whenever it is asked") {
  ids_return = true;
  Recorder recorder = *Recorder::keep_last(*server, 2s);
  Replay replay;
  CHECK(mentions(outcome(replay.open(recorder)), "has recorded nothing yet"));
  for (int round = 0; round < 8; ++round) {
    play(1 + static_cast<int>(random() % 45));
    REQUIRE(outcome(replay.open(recorder)) == "fine");
    const Tick now = server->current_tick();
    CHECK(replay.last_tick() == now);
    CHECK(replay.first_tick() == now - std::min<Tick>(now - 1, Tick{2} * second));
    CHECK(!replay.is_cut_off());
    for (; replay.tick() < now; play(replay.tick() % 4 == 0 ? 1 : 0)) {
      REQUIRE(shows_truth(replay));
      REQUIRE(replay.advance(std::chrono::duration<double>(1.0 / second)));
    }
    REQUIRE(shows_truth(replay));
  }
  REQUIRE(recorder.close());
  server.reset();
  REQUIRE(replay.open(recorder));
  CHECK(shows_truth(replay));
}

TEST_CASE_FIXTURE(Studio, "a client's last seconds hold its mirror and its events") {
  const Event<Tick> chime{"chime"};
  Player& player = join();
  const Recorder recorder = *Recorder::keep_last(player, 1s);
  for (int i = 0; i < 100; ++i) {
    server->messages().send(To::client(player.id()), chime, server->current_tick() + 1);
    play(1);
  }
  Replay replay(schema);
  std::vector<Tick> heard;
  replay.messages().on(chime, [&](Tick tick) { heard.push_back(tick); });
  REQUIRE(replay.open(recorder));
  REQUIRE(replay.advance(1h));
  CHECK(replay.recorded_by() == player.id());
  CHECK((Picture(replay.entities()) == Picture(player.entities())));
  REQUIRE(heard.size() == second + 1);
  CHECK(heard.front() == replay.first_tick());
  CHECK(heard.back() == server->current_tick());
}

TEST_CASE_FIXTURE(Studio, "the memory of a recorder follows its length, and stays under its limit") {
  const std::vector<Entity*> crowd = spawn_many(20);
  const Recorder brief = *Recorder::keep_last(*server, 1s);
  const Recorder capped = *Recorder::keep_last(*server, 1h, {.seek_interval = 10, .max_memory_bytes = 20'000});
  const Recorder whole = *Recorder::keep_last(*server, 1h);
  for (int tick = 1; tick <= 20 * second; ++tick) {
    for (Entity* entity : crowd) entity->set(health, static_cast<int>(random() % 1000));
    shoot();
    REQUIRE(capped.bytes_written() <= 20'000);
  }
  CHECK(whole.bytes_written() > 2 * 20'000);  // It counts each frame's struct, which is smaller on 32 bits.
  CHECK(brief.bytes_written() < whole.bytes_written() / 8);
  Replay replay;
  REQUIRE(replay.open(capped));
  CHECK(replay.last_tick() - replay.first_tick() > second);
  CHECK(shows_truth(replay));
}

TEST_CASE_FIXTURE(Studio, "the last seconds need a length, and a recorder that keeps them") {
  CHECK(Recorder::keep_last(*server, 0s).error().code == ErrorCode::invalid_argument);
  const Recorder to_file = record(*server);
  play(2);
  CHECK(mentions(outcome(Replay().open(to_file)), "writes to a file"));
}

}  // namespace tandem::test
