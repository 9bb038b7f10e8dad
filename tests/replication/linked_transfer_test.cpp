#include <doctest/doctest.h>

#include <tandem/tandem.hpp>

namespace {

using namespace tandem;
using namespace std::chrono_literals;

TEST_CASE("a large linked change arrives whole when the client already knows that one of its IDs has returned") {
  Schema schema;
  const Key<std::string> name = schema.add<std::string>("name");
  MemoryNetwork network;
  Server server(schema, {.network = &network, .checks_per_second = 0});
  Client client(schema, {.network = &network});
  REQUIRE(server.listen("127.0.0.1:7777"));
  REQUIRE(client.connect("127.0.0.1:7777"));
  const auto run = [&](int ticks, bool server_hears = true) {
    for (; ticks > 0; --ticks) {
      if (server_hears) server.poll();
      server.tick();
      network.advance(33ms);
      client.poll();
    }
  };
  EntityManager& world = server.entities();
  const EntityId returning = world.create().id();
  Entity& partner = world.create();
  partner.set(name, "");
  run(30);

  REQUIRE(server.pacing().link({returning, partner.id()}));
  partner.set(name, "short");
  world.destroy(returning);
  run(1, false);
  REQUIRE(world.restore(returning));
  run(1, false);
  REQUIRE(server.pacing().link({returning, partner.id()}));
  partner.set(name, std::string(3000, 'x'));
  run(1, false);
  run(30);
  CHECK(server.settled());
  CHECK(client.entities().find(partner.id())->get(name).size() == 3000);
}

}  // namespace
