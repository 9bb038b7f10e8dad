#include <cmath>

#include <tandem/actions.hpp>

#include "model/game.hpp"

namespace model_test {
namespace {

using namespace actions;

struct Acting : Game {
  void run(int ticks) {
    for (int i = 0; i < ticks; ++i) entities.update(1.0 / 30);
  }
  ActionId start(std::unique_ptr<Action> action) { return *orc.run_action(std::move(action)); }
  std::unique_ptr<Action> say(const char* what) {
    return call([this, what](Entity&) { notes.emplace_back(what); });
  }

  Entity& orc = entities.create();
};

struct Endless : Action {
  explicit Endless(Lines& lines) : notes(lines) {}
  Progress update(Entity& /*entity*/, double /*seconds*/) override { return Progress::running(); }
  void stop(Entity& entity) override { notes.emplace_back(entity.is_destroyed() ? "ended with entity" : "stopped"); }
  Lines& notes;
};

TEST_CASE_FIXTURE(Acting, "an action needs its properties") {
  CHECK(fails_with(orc.run_action(sequence(delay(1), wander(position, 1, 1))), ErrorCode::not_found, "position"));
  CHECK(fails_with(orc.run_action(repeat(nullptr)), ErrorCode::invalid_argument));
  orc.set(health, 0);
  start(regenerate(health, 30, 100));
  run(1);
  orc.remove(health);
  run(2);
  CHECK(!orc.has(health));
  CHECK(mentions(log.back(), "health"));
}

TEST_CASE_FIXTURE(Acting, "sequences and repeats lose no time") {
  start(sequence(repeat(sequence(delay(0.25), say("beat")), 4), say("done")));
  run(29);
  CHECK(take_notes() == Lines{"beat", "beat", "beat"});
  run(1);
  CHECK(take_notes() == Lines{"beat", "done"});
  start(repeat(sequence(delay(1), say("slow"))));
  start(repeat(say("instant")));
  entities.update(2.5);
  CHECK(take_notes() == Lines{"slow", "slow", "instant"});
}

TEST_CASE_FIXTURE(Acting, "actions start and stop one another") {
  ActionId self;
  ActionId victim;
  self = start(sequence(call([&](Entity& entity) {
                          CHECK(entity.stop_action(victim));
                          CHECK(entity.stop_action(self));
                          for (int i = 0; i < 100; ++i) start(delay(1));
                          start(say("next update"));
                        }),
                        say("never")));
  victim = start(sequence(std::make_unique<Endless>(notes)));
  CHECK(!entities.create().stop_action(victim));
  run(1);
  CHECK(take_notes() == Lines{"stopped"});
  run(1);
  CHECK(take_notes() == Lines{"next update"});
  CHECK(!orc.stop_action(victim));
}

TEST_CASE_FIXTURE(Acting, "actions end with their entity") {
  start(sequence(expire(1), say("never")));
  start(std::make_unique<Endless>(notes));
  run(29);
  CHECK(entities.size() == 1);
  run(2);
  CHECK(entities.size() == 0);
  CHECK(take_notes() == Lines{"ended with entity"});
}

TEST_CASE_FIXTURE(Acting, "an action is freed as soon as it ends") {
  for (int i = 0; i < 5; ++i) start(delay(9));
  const auto held = std::make_shared<int>();
  const ActionId stopped = start(call([held](Entity&) {}));
  start(call([held](Entity&) {}));
  orc.stop_action(stopped);
  CHECK(held.use_count() == 2);
  run(1);
  CHECK(held.use_count() == 1);
}

TEST_CASE_FIXTURE(Acting, "move_to ends on its target, however small its steps") {
  orc.set(position, {1e6, 0, 0});
  start(sequence(move_to(position, {1e6 + 1, 0, 0}, 0.1), say("there")));
  run(150);
  CHECK(std::abs(orc.get(position).x - 1e6 - 0.5) < 0.07);
  run(151);
  CHECK(orc.get(position) == Vec3{1e6 + 1, 0, 0});
  CHECK(take_notes() == Lines{"there"});
}

TEST_CASE_FIXTURE(Acting, "regenerate adds up fractions and stops at its limit") {
  orc.set(Group{health, speed}, 90, 5);
  start(regenerate(health, 2, 100));
  start(regenerate(speed, -1, 0));
  run(60);
  CHECK(orc.get(health) == 94);
  CHECK(orc.get(speed) == doctest::Approx(3));
  run(300);
  CHECK(orc.get(health) == 100);
  CHECK(orc.get(speed) == 0);
}

TEST_CASE_FIXTURE(Acting, "a type's entities each wander their own way, near home") {
  const ActionMaker roam = [this] { return wander(position, 5, 10); };
  REQUIRE(schema.add_type("sheep", {.defaults = {{"position", Vec3{100, 0, 7}}}, .actions = {roam}}));
  const Entity& first = entities.create("sheep");
  const Entity& second = entities.create("sheep");
  for (int i = 0; i < 300; ++i) {
    run(1);
    const Vec3 at = first.get(position);
    REQUIRE(std::hypot(at.x - 100, at.y) <= 5.001);
    REQUIRE(at.z == 7);
    REQUIRE(at != second.get(position));
  }
}

}  // namespace
}  // namespace model_test
