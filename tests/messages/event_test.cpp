#include <random>

#include <tandem/cereal.hpp>

#include "support/stage.hpp"

namespace tandem::test::events {

struct Hit {
  EntityId victim;
  int number = 0;
  void serialize(auto& archive) { archive(victim, number); }
};

const Event<Hit> hit{"hit"};
const Event<int> ping{"ping"};

TEST_CASE("100,000 reliable events arrive once, in order, each after its state") {
  Stage stage;
  Player& player = stage.join();
  const std::vector<Entity*> entities = stage.spawn_many(300);
  stage.network.set_conditions({.latency = 75ms, .jitter = 20ms, .loss = 0.05, .duplicate = 0.02, .seed = 11});
  int next = 0;
  int out_of_order = 0;
  int early = 0;
  player.messages().on(hit, [&](const Hit& event) {
    out_of_order += event.number != next++ ? 1 : 0;
    const Entity* victim = player.entities().find(event.victim);
    early += victim == nullptr || victim->get(stage.mana) < event.number ? 1 : 0;
  });
  std::mt19937 random(1);
  for (int number = 0; number < 100'000; ++number) {
    Entity& victim = *entities[random() % entities.size()];
    stage.server->messages().send(To::client(player.id()), hit, {victim.id(), number});
    victim.set(stage.mana, number);
    if (number % 250 == 0) stage.step();
  }
  stage.settle();
  CHECK(next == 100'000);
  CHECK(out_of_order == 0);
  CHECK(early == 0);
}

TEST_CASE("an event waits for state that the budget, or its size, holds back") {
  Stage stage;
  Player& player = stage.join();
  Entity& chest = stage.spawn();
  Lines happened;
  player.entities().on_created([&](Entity&) { happened.emplace_back("created"); });
  const Event<> opened{"opened"};
  player.messages().on(opened, [&](const Row&) {
    happened.emplace_back("opened");
    CHECK(player.copy_of(chest).get(stage.name).size() == 30'000);
  });
  stage.server->pacing().set_budget(player.id(), 20'000);
  chest.set(stage.name, std::string(30'000, 'x'));
  SUBCASE("named by its recipients") { stage.server->messages().send(To::viewers_of(chest.id()), opened); }
  SUBCASE("named in a list") {
    stage.server->messages().send(To::everyone(), opened, {{"all", List<EntityId>{chest.id()}}});
  }
  stage.settle();
  CHECK(happened == Lines{"created", "opened"});
  CHECK(player.stats().desyncs == 0);
}

TEST_CASE("an event does not wait for an entity that is hidden, or goes before it arrives") {
  Stage stage;
  Player& player = stage.join();
  int hits = 0;
  player.messages().on(hit, [&](const Hit&) { ++hits; });
  Entity& ghost = stage.spawn();
  ghost.set(stage.name, std::string(500'000, 'x'));
  stage.server->messages().send(To::everyone(), hit, {ghost.id()});
  stage.visible = [](ClientId, const Entity&) { return false; };
  SUBCASE("hidden") {}
  SUBCASE("hidden while in transit") { stage.step(2); }
  stage.interest().set_visibility(ghost.id(), Visibility::hidden);
  stage.settle();
  CHECK(hits == 1);
  CHECK(player.created.empty());
}

TEST_CASE("an event on a clean link is handled as soon as it arrives") {
  Stage stage;
  Player& player = stage.join();
  Entity& orc = stage.spawn();
  stage.network.set_conditions({.latency = 100ms});
  stage.step(2 * second);
  int hits = 0;
  player.messages().on(hit, [&](const Hit&) { ++hits; });
  orc.set(stage.health, 1);
  stage.step();
  stage.server->messages().send(To::everyone(), hit, {orc.id()});
  CHECK(stage.step_until([&] { return hits == 1; }) <= 4);
}

TEST_CASE("events reach one client, a room, all, or whoever sees an entity") {
  Stage stage;
  std::array<std::vector<int>, 3> heard;
  Entity& orc = stage.spawn();
  for (std::vector<int>& numbers : heard) stage.join().messages().on(ping, [&](int n) { numbers.push_back(n); });
  const auto id = [&](std::size_t player) { return stage.players[player].id(); };
  REQUIRE(stage.interest().watch(id(0), Vec3{}, 10));
  REQUIRE(stage.interest().watch(id(1), Vec3{500, 0, 0}, 10));
  stage.interest().set_scope(id(2), Scope::everywhere);
  stage.interest().join(id(1), RoomId(4));
  ServerMessages& messages = stage.server->messages();
  messages.send(To::client(id(2)), ping, 1);
  messages.send(To::room(RoomId(4)), ping, 2);
  messages.send(To::everyone(), ping, 3);
  messages.send(To::viewers_of(orc.id()), ping, 4);
  stage.step();
  stage.interest().set_visibility(orc.id(), RoomId(4), Visibility::shown);
  stage.interest().set_visibility(orc.id(), id(2), Visibility::hidden);
  messages.send(To::viewers_of(orc.id()), ping, 5);
  stage.step();
  stage.world().on_destroyed([&](Entity& entity, Removal) { messages.send(To::viewers_of(entity.id()), ping, 6); });
  stage.world().destroy(orc.id());
  stage.settle();
  CHECK(heard[0] == std::vector{3, 4, 5, 6});
  CHECK(heard[1] == std::vector{2, 3, 5, 6});
  CHECK(heard[2] == std::vector{1, 3, 4});
  CHECK(!messages.send(To::client(ClientId(99)), ping, 7));
}

TEST_CASE("an event is in none of the bytes sent to other clients") {
  Stage stage;
  Player& friendly = stage.join();
  Player& other = stage.join();
  stage.recording = true;
  stage.server->messages().send(To::client(friendly.id()), Event<>{"whisper"}, {{"password", "swordfish"}});
  stage.server->messages().send(To::everyone(), ping, 1);
  stage.settle();
  for (const char* secret : {"whisper", "password", "swordfish"}) {
    CHECK(mentions(friendly.wiretap, secret));
    CHECK(!mentions(other.wiretap, secret));
  }
}

TEST_CASE("an event sent from on_created follows the client's on_created") {
  Stage stage;
  Player& player = stage.join();
  stage.world().on_created(
      [&](Entity& entity) { stage.server->messages().send(To::viewers_of(entity.id()), ping, 1); });
  Lines happened;
  player.entities().on_created([&](Entity& entity) { happened.push_back(std::to_string(entity.get(stage.health))); });
  player.messages().on(ping, [&](int) { happened.emplace_back("ping"); });
  stage.spawn();
  stage.step_losing(Direction::to_client);
  stage.settle();
  CHECK(happened == Lines{"100", "ping"});
}

TEST_CASE("a client that is applying or held gets only the reliable events that are meant for it") {
  Stage stage({.max_queued_bytes = 4096});
  ClientId id;
  Admission& admission = stage.server->admission();
  admission.set_hook([&](const Applicant& applicant) { id = applicant.client; });
  stage.server->on_connected([&](ClientId client) { admission.hold(client); });
  ServerMessages& messages = stage.server->messages();
  Player& player = stage.connect();
  std::vector<int> heard;
  player.messages().on(ping, [&](int n) { heard.push_back(n); });
  int commands = 0;
  messages.on(Command<>{"early"}, [&](const Request&, const Row&) { ++commands; });
  player.messages().send(Command<>{"early"});
  stage.step_until([&] { return bool(id); });
  for (int n = 1; n <= 2; ++n) {
    const EntityId secret = stage.spawn().id();
    stage.interest().set_visibility(secret, Visibility::hidden);
    messages.send(To::viewers_of(secret), ping, -1);
    messages.send(To::client(id), ping, n);
    stage.step();
    stage.world().destroy(secret);
    admission.accept(id);
    stage.step(5);
  }
  CHECK((!player.synced() && heard.empty() && commands == 0));
  SUBCASE("until it is released") {
    admission.release(id);
    stage.settle();
    CHECK(heard == std::vector{1, 2});
    CHECK(commands == 1);
  }
  SUBCASE("or redirected") {
    stage.server->redirect(id, "127.0.0.1:1");
    stage.step_until([&] { return player.state() == ClientState::connecting; }, 5);
  }
  SUBCASE("or too much waits for it") {
    for (int n = 0; n < 100; ++n) messages.send(To::client(id), ping, n);
    stage.step(3);
    CHECK(player.ended_as(ReasonCode::limit_exceeded));
  }
}

TEST_CASE("an event follows a removal while the view is sent afresh") {
  Stage stage;
  Schema own;
  Player& player = stage.sync(stage.connect_with(own));
  const EntityId doomed = stage.spawn_many(20'000).back()->id();
  stage.settle();
  int hits = 0;
  player.messages().on(hit,
                       [&](const Hit& event) { hits += player.entities().find(event.victim) == nullptr ? 1 : 100; });
  own.add<int>("health");
  stage.step_until([&] { return !player.synced(); });
  stage.step();
  stage.world().destroy(doomed);
  stage.server->messages().send(To::everyone(), hit, {doomed});
  stage.settle();
  CHECK(hits == 1);
}

TEST_CASE("any number of names work") {
  Stage stage;
  Player& player = stage.join();
  int sum = 0;
  for (int n = 0; n < 1500; ++n) {
    const Event<int> event{"event " + std::to_string(n)};
    player.messages().on(event, [&, n](int body) { sum += body == n ? 1 : 0; });
    for (int twice = 0; twice < 2; ++twice) stage.server->messages().send(To::everyone(), event, n);
  }
  stage.settle();
  CHECK(sum == 3000);
}

TEST_CASE("a client is told when the budget, and not loss, holds updates back") {
  Stage stage;
  Player& player = stage.join();
  const std::vector<Entity*> entities = stage.spawn_many(500);
  stage.settle();
  CHECK(player.stats().updates_deferred == 0);
  stage.server->pacing().set_budget(player.id(), 4000);
  for (int tick = 0; tick < second; ++tick) {
    for (Entity* entity : entities) entity->set(stage.mana, tick * tick * tick);
    stage.step();
  }
  CHECK(player.stats().updates_deferred > 5000);
  CHECK(player.stats().loss_in == 0);
}

}  // namespace tandem::test::events
