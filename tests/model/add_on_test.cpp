#include <functional>
#include <tuple>

#include "model/game.hpp"

namespace model_test {
namespace {

TEST_CASE_FIXTURE(Game, "a slot finds its entity for as long as that lives, and is then reused") {
  const Entity& first = entities.create();
  const Entity& second = entities.create();
  const std::uint32_t slot = first.slot();
  CHECK(entities.find_by_slot(slot) == &first);
  CHECK(entities.find_by_slot(second.slot()) == &second);
  CHECK(entities.find_by_slot(2) == nullptr);
  entities.destroy(first.id());
  CHECK(entities.find_by_slot(slot) == nullptr);
  CHECK(entities.create().slot() == slot);
}

TEST_CASE_FIXTURE(Game, "a value can be read in place, and an absent one is null") {
  Entity& entity = entities.create();
  entity.set(health, 7);
  entity.set(name, "ada");
  CHECK(Property(7).equals(entity.find_value(health)));
  CHECK(*static_cast<const std::string*>(entity.find_value(name)) == "ada");
  CHECK(entity.find_value(speed) == nullptr);
  CHECK(entity.find_value(Schema().add<int>("health")) == nullptr);
}

TEST_CASE_FIXTURE(Game, "an add-on can write to a manager's log") {
  entities.log(LogLevel::warning, "hello");
  CHECK(log == Lines{"hello"});
}

TEST_CASE_FIXTURE(Game, "an empty callback is never called, however it was registered") {
  void (*null)(Entity&, int) = nullptr;
  entities.on_created({});
  entities.on_changed(health, null);
  entities.on_changed(health, std::function<void(Entity&)>());
  entities.on_changed(Group(health, speed), std::function<void(Entity&, std::tuple<int, float>)>());
  entities.on_element_added(items, std::function<void(Entity&, std::uint64_t, int)>());
  entities.on_target_arrived(target, {});
  entities.on_changed(health, [&](Entity&, int old) { note("health was", old); });
  Entity& entity = entities.create();
  entity.set(health, 1);
  entity.edit(items).push_back(1);
  entity.set(target, entity.id());
  CHECK(notes == Lines{"health was 100"});
}

}  // namespace
}  // namespace model_test
