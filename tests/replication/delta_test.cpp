// What deltas cost from end to end: after a rest, and once the server has learned how things move.

#include <algorithm>
#include <random>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

struct Movers : Stage {
  Movers() : Stage({.checks_per_second = 0}) {}

  std::uint64_t bytes_to_move(const Player& player, const std::vector<Entity*>& entities) {
    const std::uint64_t before = sent_to(player);
    for (Entity* entity : entities) entity->set(position, Vec3{entity->get(position).x + 0.01F, 5000, -5000});
    step();
    return sent_to(player) - before;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Movers, "in a small world an entity wakes by a delta, however long it has rested") {
  const std::vector movers = spawn_many(40);
  const Player& player = join();
  for (int tick = 0; tick < 4; ++tick) bytes_to_move(player, movers);
  step(40 * second);
  CHECK(bytes_to_move(player, movers) < 3 * movers.size());
  settle();
}

TEST_CASE_FIXTURE(Movers, "resting entities give up their places when a world gets busy, and still wake") {
  const std::vector sleepers = spawn_many(100);
  const std::vector movers = spawn_many(100);
  const Player& player = join();
  for (int tick = 0; tick < 4; ++tick) bytes_to_move(player, sleepers);
  for (int tick = 0; tick < 3 * second; ++tick) bytes_to_move(player, movers);
  CHECK(bytes_to_move(player, sleepers) > 6 * sleepers.size());
  settle();
}

TEST_CASE_FIXTURE(Movers,
                  "a position comes to cost less beside its velocity, among many clients, some on lossy links") {
  const auto velocity = schema.add<Vec3>("velocity", {.precision = 0.01});
  const std::vector movers = spawn_many(64);
  const Player& near = join();
  while (players.size() < 10) join();
  while (players.size() < 16)
    network.set_conditions(join().link, {.latency = 50ms, .jitter = 30ms, .loss = 0.1, .seed = players.size()});
  std::mt19937 dice(1);
  std::vector<std::uint64_t> sizes;
  for (int tick = 0; tick < 6 * second; ++tick) {
    for (Entity* entity : movers) {
      const auto speed = static_cast<float>(dice() % 256);
      entity->set(velocity, Vec3{speed / 100});
      entity->set(position, Vec3{entity->get(position).x + speed / 25});
    }
    const std::uint64_t before = sent_to(near);
    step();
    if (tick >= 5 * second) sizes.push_back(sent_to(near) - before);
  }
  std::ranges::sort(sizes);
  // The median leaves out ticks with new codes. With no predictor learned, a tuple takes 20 bits.
  CHECK(8 * sizes[sizes.size() / 2] < 19 * movers.size());
  settle();
}

}  // namespace tandem::test
