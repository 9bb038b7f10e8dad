// Well-formed bytes that no correct peer sends, and with which a few would cost the other side a great deal.

#include "endpoint/protocol.hpp"
#include "support/endpoint.hpp"
#include "support/stage.hpp"
#include "wire/catalog.hpp"
#include "wire/record.hpp"
#include "wire/value.hpp"

namespace tandem::test {
namespace {

using endpoint::compose;
using endpoint::Topic;
using wire::ItemKind;

template <class Item>
std::string written(const Item& item) {
  std::string bytes;
  OutputArchive out(bytes);
  item.write(out);
  return bytes;
}

/// One side of a session that sends whatever it is told to, and acknowledges nothing.
class Forger {
 public:
  std::string packet_of_items(Tick tick, const std::string& items) {
    return header(messaging::flag::items) + number(tick, 2) + items;
  }

  std::string packet_of_messages(const Texts& messages) {
    for (const std::string& message : messages) stream_.write(message);
    const wire::Segment segment = stream_.take(1000);
    const std::string bytes(stream_.bytes(segment));
    stream_.delivered(segment);
    return header(messaging::flag::segment) + number(segment.offset, 6) + number(segment.size, 2) + bytes;
  }

 private:
  static std::string number(std::uint64_t value, std::size_t size) {
    return {reinterpret_cast<const char*>(&value), size};
  }
  std::string header(unsigned flags) { return number(flags, 1) + number(sequence_++, 2); }

  std::uint64_t sequence_ = 0;
  messaging::StreamWriter stream_;
};

/// A real client of a forged server.
struct Victim : Game {
  static constexpr Tick start = 1'000'000;
  static constexpr EntityId id{7};

  Victim() {
    REQUIRE(player.connect(Stage::address));
    welcome(schema);
  }

  /// Begins a new session.
  void welcome(const Schema& told) {
    for (int i = 0; i < 3; ++i) send({});
    forger = {};
    send(endpoint::Welcome{ClientId(1), endpoint::random_token(), start, 30}.write());
    wire::Catalog catalog;
    catalog.follow(told);
    tell({compose(Topic::catalog, [&](auto& out) { catalog.save_additions(out, {}); })});
  }

  void send(const std::string& datagram) {
    if (!datagram.empty()) server.send(server.opened.back(), datagram);
    network.advance(datagram.empty() ? 300ms : 1ms);
    player.poll();
    server.poll();
  }
  void show(Tick tick, const std::string& bytes) { send(forger.packet_of_items(tick, bytes)); }
  void tell(const Texts& messages) { send(forger.packet_of_messages(messages)); }

  MemoryNetwork network;
  Endpoint server{transport::listen(Stage::address, {.network = &network})};
  Player player{std::nullopt, {.network = &network, .max_properties = 20}};
  Forger forger;
  const std::string synced = compose(Topic::synced, [](auto& out) { out(0U); });
};

}  // namespace

TEST_CASE_FIXTURE(Victim, "a record in pieces is of the entity that they name, is all of them, and takes no seat") {
  wire::RecordHeader header{.kind = ItemKind::spawn, .life = {id}};
  std::string tail;
  bool is_sound = false;
  SUBCASE("a sound one") { is_sound = true; }
  SUBCASE("another entity's would be kept, and read again for each piece") { header.life.id = EntityId(8); }
  SUBCASE("an index would need tuples for every tick of its age") { header.net_index = 0; }
  SUBCASE("bytes are left over") { tail = "?"; }
  const std::string record = written(header) + tail;
  show(start, written(wire::Fragment{{id}, start - 1, record.size(), 0, record}));
  CHECK(player.ended_as(ReasonCode::malformed) == !is_sound);
  CHECK(player.entities().size() == (is_sound ? 1 : 0));
}

TEST_CASE_FIXTURE(Victim, "new sessions cannot grow a client's schema past max_properties") {
  bool grows_types = false;
  SUBCASE("properties") {}
  SUBCASE("types") { grows_types = true; }
  for (int session = 0; session < 30 && player.endings.empty(); ++session) {
    Schema other;
    const std::string fresh = std::to_string(session);
    grows_types ? void(other.find_or_add_type(fresh)) : void(other.add<int>(fresh));
    server.wire->close(server.opened.back(), {ReasonCode::timed_out});
    welcome(other);
  }
  REQUIRE(player.ended_as(ReasonCode::limit_exceeded));
  CHECK(mentions(player.endings[0].text, "max_properties"));
  CHECK((grows_types ? player.schema().type_count() : player.schema().property_count()) == 20);
}

TEST_CASE_FIXTURE(Victim, "an edit of a collection that is absent is a desync, and copies no default") {
  tell({synced});
  show(start + 1, written(wire::RecordHeader{.kind = ItemKind::spawn, .life = {id}}));
  std::string update = written(wire::RecordHeader{.life = {id}, .valued = {PropertyId(items).index}});
  OutputArchive out(update);
  out.write_varint(1);
  wire::write_edit(out, {ValueTraits<List<int>>::type}, {.value = 5}, 0);
  show(start + 2, update);
  CHECK(player.entities().find(id)->properties().empty());
  CHECK(player.stats().desyncs == 1);
}

TEST_CASE_FIXTURE(Victim, "code tables, which are dear to load, come one set at a time") {
  const std::string codes = compose(Topic::codes, [](auto& out) { out(0U); });
  tell({codes});
  tell({codes});
  CHECK(player.endings.empty());
  tell({codes, codes});
  CHECK(player.ended_as(ReasonCode::malformed));
}

TEST_CASE_FIXTURE(Victim, "reports of desyncs do not pile up for a server that takes none") {
  for (int i = 0; i < 10'000 && player.endings.empty(); ++i) {
    tell({synced});
    show(start, written(wire::Check{.entities = 1}));
  }
  CHECK(player.ended_as(ReasonCode::malformed));
}

TEST_CASE_FIXTURE(Stage, "a client that keeps reporting desyncs is synced afresh once a second") {
  Endpoint rogue(transport::connect(address, {.network = &network}));
  rogue.poll();
  step();
  rogue.poll();
  rogue.send(0, endpoint::Hello().write());
  wire::DeliveryListener fates;
  messaging::Channel channel;
  Forger forger;
  for (int tick = 0; tick < 5 * second; ++tick) {
    step();
    rogue.poll();
    for (const std::string& packet : std::exchange(rogue.received[0], {})) {
      if (!endpoint::is_greeting(packet)) channel.receive(packet, network.now(), fates);
    }
    while (const auto message = channel.incoming().read(1000)) {
      if (static_cast<Topic>(message->front()) == Topic::synced)
        rogue.send(0, forger.packet_of_messages({compose(Topic::desync, [](auto&) {})}));
    }
  }
  CHECK(rogue.closed.empty());
  CHECK(server->stats().total().desyncs >= 5);
  CHECK(server->stats().total().desyncs <= 6);
}

TEST_CASE_FIXTURE(Stage, "a client that acknowledges no removals is told of no more entities until it does") {
  const std::vector<Entity*> doomed = spawn_many(17'000);
  const Player& player = join();
  settle();
  for (Entity* entity : doomed) world().destroy(entity->id());
  step_losing(Direction::to_server, 3 * second);
  const Entity& newcomer = spawn();
  step_losing(Direction::to_server, 10 * second);
  CHECK_FALSE(player.has(newcomer));
  settle();
}

}  // namespace tandem::test
