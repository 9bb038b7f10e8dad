// Transports that a game supplies, and several on one server.

#include <atomic>
#include <map>
#include <random>
#include <thread>

#include "support/relay.hpp"
#include "support/stage.hpp"
#include "transport/connection/protocol.hpp"

namespace tandem::test {
namespace {

using Remote = Transport::Remote;
using Datagram = std::vector<std::uint8_t>;

/// Passes datagrams between accounts, of which the server's is 0. A client keeps its account when it dials again.
struct Exchange {
  std::size_t payload_size = 1200;
  std::size_t max_connections = 100;
  unsigned percent_spoiled = 0;  ///< This many are lost, and as many again are duplicated, reordered and damaged.
  bool is_cut = false;
  bool tells_of_cut = false;

  std::map<Remote, std::deque<std::pair<Remote, Datagram>>> inboxes;
  std::vector<Datagram> sent_to_server;
  std::string wiretap;
  std::size_t longest = 0;
  std::vector<Remote> forgotten;
  std::minstd_rand random{1};
};

class ExchangeTransport final : public Transport {
 public:
  ExchangeTransport(Exchange& exchange, Remote account) : exchange_(exchange), account_(account) {}

  std::size_t payload_size() const override { return exchange_.payload_size; }
  std::size_t max_connections() const override { return exchange_.max_connections; }
  void forget(Remote client) override { exchange_.forgotten.push_back(client); }
  Result<bool> is_ready() const override {
    if (exchange_.is_cut && exchange_.tells_of_cut) return Error{ErrorCode::io, "the socket was closed"};
    return true;
  }

  void receive(Receiver& receiver) override {
    for (const auto& [from, bytes] : std::exchange(exchange_.inboxes[account_], {})) receiver.on_datagram(from, bytes);
  }

  void send(Remote to, Bytes bytes) override {
    const auto happens = [&] { return exchange_.random() % 100 < exchange_.percent_spoiled; };
    Datagram datagram(bytes.begin(), bytes.end());
    exchange_.wiretap.append(bytes.begin(), bytes.end());
    exchange_.longest = std::max(exchange_.longest, bytes.size());
    if (to == 0) exchange_.sent_to_server.push_back(datagram);
    if (exchange_.is_cut || happens()) return;
    if (happens()) datagram[exchange_.random() % datagram.size()] ^= 4;
    auto& inbox = exchange_.inboxes[to];
    inbox.emplace(happens() ? inbox.begin() : inbox.end(), account_, datagram);
    if (happens()) inbox.emplace_back(account_, datagram);
  }

 private:
  Exchange& exchange_;
  Remote account_;
};

/// The server listens on the stage's network too, whose clock everything keeps.
struct Exchanged : Exchange, Stage {
  using Stage::Stage;

  void listen() { REQUIRE(server->listen(std::make_unique<ExchangeTransport>(*this, 0))); }

  Player& dial(Remote account, ClientOptions options = {}) {
    options.network = &network;
    Player& player = players.emplace_back(schema, options);
    REQUIRE(player.connect([this, account](std::string_view) -> Result<std::unique_ptr<Transport>> {
      ++dials;
      return {std::make_unique<ExchangeTransport>(*this, account)};
    }));
    return player;
  }

  int dials = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Exchanged, "a game's lossy transport is encrypted, and a session on it resumes") {
  percent_spoiled = 15;
  listen();
  Entity& chest = spawn();
  chest.set(name, "hidden treasure");
  Player& player = sync(dial(7, {.server_key = server->public_key()}));
  const ClientId id = player.id();
  settle();

  is_cut = true;
  step_until([&] { return player.state() == ClientState::resuming; });
  chest.set(name, "more hidden treasure");
  is_cut = false;
  settle();
  CHECK(player.id() == id);
  CHECK(player.stats().resumes == 1);
  CHECK(dials >= 2);
  CHECK(player.copy_of(chest).get(name) == "more hidden treasure");

  REQUIRE(server->disconnect(id, {ReasonCode::kicked, "no more treasure"}));
  step(15 * second);
  CHECK(player.ended_as(ReasonCode::kicked));
  CHECK(forgotten.back() == 7);
  CHECK_FALSE(mentions(wiretap, "treasure"));
}

TEST_CASE_FIXTURE(Exchanged, "a client whose transport tells of a cut resumes at once, and does not dial in a rush") {
  listen();
  Player& player = sync(dial(7));
  is_cut = tells_of_cut = true;
  step(1);
  CHECK(player.state() == ClientState::resuming);
  step(3 * second);
  CHECK(dials <= 1 + 3 * 4);
  is_cut = false;
  step(2 * second);
  CHECK(player.state() == ClientState::connected);
  CHECK(player.stats().resumes == 1);
}

TEST_CASE_FIXTURE(Exchanged, "a client resumes under an account whose old connection the server still holds") {
  listen();
  Player& player = sync(dial(7, {.timeout = 1s}));
  is_cut = true;
  step_until([&] { return player.state() == ClientState::resuming; });
  is_cut = false;
  CHECK(step_until([&] { return player.state() == ClientState::connected; }) < second);
  spawn();
  settle();
  CHECK(arrivals.size() == 1);
  CHECK(forgotten.empty());
}

TEST_CASE_FIXTURE(Exchanged, "old datagrams of an account neither disturb its connection nor open another") {
  listen();
  Player& player = sync(dial(7));
  player.disconnect();
  step(second);
  const std::vector<Datagram> recorded = sent_to_server;
  Player& again = sync(dial(7));
  for (const Datagram& datagram : recorded) {
    inboxes[0].emplace_back(7, datagram);
    inboxes[0].emplace_back(7, Datagram());
    step();
  }
  step(15 * second);
  CHECK(again.state() == ClientState::connected);
  CHECK(again.stats().resumes == 0);
  CHECK(arrivals.size() == 2);
}

TEST_CASE_FIXTURE(Exchanged, "packets are sized to each client's transport") {
  SUBCASE("the least") { payload_size = Transport::least_payload_size; }
  SUBCASE("a larger one") { payload_size = 1400; }
  SUBCASE("more than is used") { payload_size = 65'000; }
  listen();
  const std::vector<Entity*> crowd = spawn_many(2000);
  crowd[0]->set(name, std::string(20'000, 'n'));
  dial(7);
  connect();
  settle();
  for (int tick = 0; tick < second; ++tick, step()) {
    for (Entity* entity : crowd) entity->set(health, static_cast<int>(random() % 100'000));
    server->messages().send(To::everyone(), Event<std::string>{"news"}, std::string(3000, 'e'));
  }
  settle();
  const std::size_t most = std::min(payload_size, Transport::largest_payload_size);
  CHECK(longest <= most);
  CHECK(longest > most - 10);
  CHECK(arrivals.size() == 2);
  CHECK(departures.empty());
}

TEST_CASE_FIXTURE(Exchanged, "a transport that cannot serve is refused by name") {
  payload_size = Transport::least_payload_size - 1;
  const Result<void> narrow = server->listen(std::make_unique<ExchangeTransport>(*this, 0));
  REQUIRE_FALSE(narrow);
  CHECK(mentions(narrow.error().message, "at least 1166"));
  CHECK_FALSE(server->listen(std::unique_ptr<Transport>()));
  CHECK_FALSE(server->listen("127.0.0.1:1"));

  Player& player = players.emplace_back(schema, ClientOptions{.network = &network});
  CHECK_FALSE(player.connect(Dialer()));
  CHECK_FALSE(player.connect([](std::string_view) -> Result<std::unique_ptr<Transport>> {
    return Error{ErrorCode::io, "not signed in"};
  }));
  CHECK(mentions(player.log, "not signed in"));
  join();
}

TEST_CASE_FIXTURE(Exchanged, "a full transport and a wrong key are named, and other transports have room") {
  max_connections = 1;
  listen();
  const Player& misled = dial(6, {.server_key = ServerSecretKey::generate().public_key()});
  step(second);
  sync(dial(7));
  const Player& late = dial(8);
  join();
  settle();
  CHECK(misled.ended_as(ReasonCode::wrong_server_key));
  CHECK(late.ended_as(ReasonCode::server_full));
  CHECK(arrivals.size() == 2);
}

TEST_CASE("a LocalTransport carries a datagram of the size that it states, so a game's own can wrap it") {
  struct Sizes final : Transport::Receiver {
    void on_datagram(Remote /*from*/, Transport::Bytes datagram) override { all.push_back(datagram.size()); }
    std::vector<std::size_t> all;
  } sizes;
  LocalTransport local;
  const std::unique_ptr<Transport> client = *local.dialer("");
  for (const auto type : {transport::DatagramType::handshake, transport::DatagramType::data})
    client->send(0, Datagram(client->payload_size(), static_cast<std::uint8_t>(type)));
  local.server->receive(sizes);
  CHECK(sizes.all == std::vector(2, client->payload_size()));
}

TEST_CASE("a local player needs no socket, beside players on UDP") {
  const Game game;
  Server server(game.schema);
  LocalTransport local;
  REQUIRE(server.listen(std::move(local.server)));
  CHECK(server.port() == 0);
  Entity& chest = server.entities().create();
  chest.set(game.health, 5);

  Player host(game.schema, {.server_key = server.public_key()});
  Player guest(game.schema, {});
  const auto run_until = [&](const std::function<bool()>& done) {
    return eventually([&] {
      server.poll();
      server.tick();
      host.poll();
      guest.poll();
      return done();
    });
  };
  REQUIRE(host.connect(local.dialer));
  REQUIRE(run_until([&] { return host.synced(); }));

  REQUIRE(server.listen("127.0.0.1:0"));
  REQUIRE(guest.connect("127.0.0.1:" + std::to_string(server.port())));
  chest.set(game.health, 6);
  REQUIRE(run_until([&] { return guest.synced() && server.settled(); }));
  CHECK(host.copy_of(chest).get(game.health) == 6);
  CHECK(guest.copy_of(chest).get(game.health) == 6);
  CHECK(host.id() != guest.id());

  server.close();
  REQUIRE(run_until([&] { return !host.endings.empty() && !guest.endings.empty(); }));
  CHECK(host.ended_as(ReasonCode::server_closed));
  CHECK(guest.ended_as(ReasonCode::server_closed));
}

TEST_CASE("neither side waits for the other on its own thread when it leaves, and its last message arrives") {
  struct Counted final : Transport {
    Counted(std::unique_ptr<Transport> wrapped, int& count) : inner(std::move(wrapped)), polls(count) {}
    std::size_t payload_size() const override { return inner->payload_size(); }
    bool is_in_process() const override { return true; }
    void send(Remote to, Bytes bytes) override { inner->send(to, bytes); }
    void receive(Receiver& receiver) override {
      ++polls;
      inner->receive(receiver);
    }
    std::unique_ptr<Transport> inner;
    int& polls;
  };
  const Game game;
  int polls = 0;
  int farewells = 0;
  Server server(game.schema);
  LocalTransport local;
  REQUIRE(server.listen(std::make_unique<Counted>(std::move(local.server), polls)));
  std::optional<Player> host(std::in_place, game.schema, ClientOptions{});
  REQUIRE(host->connect([&](std::string_view address) -> Result<std::unique_ptr<Transport>> {
    return {std::make_unique<Counted>(*local.dialer(address), polls)};
  }));
  server.messages().on(Command<>{"farewell"}, [&](const Request&, const Row&) { ++farewells; });
  host->messages().on(Event<>{"farewell"}, [&](const Row&) { ++farewells; });
  REQUIRE(eventually([&] {
    server.poll();
    server.tick();
    host->poll();
    return host->synced();
  }));

  polls = 0;
  SUBCASE("the server") {
    REQUIRE(server.messages().send(To::everyone(), Event<>{"farewell"}));
    server.close();
    CHECK(polls == 0);
    host->poll();
    CHECK(host->ended_as(ReasonCode::server_closed));
  }
  SUBCASE("the client") {
    REQUIRE(host->messages().send(Command<>{"farewell"}));
    host.reset();
    CHECK(polls == 0);
    server.poll();
    CHECK(server.clients().empty());
  }
  CHECK(farewells == 1);
}

TEST_CASE("a local player may be on another thread, and may simulate a bad link") {
  const Game game;
  LocalTransport local;
  std::atomic<bool> is_done = false;
  std::thread serving([&, schema = Game().schema] {
    Server server(schema);
    server.entities().create();
    if (!server.listen(std::move(local.server))) return;
    eventually([&] {
      server.poll();
      server.tick();
      return is_done.load();
    });
  });
  Player host(game.schema, {.simulate = LinkConditions{.latency = 10ms, .loss = 0.2, .duplicate = 0.2, .seed = 3}});
  CHECK(host.connect(local.dialer));
  eventually([&] {
    host.poll();
    return host.synced() || !host.endings.empty();
  });
  is_done = true;
  serving.join();
  CHECK(host.entities().size() == 1);
}

}  // namespace tandem::test
