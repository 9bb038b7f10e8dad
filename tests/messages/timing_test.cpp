// When messages are handled: their ticks, replies that come later, rate limits, and events that wait for the view.

#include "support/stage.hpp"

namespace tandem::test::timing {

TEST_CASE_FIXTURE(Stage, "an event's handler is told the tick with which it left, however late it comes") {
  Player& player = join();
  network.set_conditions(bad_link);
  const std::array events{Event<Tick>{"sure"}, Event<Tick>{"maybe", Delivery::unreliable}};
  std::map<std::string, int> heard;
  int sent = 0;
  server->messages().on_sent([&](To, std::string_view, const Row&) { ++sent; });
  player.messages().on_any([&](std::string_view event, const Row& values, EntityId) {
    CHECK(player.messages().tick() == value_in<Tick>(values, ""));
    ++heard[std::string(event)];
  });
  for (int tick = 0; tick < 100; ++tick) {
    server->messages().send(To::everyone(), events.at(tick % 2), server->current_tick() + 1);
    step(1 + tick % 3);
  }
  settle();
  CHECK(sent == 100);
  CHECK(heard["sure"] == 50);
  CHECK(heard["maybe"] > 20);
}

TEST_CASE_FIXTURE(Stage, "a reply can come later, and holds up no other") {
  const Command<int, int> slow{"slow"};
  const Command<int, int> quick{"quick"};
  std::vector<Responder<int>> waiting;
  server->messages().on(slow, [&](const Request&, int, const Responder<int>& respond) { waiting.push_back(respond); });
  server->messages().on(quick, [](const Request&, int number) { return number; });
  Player& player = join();
  std::vector<std::pair<int, int>> replies;
  for (int number = 0; number < 5; ++number) {
    player.messages().ask(number == 4 ? quick : slow, number, {}, [&, number](const Result<int>& reply) {
      replies.emplace_back(number, reply ? *reply : -static_cast<int>(reply.error().code));
    });
  }
  step(second);
  REQUIRE(waiting.size() == 4);
  waiting[2](20);
  waiting[2](21);
  waiting[0](Error{ErrorCode::not_found, "no such thing"});
  waiting.pop_back();
  settle();
  CHECK(replies == std::vector<std::pair<int, int>>{{4, 4}, {2, 20}, {0, -3}, {3, -11}});

  restart();
  waiting[1](10);
  step_until([&] { return replies.size() == 5; });
  CHECK(replies.back() == std::pair(1, -static_cast<int>(ErrorCode::invalid_state)));
}

TEST_CASE_FIXTURE(Stage, "a rate limit holds for each client, who may save up a second's worth") {
  const Command<> chat{.name = "chat", .rate_limit = 3};
  std::map<ClientId, int> handled;
  server->messages().on(chat, [&](const Request& request, const Row&) { ++handled[request.sender]; });
  Player& flooder = join();
  Player& polite = join();
  step(5 * second);
  int refused = 0;
  for (int tick = 0; tick < 10 * second; ++tick) {
    flooder.messages().ask(chat, {}, {}, [&](const Result<Row>& reply) {
      refused += !reply && reply.error().code == ErrorCode::limit_exceeded ? 1 : 0;
    });
    for (int i = 0; tick % (2 * second) == 0 && i < 3; ++i) polite.messages().send(chat);
    step();
  }
  settle();
  CHECK(handled[polite.id()] == 15);
  CHECK(handled[flooder.id()] == 32);
  CHECK(refused == 10 * second - 32);
}

TEST_CASE("an event can wait until a new map has arrived and the old one is gone, while the world keeps changing") {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    Stage stage;
    const auto fill = [&](RoomId room) {
      Ids ids;
      for (const Entity* entity : stage.spawn_many(1500)) {
        stage.interest().place(entity->id(), room);
        ids.insert(entity->id());
      }
      return ids;
    };
    const Ids old_map = fill(RoomId(1));
    stage.server->on_connected([&](ClientId who) { stage.interest().join(who, RoomId(1)); });
    Player& player = stage.join();
    stage.network.set_conditions({.latency = 60ms, .jitter = 10ms, .loss = 0.15, .seed = seed});
    stage.server->pacing().set_budget(player.id(), 40'000);
    if (seed % 2 == 0) stage.interest().leave(player.id(), RoomId(1));
    for (const EntityId id : seed % 2 == 0 ? Ids() : old_map) stage.world().destroy(id);
    const Ids new_map = fill(RoomId(2));
    stage.interest().join(player.id(), RoomId(2));
    const Event<> ready{.name = "ready", .after_view = true};
    bool is_ready = false;
    player.messages().on(ready, [&](const Row&) {
      is_ready = true;
      const Ids view = player.view();
      CHECK(std::ranges::includes(view, new_map));
      CHECK(*view.begin() == *new_map.begin());
    });
    stage.server->messages().send(To::client(player.id()), ready);
    stage.step_until([&] { return stage.spawn().id() && is_ready; }, 10 * second);
  }
}

}  // namespace tandem::test::timing
