// A spectator is sent what one player is sent.

#include <random>

#include "support/stage.hpp"

namespace tandem::test::spectator {

TEST_CASE_FIXTURE(Stage, "a spectator's mirror follows the player's through random changes of the rules") {
  const auto gold = schema.add<int>("gold", {.audience = Audience::owner});
  const auto aim = schema.add<int>("aim", {.audience = Audience::nearby});
  interest().set_scope(Scope::watched);
  const std::array<Player*, 2> rivals{&join(), &join()};
  Player& fan = join();
  std::vector<EntityId> ids;
  std::minstd_rand random(1);
  const auto anywhere = [&] { return Vec3{static_cast<float>(random() % 10 * 30), 0, 0}; };
  const std::array watches{*interest().watch(rivals[0]->id(), Vec3{}, 50),
                           *interest().watch(rivals[1]->id(), Vec3{}, 50)};
  for (int round = 0; round < 60; ++round) {
    const Player& followed = *rivals.at(round / 10 % 2);
    if (round % 10 == 0) REQUIRE(interest().spectate(fan.id(), followed.id()));
    for (int i = 0; i < 6; ++i) {
      ids.push_back(spawn(anywhere()).id());
      Entity& entity = *world().find(ids[random() % ids.size()]);
      const std::size_t rival = random() % 2;
      entity.set(gold, round);
      entity.set(aim, round);
      const std::array<std::function<void()>, 7> changes{
          [&] { entity.set(position, anywhere()); },
          [&] { entity.set_owner(rivals.at(rival)->id()); },
          [&] { interest().move(watches.at(rival), anywhere()); },
          [&] { interest().set_visibility(entity.id(), rivals.at(rival)->id(), Visibility(random() % 3)); },
          [&] { interest().place(entity.id(), RoomId(1 + rival)); },
          [&] { interest().join(rivals.at(rival)->id(), RoomId(1 + random() % 8)); },
          [&] { std::erase(ids, entity.id()), world().destroy(entity.id()); }};
      changes.at(random() % changes.size())();
      step();
    }
    step(2);
    REQUIRE(fan.view() == followed.view());
    for (const Entity& entity : followed.entities())
      REQUIRE(fan.entities().find(entity.id())->properties() == entity.properties());
  }
  CHECK(fan.view().size() > 10);
  rivals[1]->disconnect();
  step(second);
  CHECK(fan.view().empty());
}

TEST_CASE_FIXTURE(Stage, "a spectator gets the player's events, but not its replies or its rights") {
  Player& player = join();
  Player& fan = join();
  Entity& hero = spawn();
  hero.set_owner(player.id());
  interest().set_visibility(hero.id(), Visibility::hidden);
  interest().join(player.id(), RoomId(1));
  REQUIRE(interest().spectate(fan.id(), player.id()));
  CHECK_FALSE(interest().spectate(player.id(), fan.id()));
  const Event<int> note{"note"};
  const Command<> jump{"jump"};
  std::vector<int> heard;
  int jumps = 0;
  fan.messages().on(note, [&](int number) { heard.push_back(number); });
  server->messages().on(jump, [&](const Request&, const Row&) { ++jumps; });
  int number = 0;
  for (const To to : {To::client(player.id()), To::room(RoomId(1)), To::viewers_of(hero.id()), To::everyone()})
    server->messages().send(to, note, number++);
  player.messages().ask(jump, {}, hero.id(), [](const Result<Row>&) {});
  fan.messages().send(jump, {}, hero.id());
  step(second);
  CHECK(heard == std::vector{0, 1, 2, 3});
  CHECK(jumps == 1);
  CHECK(fan.endings.empty());
  REQUIRE(interest().spectate(fan.id(), {}));
  step(2);
  CHECK(fan.view().empty());
}

}  // namespace tandem::test::spectator
