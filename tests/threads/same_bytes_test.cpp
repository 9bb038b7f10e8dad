#include <doctest/doctest.h>

#include "endpoint/protocol.hpp"
#include "threads/busy_game.hpp"
#include "threads/jobs.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

// Every packet of a game in the order sent, but for the greetings, which hold random secrets.
std::string play(ServerOptions options, int clients = 24, int ticks = 60, int marchers = 0) {
  MemoryNetwork network({.latency = 40ms, .jitter = 30ms, .loss = 0.1, .duplicate = 0.05, .seed = 5});
  std::string packets;
  network.set_tap([&, thread = std::this_thread::get_id()](MemoryNetwork::Datagram& datagram) {
    CHECK(std::this_thread::get_id() == thread);
    const std::string_view packet = endpoint::as_text(datagram.bytes);
    if (!endpoint::is_greeting(packet)) (packets += std::to_string(datagram.link)) += packet;
  });
  options.network = &network;
  BusyGame game(options);
  REQUIRE(game.server.listen("127.0.0.1:7777"));
  for (int i = 0; i < clients; ++i) game.invite("127.0.0.1:7777");
  std::vector<Entity*> army(marchers);
  std::ranges::generate(army, [&] { return &game.server.entities().create(); });
  for (int tick = 0; tick < ticks; ++tick) {
    game.act();
    // Over the field, on which only a few are at any time.
    for (std::size_t i = 0; i < army.size(); ++i)
      army[i]->set(game.position, {static_cast<float>(i * 37 % army.size()) - 2 * static_cast<float>(tick), 50, 0});
    if (tick == ticks / 2) game.clients[1].disconnect();
    if (tick == ticks / 2) game.invite("127.0.0.1:7777");
    game.step();
  }
  for (const Entity* marcher : army) game.server.entities().destroy(marcher->id());
  for (int tick = 0; tick < 1000 && !game.is_settled(); ++tick) game.step();
  REQUIRE(game.is_settled());
  game.check_mirrors();
  return packets;
}

TEST_CASE("on a MemoryNetwork the bytes are the same for any number of threads, and for any job system") {
  const std::string alone = play({});
  HeldJobs stuck;
  CHECK(alone.size() > 50'000);
  CHECK((play({.threads = 2}) == alone));
  CHECK((play({.threads = 5}) == alone));
  CHECK((play({.threads = 3, .submit_job = run_at_once}) == alone));
  CHECK((play({.threads = 2, .submit_job = stuck.submit()}) == alone));
}

TEST_CASE("the same holds with so many clients that helpers read their packets too") {
  const std::string alone = play({}, 300, 12);
  CHECK((play({.threads = 3}, 300, 12) == alone));
}

TEST_CASE("the same holds with so many changes that helpers share the plan too") {
  CHECK((play({.threads = 3}, 2, 16, 9000) == play({}, 2, 16, 9000)));
}

TEST_CASE("bytes are itemized alike with any number of threads") {
  const auto itemize = [](ServerOptions options) {
    MemoryNetwork network;
    options.network = &network;
    BusyGame game(options);
    game.server.stats().itemize(true);
    REQUIRE(game.server.listen("127.0.0.1:7777"));
    for (int i = 0; i < 6; ++i) game.invite("127.0.0.1:7777");
    for (int tick = 0; tick < 10; ++tick) game.step();
    return game.server.stats().bytes_by_property().at(0).bytes;
  };
  CHECK(itemize({}) == itemize({.threads = 2, .submit_job = run_at_once}));
}

}  // namespace
}  // namespace tandem::test
