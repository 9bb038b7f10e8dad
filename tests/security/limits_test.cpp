// A peer that sends too much, or nonsense, loses its own connection and nothing more.

#include <random>

#include "support/stage.hpp"

namespace tandem::test {
namespace {

/// A world that keeps changing in every way, and a client that must not notice what happens to the others.
struct Bystander : Stage {
  Bystander() { expects_malformed = true; }

  void run(int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      const auto now = static_cast<int>(server->current_tick());
      for (Entity* entity : entities) entity->set(health, now);
      entities[0]->set(name, std::string(now % 10 * 200, 'x'));
      entities[1]->edit(items).push_back(now);
      world().destroy(std::exchange(entities.back(), &spawn())->id());
      step();
      REQUIRE(bystander.copy_of(*entities[2]).get(health) == now);
    }
  }

  std::vector<Entity*> entities = spawn_many(20);
  Player& bystander = join();
};

}  // namespace

TEST_CASE_FIXTURE(Bystander, "malformed bytes end that connection only, and both sides learn why") {
  Direction direction = Direction::to_server;
  SUBCASE("from a client") {}
  SUBCASE("from the server") { direction = Direction::to_client; }
  const Player& victim = join();
  REQUIRE(network.inject(victim.link, direction, Bytes{0xff}));
  run(second);
  CHECK(victim.ended_as(ReasonCode::malformed));
  REQUIRE(departures.size() == 1);
  CHECK(departures[0].first == victim.id());
  CHECK(departures[0].second.code == ReasonCode::malformed);
  CHECK_FALSE(departures[0].second.text.empty());
  settle();
}

TEST_CASE_FIXTURE(Bystander, "damaged datagrams harm no one else, whichever byte is hit") {
  std::minstd_rand random(3);
  Direction direction = Direction::to_server;
  SUBCASE("from a client") {}
  SUBCASE("from the server") { direction = Direction::to_client; }
  tap = [&](MemoryNetwork::Datagram& datagram) {
    if (datagram.link == bystander.link || datagram.direction != direction || random() % 5 != 0) return;
    const std::size_t at = random() % datagram.bytes.size();
    if (random() % 4 == 0) datagram.bytes.resize(at + 1);
    datagram.bytes[at] ^= static_cast<std::uint8_t>(1 + random() % 255);
  };
  std::ptrdiff_t ended = 0;
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 10; ++i) connect_with(std::nullopt);
    run(second);
    for (Player& player : players) {
      if (&player == &bystander || std::exchange(player.stalled, true)) continue;
      ended += player.ended_as(ReasonCode::malformed) ? 1 : 0;
      player.disconnect();
    }
  }
  run(2);
  CHECK(ended > 20);
  CHECK(server->clients() == std::vector{bystander.id()});
  CHECK(difference(bystander, world()) == std::string());
  CHECK(stats(bystander).desyncs == 0);
}

TEST_CASE_FIXTURE(Bystander, "a client that announces a huge message is dropped before it has sent it") {
  const Player& victim = join();
  // Reliable data; packet 99; offset 0; 5 bytes, which give the message's size as 4 GB.
  const Bytes packet{2, 99, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0xff, 0xff, 0xff, 0xff, 0x0f};
  REQUIRE(network.inject(victim.link, Direction::to_server, packet));
  run(2);
  REQUIRE(victim.ended_as(ReasonCode::limit_exceeded));
  CHECK(mentions(victim.endings[0].text, "max_message_bytes"));
  settle();
}

TEST_CASE("a client for which too much reliable data waits is dropped") {
  Stage stage({.max_queued_bytes = 4096});
  Player& stalled = stage.join();
  const Player& lively = stage.join();
  stalled.stalled = true;
  for (int i = 0; i < 60; ++i, stage.step()) stage.schema.add<int>(std::string(200, 'p') + std::to_string(i));
  stalled.stalled = false;
  stage.settle();
  REQUIRE(stalled.ended_as(ReasonCode::limit_exceeded));
  CHECK(mentions(stalled.endings[0].text, "max_queued_bytes"));
  CHECK(lively.endings.empty());
}

TEST_CASE_FIXTURE(Stage, "a client leaves a server that would make it hold too much, and names the setting") {
  spawn_many(50)[0]->set(name, std::string(50'000, 'x'));
  for (int i = 0; i < 20; ++i) schema.add<int>(std::string(200, 'p') + std::to_string(i));
  const std::pair<ClientOptions, const char*> limits[] = {
      {{.max_entities = 49}, "max_entities"},
      {{.max_properties = schema.property_count() - 1}, "max_properties"},
      {{.max_entity_bytes = 40'000}, "max_entity_bytes"},
      {{.max_message_bytes = 2000}, "max_message_bytes"}};
  for (const auto& [options, setting] : limits) {
    const Player& player = connect(options);
    settle();
    REQUIRE(player.ended_as(ReasonCode::limit_exceeded));
    CHECK(mentions(player.endings[0].text, setting));
    CHECK(player.entities().size() <= options.max_entities);
  }
  join({.max_entities = 50, .max_properties = schema.property_count(), .max_entity_bytes = 51'000});
  settle();
}

TEST_CASE("listen and connect name an option that is wrong, and an error in the schema") {
  MemoryNetwork network;
  Game game;
  const auto message = [](const Status& status) { return status ? std::string() : status.error().message; };
  const auto listen = [&](ServerOptions options) {
    options.network = &network;
    return message(Server(game.schema, options).listen(Stage::address));
  };
  const auto connect = [&](ClientOptions options) {
    options.network = &network;
    options.log = [](LogLevel, std::string_view) {};
    return message(Client(game.schema, options).connect(Stage::address));
  };
  CHECK(mentions(listen({.tick_rate = 0}), "tick_rate"));
  CHECK(mentions(listen({.bytes_per_second = 0}), "bytes_per_second"));
  CHECK(mentions(listen({.resume_grace = -1s}), "resume_grace"));
  CHECK(mentions(connect({.timeout = 0s}), "timeout"));
  game.schema.add<float>("health");
  CHECK(mentions(listen({}), "health"));
  CHECK(mentions(connect({}), "health"));
}

}  // namespace tandem::test
