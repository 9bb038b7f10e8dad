// Once its buffers have grown to fit a game, a server allocates nothing on any of its threads, and nor does ENet.

#include <doctest/doctest.h>
#include <enet/enet.h>

#include <cmath>
#include <deque>
#include <thread>

#include <tandem/tandem.hpp>

#include "bench/heap.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

/// Entities go round a circle, and so keep entering and leaving the views of the clients that watch a part of it.
class Carousel {
 public:
  Carousel(MemoryNetwork* network, int threads)
      : network_(network), server_(schema_, {.network = network, .threads = threads}) {
    REQUIRE(server_.interest().set_position({position_}));
    while (riders_.size() < period) riders_.push_back(&server_.entities().create());
    server_.on_connected([this](ClientId client) {
      if (client.value() % 2 == 0) REQUIRE(server_.interest().set_scope(client, Scope::everywhere));
      if (client.value() % 2 == 1) REQUIRE(server_.interest().watch(client, riders_[client.value()]->id(), 30));
      if (client.value() % 4 == 1) REQUIRE(server_.interest().watch(client, Vec3{100, 0, 0}, 30));
    });
    REQUIRE(server_.listen("127.0.0.1:0"));
    while (clients_.size() < 8) {
      Client& client = clients_.emplace_back(schema_, ClientOptions{.network = network});
      REQUIRE(client.connect("127.0.0.1:" + std::to_string(server_.port())));
    }
  }

  /// Whether it comes to three seconds' ticks in a row in which the server allocates nothing.
  bool becomes_steady() {
    for (int tick = 0, steady = 0; tick < 20'000; ++tick) {
      const std::uint64_t allocations = bench::server_heap().allocations;
      step();
      const bool is_playing = std::ranges::all_of(clients_, &Client::synced);
      steady = is_playing && bench::server_heap().allocations == allocations ? steady + 1 : 0;
      if (steady == 90) return true;
    }
    return false;
  }

 private:
  static constexpr std::size_t period = 60;  // In ticks.

  void step() {
    {
      const bench::ChargeToServer charge;
      server_.poll();
      for (Tick place = server_.current_tick(); Entity * rider : riders_) {
        const float angle = static_cast<float>(++place % period) * 6.2832F / period;
        rider->set(position_, Vec3{100 * std::cos(angle), 100 * std::sin(angle), 0});
      }
      server_.tick();
    }
    network_ != nullptr ? network_->advance(33'334us) : std::this_thread::sleep_for(1ms);
    for (Client& client : clients_) client.poll();
  }

  Schema schema_;
  Key<Vec3> position_ = schema_.add<Vec3>("position", {.precision = 0.01});
  MemoryNetwork* network_;
  Server server_;
  std::vector<Entity*> riders_;
  std::deque<Client> clients_;
};

TEST_CASE("a steady tick allocates nothing on a lossy link") {
  for (const int threads : {1, 2}) {
    MemoryNetwork network({.latency = 40ms, .loss = 0.05});
    CHECK(Carousel(&network, threads).becomes_steady());
  }
}

TEST_CASE("nor does a load that comes in waves") {
  MemoryNetwork network;
  Schema schema;
  const Key<Vec3> position = schema.add<Vec3>("position");
  Server server(schema, {.network = &network});
  REQUIRE(server.interest().set_position({position}));
  server.on_connected([&](ClientId client) { REQUIRE(server.interest().watch(client, Vec3{1000, 0, 0}, 30)); });
  REQUIRE(server.listen("127.0.0.1:7777"));
  Client client(schema, {.network = &network});
  REQUIRE(client.connect("127.0.0.1:7777"));
  while (server.entities().size() < 1100) server.entities().create();

  std::uint64_t allocations = 0;
  for (int tick = 0; tick < 60; ++tick) {
    if (tick == 40) allocations = bench::server_heap().allocations;
    client.poll();
    const bench::ChargeToServer charge;
    server.poll();
    for (Entity& entity : server.entities()) entity.set(position, Vec3{tick % 8 < 4 ? 0.0F : 5.0F, 0, 0});
    server.tick();
  }
  REQUIRE(client.synced());
  CHECK(bench::server_heap().allocations == allocations);
}

TEST_CASE("a steady tick allocates nothing on UDP") {
  const ENetCallbacks counted{[](std::size_t size) { return operator new(size); },
                              [](void* block) { operator delete(block); }, nullptr};
  REQUIRE(enet_initialize_with_callbacks(ENET_VERSION, &counted) == 0);
  for (const int threads : {1, 2}) CHECK(Carousel(nullptr, threads).becomes_steady());
  enet_deinitialize();
}

}  // namespace
}  // namespace tandem::test
