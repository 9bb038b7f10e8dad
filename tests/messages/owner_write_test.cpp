#include <cmath>

#include "support/stage.hpp"

namespace tandem::test::owner_writes {

struct Studio : Stage {
  Studio() {
    hero.set(colour, "blue");
    hero.set(speed, 1);
    hero.set_owner(player.id());
    settle();
    network.set_conditions({.latency = 75ms});
  }
  Entity& mine() { return player.copy_of(hero); }

  Key<std::string> colour = schema.add<std::string>("colour", {.owner_writes = true});
  Key<float> speed = schema.add<float>("speed", {.owner_writes = true});
  Player& player = join();
  Player& other = connect_with(std::nullopt);
  Entity& hero = spawn();
};

TEST_CASE_FIXTURE(Studio, "an owner's write shows at once, never flickers, and reaches everyone") {
  network.set_conditions(bad_link);
  int changes = 0;
  player.entities().on_changed(speed, [&](Entity&) { ++changes; });
  for (int step_number = 2; step_number <= 100; ++step_number) {
    REQUIRE(mine().set(speed, step_number));
    hero.set(health, step_number);
    step();
    REQUIRE(mine().get(speed) == static_cast<float>(step_number));
  }
  step_until([&] { return hero.get(speed) == 100; });
  settle();
  CHECK(changes == 99);
  hero.set(speed, 5);
  settle();
}

TEST_CASE_FIXTURE(Studio, "a rejected write is corrected, even while the client goes on writing") {
  server->messages().check_writes(speed, [](const Entity&, float value) { return value <= 10; });
  mine().set(speed, 50);
  mine().set(colour, "red");
  step_until(
      [&] {
        if (mine().get(speed) == 1) return true;
        mine().set(speed, mine().get(speed) + 1);
        return false;
      },
      second);
  settle();
  CHECK(hero.get(speed) == 1);
  CHECK(hero.get(colour) == "red");
}

TEST_CASE_FIXTURE(Studio, "a write that follows a rejected one is never lost") {
  server->messages().check_writes(colour, [](const Entity&, const std::string& value) { return value != "black"; });
  for (int wait = 1; wait < 10; ++wait) {
    mine().set(colour, "black");
    step(wait);
    mine().set(colour, std::to_string(wait));
    step(second);
    CHECK(hero.get(colour) == std::to_string(wait));
  }
  settle();
}

TEST_CASE_FIXTURE(Studio, "a number that is not finite is rejected") {
  mine().set(speed, NAN);
  step(second);
  settle();
  CHECK(hero.get(speed) == 1);
}

TEST_CASE_FIXTURE(Studio, "any other write to a mirror is refused, on the client and on the server") {
  CHECK(mine().set(health, 1).error().code == ErrorCode::read_only);
  CHECK(!mine().remove(speed));
  CHECK(!mine().set_owner({}));
  CHECK(!other.copy_of(hero).set("speed", 2.0F));
  const Command<> forged{"tandem.write"};
  player.messages().send(forged, {{"health", 1}, {"speed", "fast"}, {"unknown", 1}}, hero.id());
  other.messages().send(forged, {{"speed", 9.0F}}, hero.id());
  other.messages().send(forged, {{"speed", 9.0F}});
  step(second);
  CHECK(hero.get(health) == 100);
  CHECK(hero.get(speed) == 1);
}

TEST_CASE_FIXTURE(Studio, "a write made after losing ownership is rejected and corrected") {
  hero.set_owner(other.id());
  REQUIRE(mine().set(colour, "red"));
  step(second);
  settle();
  CHECK(hero.get(colour) == "blue");
  REQUIRE(other.copy_of(hero).set("colour", "green"));
  step_until([&] { return mine().get(colour) == "green"; });
}

TEST_CASE_FIXTURE(Studio, "a write that was never answered does not outlast the session") {
  cut(player);
  mine().set(colour, "red");
  step();
  player.disconnect();
  step();
  CHECK(mine().get(colour) == "blue");
}

TEST_CASE_FIXTURE(Studio, "nor does it outlast a redirect, or a new connection that is made before the next poll") {
  mine().set(colour, "red");
  SUBCASE("a redirect") {
    REQUIRE(server->redirect(player.id(), address));
    step(second);
  }
  SUBCASE("a new connection") {
    cut(player);
    player.disconnect();
    REQUIRE(player.connect(address));
    player.poll();
  }
  CHECK(mine().get(colour) == "blue");
}

TEST_CASE("owner_writes is refused where it could not work") {
  Schema schema;
  CHECK(!schema.add("bag", {Kind::list, Kind::int32}, {.owner_writes = true}));
  CHECK(!schema.add("secret", {Kind::int32}, {.audience = Audience::server, .owner_writes = true}));
}

}  // namespace tandem::test::owner_writes
