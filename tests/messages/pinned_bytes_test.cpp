// Pins the wire format. If these bytes must change, so must the protocol's version and docs/wire-format.md.

#include "support/stage.hpp"

namespace tandem::test::pinned {

TEST_CASE("the bytes of a whole session are pinned") {
  Schema schema;
  const auto at = schema.add<Vec2>("at", {.precision = 0.5});
  const auto tag = schema.add<std::string>("tag", {.owner_writes = true});
  const auto bag = schema.add<List<int>>("bag");
  MemoryNetwork network;
  Server server(schema, {.network = &network, .checks_per_second = 0});
  Client client(schema, {.network = &network});
  std::string transcript;
  network.set_tap([&](const MemoryNetwork::Datagram& datagram) {
    const bool is_down = datagram.direction == Direction::to_client;
    transcript += is_down ? "\nS " : "\nC ";
    for (std::size_t i = 0; i < datagram.bytes.size(); ++i) {
      const bool is_token = is_down && datagram.bytes[0] == 0 && i >= 2 && i < 18;
      for (const int shift : {4, 0}) transcript += is_token ? 'x' : "0123456789abcdef"[datagram.bytes[i] >> shift & 15];
    }
  });
  const auto step = [&] {
    server.poll();
    server.tick();
    network.advance(33ms);
    client.poll();
  };
  REQUIRE(server.listen(Stage::address));
  REQUIRE(client.connect(Stage::address));
  Entity& orc = server.entities().create("orc");
  orc.set(at, {1, -1});
  orc.edit(bag).push_back(5);
  server.on_connected([&](ClientId id) { orc.set_owner(id); });
  const Command<int, bool> roll{"roll"};
  server.messages().on(roll, [](const Request&, int sides) { return sides == 6; });

  for (int tick = 0; tick < 3; ++tick) step();
  for (int x = 2; x < 6; ++x) {
    orc.set(at, {static_cast<float>(x), -1});
    step();
  }
  orc.edit(bag).push_back(-7);
  server.messages().send(To::viewers_of(orc.id()), Event<>{"hit"}, {{"by", 3}});
  server.messages().send(To::everyone(), Event<bool>{"fx", Delivery::unreliable}, true);
  client.messages().ask(roll, 6, orc.id(), [](const Result<bool>&) {});
  client.entities().find(orc.id())->set(tag, "hi");
  for (int tick = 0; tick < 2; ++tick) step();
  server.entities().destroy(orc.id());
  step();
  network.set_tap({});

  CHECK(transcript == R"(
C 00020000
S 0001xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx013c808004
S 060000000000000000370036000308026174000001000000000000e03f0000000000000000000c0374616700010000000f03626167000002000000000001036f726302001ec1e200010a0082160e00010a00
C 0300000000000000000000000000
S 07000000010037000000000003000202000300
C 01010004
S 280200100100020803
C 01020008
S 3003005f9b6200
C 0103000c
S 380400afe330
C 01040010
S 400500afe330
C 01050014
S 0606003a00000000001400090507036869740262790906381001010101020608000c09000004026678000101500100020814030100010d
S 0207004e0000000000070006050402667800
C 0307001801000000000000002d0008050604726f6c6c000606090101020c1305110c74616e64656d2e77726974650374616708060901020c026869
S 0701000408005500000000001d0002070804050200000906320102010103010103050100060612020101040900d001000204081403026869
C 01080018
S 06090072000000000003000207090a001400
C 01090018)");
}

}  // namespace tandem::test::pinned
