// All that a side sends keeps its order, leaves before a close, and belongs to its own session.

#include <numeric>

#include "support/stage.hpp"

namespace tandem::test::order {

struct Talk : Stage {
  Talk() { listen_to_commands(); }
  void listen_to_commands() {
    server->messages().on(say, [this](const Request&, int number) { said.push_back(number); });
  }
  Player& listener() {
    Player& player = join();
    player.messages().on(tell, [this](int number) { told.push_back(number); });
    return player;
  }
  static std::vector<int> up_to(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  Key<std::string> title = schema.add<std::string>("title", {.owner_writes = true});
  const Command<int> say{"say"};
  const Event<int> tell{"tell"};
  std::vector<int> said, told;
};

TEST_CASE_FIXTURE(Talk, "writes and commands arrive in the order in which they were made") {
  Player& player = join();
  Entity& cart = spawn();
  Entity& horse = spawn();
  for (Entity* entity : {&cart, &horse}) entity->set_owner(player.id());
  settle();
  std::vector<std::string> story;
  server->messages().check_writes(title, [&](const Entity&, const std::string& text) {
    story.push_back(text);
    return true;
  });
  const Command<> give_up{"give_up"};
  server->messages().on(give_up, [&](const Request& request, const Row&) {
    story.emplace_back("given up");
    request.target->set_owner({});
  });
  player.copy_of(horse).set(title, "horse");
  player.copy_of(cart).set(title, "cart");
  player.messages().send(give_up, {}, cart.id());
  player.copy_of(horse).set(title, "pony");
  step();
  settle();
  CHECK(story == std::vector<std::string>{"horse", "cart", "given up", "pony"});
}

TEST_CASE_FIXTURE(Talk, "events arrive before the reason, however the link behaves") {
  Player& player = listener();
  const Entity& sign = spawn();
  interest().join(player.id(), RoomId(1));
  settle();
  SUBCASE("on a clean link") {}
  SUBCASE("on a bad link") { network.set_conditions(bad_link); }
  const std::array recipients{To::client(player.id()), To::everyone(), To::room(RoomId(1)), To::viewers_of(sign.id())};
  for (const int number : up_to(2000)) server->messages().send(recipients.at(number % 4), tell, number);
  server->messages().send(To::room(RoomId(2)), tell, -1);
  player.on_disconnected([&](const Reason&) { CHECK(told == up_to(2000)); });
  REQUIRE(server->disconnect(player.id(), {ReasonCode::kicked, "bye"}));
  step();
  CHECK(departures.size() == 1);
  step_until([&] { return !player.endings.empty(); });
  CHECK(player.ended_as(ReasonCode::kicked));
}

TEST_CASE_FIXTURE(Talk, "an event for the viewers of an entity that was just destroyed arrives before the reason") {
  const EntityId id = spawn().id();
  Player& player = listener();
  world().destroy(id);
  server->messages().send(To::viewers_of(id), tell, 7);
  server->disconnect(player.id());
  step(second);
  CHECK(told == std::vector{7});
}

TEST_CASE_FIXTURE(Talk, "events leave before the server closes") {
  Player& player = listener();
  server->messages().send(To::everyone(), tell, 0);
  server->close();
  step_until([&] { return !player.endings.empty(); });
  CHECK(told == up_to(1));
}

TEST_CASE_FIXTURE(Talk, "a client that is turned away as it joins gets its event, unless it is held") {
  bool holds = false;
  SUBCASE("not held") {}
  SUBCASE("held") { holds = true; }
  server->on_connected([&](ClientId who) {
    if (holds) server->admission().hold(who);
    server->messages().send(To::client(who), tell, 0);
    server->disconnect(who);
  });
  int to_lose = 1;  // The welcome.
  tap = [&](MemoryNetwork::Datagram& datagram) {
    datagram.drop = datagram.direction == Direction::to_client && to_lose-- > 0;
  };
  Player& player = connect();
  player.messages().on(tell, [this](int number) { told.push_back(number); });
  step_until([&] { return !player.endings.empty(); });
  CHECK(told == up_to(holds ? 0 : 1));
}

TEST_CASE_FIXTURE(Talk, "commands and writes are handled before the client is reported gone") {
  Player& player = join();
  Entity& hero = spawn();
  hero.set_owner(player.id());
  settle();
  bool polls_on = true;
  SUBCASE("if it never polls again") { polls_on = false; }
  SUBCASE("on a bad link") { network.set_conditions(bad_link); }
  // More than one tick handles.
  for (const int number : up_to(600)) player.messages().send(say, number);
  player.copy_of(hero).set(title, "gone fishing");
  player.disconnect();
  player.stalled = !polls_on;
  step_until([&] { return !departures.empty(); }, 5 * second);
  CHECK(departures[0].second.code == ReasonCode::client_left);
  CHECK(said == up_to(600));
  CHECK(hero.get(title) == "gone fishing");
}

TEST_CASE_FIXTURE(Talk, "the last commands of one session go before those of the next") {
  Player& player = join();
  player.messages().send(say, 0);
  tap = [](MemoryNetwork::Datagram& datagram) { datagram.drop = true; };
  player.disconnect();
  tap = {};
  REQUIRE(player.connect(address));
  player.messages().send(say, 1);
  step(2 * second);
  CHECK(said == up_to(2));
}

TEST_CASE_FIXTURE(Talk, "what waits for a session that cannot be resumed is not sent to the next") {
  Player& player = join();
  cut(player);
  step_until([&] { return player.state() == ClientState::resuming; });
  std::optional<ErrorCode> outcome;
  player.messages().send(say, 0);
  player.messages().ask(say, 1, {},
                        [&](const Result<Row>& reply) { outcome = reply ? ErrorCode{} : reply.error().code; });
  restart();
  listen_to_commands();
  mend(player);
  settle();
  step(second);
  CHECK(outcome == ErrorCode::invalid_state);
  CHECK(said.empty());
}

TEST_CASE_FIXTURE(Talk, "a command that is aimed at one server's entity does not follow a redirect") {
  Player& player = listener();
  const Entity& hero = spawn();
  Server other(schema, {.network = &network});
  REQUIRE(other.listen("127.0.0.1:7778"));
  Entity& namesake = other.entities().create();
  REQUIRE(namesake.id() == hero.id());
  other.on_connected([&](ClientId who) { namesake.set_owner(who); });
  other.messages().on(say, [this](const Request&, int number) { said.push_back(number); });
  player.messages().on(tell, [&](int) {
    player.messages().send(say, -1, hero.id());
    player.messages().send(say, 0);
  });
  server->messages().send(To::everyone(), tell);
  server->redirect(player.id(), "127.0.0.1:7778");
  for (int tick = 0; tick < second; ++tick) {
    step();
    other.poll();
    other.tick();
  }
  CHECK(said == up_to(1));
}

TEST_CASE_FIXTURE(Talk, "an event may name a local entity while the view is sent afresh") {
  Schema own;
  Player& player = sync(connect_with(own));
  spawn();
  EntityId marker;
  for (int i = 0; i < 200'000; ++i) {
    marker = world().create_local().id();
    player.entities().create_local();
  }
  const Event<EntityId> point{"point"};
  int handled = 0;
  player.messages().on(point, [&](EntityId) { ++handled; });
  own.add<int>("health");
  for (int tick = 0; tick < 2 * second; ++tick) {
    server->messages().send(To::everyone(), point, marker);
    step();
  }
  settle();
  CHECK(player.syncs == 2);
  CHECK(handled == 2 * second);
}

}  // namespace tandem::test::order
