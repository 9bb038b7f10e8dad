// What could leave with a client's next packet does not get one of its own.

#include "support/stage.hpp"

namespace tandem::test::acknowledgements {

/// A client that polls four times in each tick, while an entity moves in each.
struct Frames : Stage {
  Frames() {
    server->messages().on(steer, [](const Request&, int) {});
    settle();
  }

  /// Gives how many packets the client sent. `input_frame` is the frame of each tick in which it sends a command.
  std::uint64_t play(int ticks, std::optional<int> input_frame) {
    const std::uint64_t before = player.stats().packets_sent;
    for (int frame = 0; frame < 4 * ticks; ++frame) {
      if (frame % 4 == 0) {
        mover.set(health, mover.get(health) + 1);
        server->poll();
        server->tick();
      }
      if (frame % 4 == input_frame) REQUIRE(player.messages().send(steer, frame));
      player.poll();
      network.advance(std::chrono::microseconds(8'334));
    }
    return player.stats().packets_sent - before;
  }

  const Command<int> steer{"steer"};
  Entity& mover = spawn();
  Player& player = join();
};

TEST_CASE_FIXTURE(Frames, "a client that sends an input in each tick sends no other packet, whatever its phase") {
  for (const int frame : {0, 1, 2, 3}) {
    play(5, frame);
    CHECK(play(3 * second, frame) == 3 * second);
  }
  CHECK(stats(player).loss == 0);
}

TEST_CASE_FIXTURE(Frames, "a client with nothing to say acknowledges at once, and its probes ride along") {
  play(5, 2);
  play(2, {});
  for (int tick = 0; tick < 3 * second; ++tick) {
    REQUIRE(play(1, {}) == 1);
    server->poll();
    REQUIRE(server->settled());
  }
}

}  // namespace tandem::test::acknowledgements
