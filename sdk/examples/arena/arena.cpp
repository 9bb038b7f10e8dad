#include "arena.hpp"

#include <algorithm>
#include <array>
#include <cassert>

#include <tandem/actions.hpp>

namespace arena {
namespace {

namespace actions = tandem::actions;

constexpr double side_metres = 100;
constexpr double roaming_metres = 15;
constexpr int goblins = 48;
constexpr int trolls = 12;

constexpr double wounds_per_second = 0.5;
constexpr int worst_wound = 50;
constexpr double healing_per_second = 3;
constexpr double potions_per_second = 2;
constexpr double potion_seconds = 5;

constexpr std::array name_starts{"Br", "Dr", "Gn", "Gr", "Kr", "Sk", "Sn", "Zr"};
constexpr std::array name_ends{"ag", "azzle", "ek", "ib", "og", "otch", "ub", "unk"};

}  // namespace

Rules::Rules() {
  declare_creature("goblin", 60, 4);
  declare_creature("troll", 200, 1.5);
  declare("potion", {.actions = {[] { return actions::expire(potion_seconds); }}});
}

void Rules::declare(const std::string& type, tandem::TypeOptions options) {
  [[maybe_unused]] const auto declared = schema_.add_type(type, std::move(options));
  assert(declared);
}

void Rules::declare_creature(const std::string& type, int health, double speed) {
  const auto roam = [key = position_, speed] { return actions::wander(key, roaming_metres, speed); };
  const auto heal = [key = health_, health] { return actions::regenerate(key, healing_per_second, health); };
  declare(type, {.defaults = {{"health", health}}, .actions = {roam, heal}});
}

void Rules::populate(tandem::EntityManager& world) {
  for (int count = 0; count < goblins + trolls; ++count) spawn_creature(world, count < goblins ? "goblin" : "troll");
}

void Rules::update(tandem::EntityManager& world, double seconds) {
  if (roll() < potions_per_second * seconds) spawn(world, "potion");

  for (tandem::Entity& creature : world.with(health_)) {
    if (roll() >= wounds_per_second * seconds) continue;
    creature.set(health_, std::max(0, creature.get(health_) - 1 - static_cast<int>(roll() * worst_wound)));
    if (creature.get(health_) > 0) continue;
    spawn_creature(world, creature.type());
    world.destroy(creature.id());
  }
}

tandem::Entity& Rules::spawn(tandem::EntityManager& world, std::string_view type) {
  const auto coordinate = [this] { return static_cast<float>((roll() - 0.5) * side_metres); };
  // The position is given at birth, because wandering starts from it.
  return **world.create(type, {{"position", tandem::Vec3{coordinate(), coordinate(), 0}}});
}

void Rules::spawn_creature(tandem::EntityManager& world, std::string_view type) {
  std::string name = name_starts[dice_() % name_starts.size()];
  name += name_ends[dice_() % name_ends.size()];
  spawn(world, type).set(name_, name);
}

double Rules::roll() { return static_cast<double>(dice_()) / 0x1p32; }

std::string census(const tandem::EntityManager& world) {
  std::string text;
  for (const std::string type : {"goblin", "troll", "potion"}) {
    const auto count = std::count_if(world.begin(), world.end(), [&](const auto& entity) { return entity.is_a(type); });
    if (count > 0) text += (text.empty() ? "" : ", ") + std::to_string(count) + " " + type + (count > 1 ? "s" : "");
  }
  return text;
}

}  // namespace arena
