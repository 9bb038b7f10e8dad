#include <map>

#include <tandem/cereal.hpp>

#include "support/stage.hpp"

namespace tandem::test::commands {

struct Purchase {
  std::string item;
  int count = 0;
  void serialize(auto& archive) { archive(item, count); }
};

const Command<Purchase, int> buy{"buy"};
const Command<> poke{"poke"};
const Command<int> number{"number"};

/// What came of asking, as text.
template <class Body, class Reply>
std::string outcome(Stage& stage, Player& player, const Command<Body, Reply>& command, const Body& body,
                    EntityId target = {}) {
  Lines answers;
  REQUIRE(player.messages().ask(command, body, target, [&](const Result<Reply>& reply) {
    answers.push_back(reply ? "done" : reply.error().message);
  }));
  stage.step_until([&] { return !answers.empty(); });
  stage.settle();
  REQUIRE(answers.size() == 1);
  return answers[0];
}

TEST_CASE("a command comes with its sender, and its reply follows what it did") {
  Stage stage;
  Player& player = stage.join();
  Entity& hero = stage.spawn();
  hero.set_owner(player.id());
  stage.settle();
  stage.network.set_conditions(bad_link);
  stage.server->messages().on(buy, [&](const Request& request, const Purchase& purchase) -> Result<int> {
    CHECK(request.sender == player.id());
    if (purchase.item != "potion") return Error{ErrorCode::not_found, "no " + purchase.item};
    request.target->set(stage.mana, request.target->get(stage.mana) + purchase.count);
    return request.target->get(stage.mana);
  });
  int replies = 0;
  for (int i = 1; i <= 200; ++i) {
    player.messages().ask(buy, {"potion", 1}, hero.id(), [&, i](const Result<int>& mana) {
      CHECK(*mana == i);
      CHECK(++replies == i);
      CHECK(player.copy_of(hero).get(stage.mana) >= i);
    });
    stage.step();
  }
  CHECK(outcome(stage, player, buy, {"sword", 1}, hero.id()) == "no sword");
  CHECK(replies == 200);
}

TEST_CASE("a command aimed at an entity needs its owner, or to be open and the entity in view") {
  Stage stage;
  Player& player = stage.join();
  Entity& door = stage.spawn();
  Entity& secret = stage.spawn();
  stage.interest().set_visibility(secret.id(), Visibility::hidden);
  stage.visible = [&](ClientId, const Entity& entity) { return &entity != &secret; };
  int handled = 0;
  const Command<> knock{.name = "knock", .open = true};
  for (const Command<>& command : {poke, knock})
    stage.server->messages().on(command, [&](const Request&, const Row&) { ++handled; });

  CHECK(mentions(outcome(stage, player, poke, {}, door.id()), "does not own"));
  CHECK(mentions(outcome(stage, player, Command<>{.name = "poke", .open = true}, {}, door.id()), "does not own"));
  CHECK(mentions(outcome(stage, player, knock, {}, secret.id()), "does not see"));
  CHECK(mentions(outcome(stage, player, knock, {}, EntityId(999)), "does not see"));
  CHECK(mentions(outcome(stage, player, Command<>{"dance"}, {}), "no command \"dance\""));
  CHECK(handled == 0);
  CHECK(outcome(stage, player, knock, {}, door.id()) == "done");
  CHECK(handled == 1);
}

TEST_CASE("a late command for a destroyed entity does not reach the one in its slot") {
  Stage stage;
  Player& player = stage.join();
  Entity& first = stage.spawn();
  first.set_owner(player.id());
  stage.settle();
  stage.server->messages().on(poke, [&](const Request&, const Row&) { FAIL_CHECK("it was handled"); });
  player.messages().send(poke, {}, first.id());
  stage.step_losing(Direction::to_server, 8);
  const EntityId stale = first.id();
  stage.world().destroy(stale);
  stage.step_losing(Direction::to_server, 2);
  stage.spawn().set_owner(player.id());
  CHECK(mentions(outcome(stage, player, poke, {}, stale), "does not own"));
}

TEST_CASE("named values of every kind arrive, and a body that does not decode is refused") {
  Stage stage;
  Player& player = stage.join();
  const Row values{{"at", Vec3{1, 2, 3}}, {"text", "zo\xc3\xab"}, {"many", List<int>{1, 2}}, {"none", {}}};
  stage.server->messages().on(poke, [&](const Request&, const Row& row) {
    CHECK(row == values);
    CHECK(value_in<Vec3>(row, "at") == Vec3{1, 2, 3});
    CHECK(!value_in<int>(row, "text"));
  });
  stage.server->messages().on(buy, [&](const Request&, const Purchase&) {
    FAIL_CHECK("it was handled");
    return 0;
  });
  CHECK(outcome(stage, player, poke, values) == "done");
  CHECK(mentions(outcome(stage, player, Command<>{"buy"}, values), "expected one"));
  Collection nested;
  nested.push_back(List<int>{1});
  CHECK(player.messages().send(poke, {{"nested", nested}}).error().code == ErrorCode::wrong_type);
  const Row cut_short{{"", Property::from_text(Kind::structure, "\x09pot")}};
  CHECK(mentions(outcome(stage, player, Command<>{"buy"}, cut_short), "longer than the bytes"));
}

TEST_CASE("reliable commands arrive once and in order across a resume, a tick's share at a time") {
  Stage stage({.timeout = 1s, .commands_per_tick = 50});
  Player& player = stage.connect({.timeout = 1s});
  int next = 0;
  int most = 0;
  std::map<Tick, int> each_tick;
  stage.server->messages().on(number, [&](const Request&, int n) {
    CHECK(n == next++);
    most = std::max(most, ++each_tick[stage.server->current_tick()]);
  });
  for (int n = 0; n < 2000; ++n) player.messages().send(number, n);
  stage.step_until([&] { return next > 0; });
  stage.cut(player);
  stage.step_until([&] { return player.state() == ClientState::resuming; });
  for (int n = 2000; n < 3000; ++n) player.messages().send(number, n);
  stage.network.set_conditions(player.link, bad_link);
  stage.step_until([&] { return next == 3000; });
  CHECK(player.stats().resumes >= 1);
  CHECK(most == 50);
}

TEST_CASE("unreliable messages are handled at most once, both ways") {
  Stage stage;
  Player& player = stage.join();
  stage.network.set_conditions({.latency = 30ms, .jitter = 30ms, .loss = 0.2, .duplicate = 0.5, .seed = 3});
  const Command<int> aim{"aim", Delivery::unreliable};
  const Event<int> spark{"spark", Delivery::unreliable};
  std::set<int> aims;
  std::set<int> sparks;
  stage.server->messages().on(aim, [&](const Request&, int n) { CHECK(aims.insert(n).second); });
  player.messages().on(spark, [&](int n) { CHECK(sparks.insert(n).second); });
  for (int n = 0; n < 500; ++n) {
    player.messages().send(aim, n);
    stage.server->messages().send(To::everyone(), spark, n);
    stage.step();
  }
  CHECK(player.stats().loss_in > 0.02);
  stage.settle();
  for (const std::size_t count : {aims.size(), sparks.size()}) CHECK((count > 350 && count < 480));
}

TEST_CASE("a message that is too large is refused at once, with the setting's name") {
  Stage stage({.max_message_bytes = 2000, .max_queued_bytes = 100'000});
  Player& player = stage.join();
  const Command<std::string> say{"say"};
  std::size_t longest = 0;
  stage.server->messages().on(say, [&](const Request&, const std::string& text) { longest = text.size(); });
  std::size_t size = 2000;
  while (!player.messages().send(say, std::string(size, 'x'))) --size;
  CHECK(mentions(player.log, "max_message_bytes"));
  stage.step_until([&] { return longest == size; });
  CHECK(size > 1950);
  CHECK(mentions(
      player.messages().send(Command<std::string>{"say", Delivery::unreliable}, std::string(1100, 'x')).error().message,
      "max_unreliable_bytes"));
  CHECK(mentions(stage.server->messages()
                     .send(To::everyone(), Event<std::string>{"said"}, std::string(60'000, 'x'))
                     .error()
                     .message,
                 "max_queued_bytes"));
}

TEST_CASE("a question gets one answer even if the session ends, and a last command is still handled") {
  Stage stage;
  Player& kicked = stage.join();
  Player& leaver = stage.join();
  Lines happened;
  stage.server->messages().on(poke, [&](const Request& request, const Row&) {
    happened.emplace_back("poke");
    stage.server->disconnect(request.sender);
  });
  stage.server->messages().on(number, [&](const Request&, int) { happened.emplace_back("number"); });
  int failures = 0;
  for (int i = 0; i < 2; ++i)
    kicked.messages().ask(poke, {}, {}, [&](const Result<Row>& reply) { failures += reply ? 0 : 1; });
  stage.step(5);
  leaver.messages().send(number, 1);
  leaver.disconnect();
  stage.step(5);
  CHECK(happened == Lines{"poke", "number"});
  CHECK(failures == 2);
  CHECK(!leaver.messages().send(number, 2));
}

TEST_CASE("a handler that throws refuses its own command and no other") {
  Stage stage;
  Player& player = stage.join();
  const Command<int, int> echo{"echo"};
  stage.server->messages().on(echo, [](const Request&, int n) { return n != 1 ? n : throw cereal::Exception("own"); });
  std::vector<int> replies;
  for (const int n : {1, 2})
    player.messages().ask(echo, n, {}, [&](const Result<int>& reply) { replies.push_back(reply ? *reply : -1); });
  stage.step();
  CHECK_THROWS_WITH(stage.server->poll(), "own");
  stage.settle();
  CHECK(replies == std::vector{-1, 2});
}

TEST_CASE("a redirected client keeps its callbacks, and sees nothing destroyed") {
  Stage stage;
  Server other(stage.schema, {.network = &stage.network});
  REQUIRE(other.listen("127.0.0.1:7778"));
  Player& player = stage.join();
  Entity& hero = stage.spawn();
  const EntityId id = hero.id();
  stage.settle();
  stage.network.set_conditions({.latency = 30ms, .loss = 0.1, .seed = 5});
  const Event<EntityId> farewell{"farewell"};
  int farewells = 0;
  player.messages().on(farewell, [&](EntityId) { ++farewells; });

  REQUIRE(other.entities().restore(id, "", {{"health", 7}}));
  stage.world().destroy(id);
  stage.server->messages().send(To::everyone(), farewell, id);
  REQUIRE(stage.server->redirect(player.id(), "127.0.0.1:7778"));
  stage.step_until([&] {
    other.poll();
    other.tick();
    return player.syncs == 2 && !stage.departures.empty();
  });
  CHECK(farewells == 1);
  CHECK(player.entities().find(id)->get(stage.health) == 7);
  CHECK(player.endings.empty());
  CHECK(player.removed == std::vector{std::pair(id, Removal::left_view)});
  CHECK(stage.departures[0].second.code == ReasonCode::moved);
}

}  // namespace tandem::test::commands
