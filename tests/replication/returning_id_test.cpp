// An ID that returns is a new life of its entity, and nothing of the old life may touch it.

#include "support/stage.hpp"

namespace tandem::test::returning {

struct Revival : Stage {
  Entity& revive(EntityId id, const std::string& text, std::string_view type = "hero") {
    const Result<Entity*> entity = world().restore(id, type, {{"name", text}, {"position", Vec3{}}});
    REQUIRE(static_cast<bool>(entity));
    return **entity;
  }
  Entity& replace(const Entity& old, const std::string& text, std::string_view type = "hero") {
    const EntityId id = old.id();
    REQUIRE(world().destroy(id));
    return revive(id, text, type);
  }
  Entity& first(const std::string& text) {
    Entity& entity = spawn({}, "hero");
    entity.set(name, text);
    return entity;
  }
};

void return_with_one_loss(std::size_t size, bool watches, int gap, int lost_at, Direction direction) {
  CAPTURE(size);
  CAPTURE(watches);
  CAPTURE(gap);
  CAPTURE(lost_at);
  Revival stage;
  stage.network.set_conditions({.latency = 40ms});
  if (watches) stage.server->on_connected([&](ClientId who) { (void)stage.interest().watch(who, Vec3{}, 50); });
  const EntityId id = stage.first(std::string(size, 'a')).id();
  Player& player = stage.join();
  player.entities().on_changed(stage.name, [&](Entity& entity, const std::string& old) {
    CHECK(entity.get(stage.name).front() == old.front());
  });
  stage.world().find(id)->set(stage.name, std::string(size + 1, 'a'));
  stage.world().destroy(id);
  for (int tick = 0; tick < 8; ++tick) {
    if (tick == gap) stage.revive(id, std::string(size, 'b'), "ghost");
    tick == lost_at ? stage.step_losing(direction) : stage.step();
  }
  stage.settle();
  CHECK(player.created == std::vector{id, id});
  CHECK(player.removed == std::vector{std::pair(id, Removal::destroyed)});
}

TEST_CASE("an entity that returns under its ID is destroyed and created once, whichever packet is lost") {
  for (const std::size_t size : {5, 3000}) {
    for (int scene = 0; scene < 2 * 4 * 5; ++scene) {
      for (const Direction direction : {Direction::to_client, Direction::to_server})
        return_with_one_loss(size, scene % 2 == 0, scene / 2 % 4, scene / 8 - 1, direction);
    }
  }
}

TEST_CASE("the secrets of one life are not sent to the owner of the next") {
  for (int gap = 0; gap < 6; ++gap) {
    Revival stage;
    const auto secret = stage.schema.add<std::string>("secret", {.audience = Audience::owner});
    stage.network.set_conditions({.latency = 40ms});
    stage.server->on_connected([&](ClientId who) { stage.interest().set_scope(who, Scope::watched); });
    stage.visible = [](ClientId who, const Entity& entity) { return entity.owner() == who; };
    Player& ann = stage.join();
    Player& bob = stage.join();
    stage.recording = true;
    Entity& chest = stage.first(std::string(3000, 'a'));
    const EntityId id = chest.id();
    chest.set(secret, "ann's pin");
    chest.set_owner(ann.id());
    stage.step_losing(Direction::to_server, 2);
    chest.set(stage.name, std::string(3000, 'c'));
    stage.world().destroy(id);
    stage.step_losing(Direction::to_server, gap);
    Entity& again = stage.revive(id, std::string(3000, 'b'));
    again.set(secret, "bob's pin");
    again.set_owner(bob.id());
    stage.settle();
    CHECK_FALSE(mentions(bob.wiretap, "ann's pin"));
    CHECK_FALSE(mentions(ann.wiretap, "bob's pin"));
  }
}

TEST_CASE_FIXTURE(Revival, "an event for the viewers of one life does not reach those of the next") {
  const Event<std::string> whisper{"whisper"};
  Entity& old = first("old");
  Player& near = join();
  Player& far = join();
  interest().set_visibility(old.id(), far.id(), Visibility::hidden);
  step(3);
  std::vector<EntityId> subjects;
  near.messages().on(whisper, [&](const std::string&, EntityId subject) { subjects.push_back(subject); });
  far.messages().on(whisper, [](const std::string&) { FAIL_CHECK("it never saw the old life"); });
  server->messages().send(To::viewers_of(old.id()), whisper, "last words");
  replace(old, "new");
  settle();
  // The ID finds the new life by then, which the event is not about.
  CHECK(subjects == std::vector{EntityId()});
}

TEST_CASE_FIXTURE(Revival, "an event about a new life waits for it, and not for the removal of the old") {
  const Event<> hello{"hello"};
  Entity& old = first("old");
  Player& player = join();
  std::string seen;
  player.messages().on(hello, [&](const Row&, EntityId subject) {
    const Entity* entity = player.entities().find(subject);
    seen = entity != nullptr ? entity->get(name).substr(0, 1) : "nothing";
  });
  server->pacing().set_budget(player.id(), 30'000);
  server->messages().send(To::viewers_of(replace(old, std::string(8000, 'n')).id()), hello);
  settle();
  CHECK(seen == "n");
}

TEST_CASE_FIXTURE(Revival, "commands and writes that were aimed at one life do not touch the next") {
  const auto title = schema.add<std::string>("title", {.owner_writes = true});
  const Command<> melt{"melt"};
  server->messages().on(melt, [&](const Request& request, const Row&) { request.target->set(name, "melted"); });
  Entity& old = first("old");
  Player& player = join();
  old.set_owner(player.id());
  settle();
  player.copy_of(old).set(title, "of the old");
  std::optional<ErrorCode> outcome;
  player.messages().ask(melt, {}, old.id(),
                        [&](const Result<Row>& reply) { outcome = reply ? ErrorCode{} : reply.error().code; });
  Entity& again = replace(old, "new");
  again.set_owner(player.id());
  settle();
  CHECK(outcome == ErrorCode::refused);
  CHECK(again.get(name) == "new");
  CHECK_FALSE(again.has(title));

  player.messages().send(melt, {}, again.id());
  step(3);
  CHECK(again.get(name) == "melted");
}

TEST_CASE_FIXTURE(Revival, "a new life does not overtake a change that is linked with the end of the old") {
  Entity& coin = first("old");
  Entity& purse = spawn();
  const EntityId id = coin.id();
  Player& player = join();
  network.set_conditions({.latency = 100ms});
  step(second);
  world().destroy(id);
  purse.set(mana, 1);
  server->pacing().link({id, purse.id()});
  step_losing(Direction::to_client);
  revive(id, "new");
  for (int tick = 0; tick < second; ++tick) {
    step();
    const Entity* copy = player.entities().find(id);
    CHECK((copy != nullptr && copy->get(name) == "old") == (player.copy_of(purse).get(mana) == 0));
  }
  settle();
}

}  // namespace tandem::test::returning
