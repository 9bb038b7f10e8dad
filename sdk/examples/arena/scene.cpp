#include "scene.hpp"

#include <algorithm>

namespace arena {
namespace {

template <class Get>
void add(Scene& scene, const Game& game, const tandem::Entity& entity, Get get) {
  const Vec2 position = flat(get(game.position));
  if (entity.is_a("pickup")) scene.pickups.push_back({position, entity.is_a("bomb")});
  if (!entity.is_a("fighter")) return;
  const auto items = entity.get(game.inventory);
  scene.fighters.push_back({entity.id(), entity.get(game.name), entity.is_a("goblin"), position, get(game.aim),
                            get(game.health), get(game.score), items.find("potion").value_or(0),
                            items.find("bomb").value_or(0), entity.get(game.dash_recovery)});
}

void rank(std::vector<Fighter>& fighters) {
  std::ranges::sort(fighters, {}, [](const Fighter& each) { return std::pair(-std::int64_t{each.score}, each.id); });
}

}  // namespace

const Fighter* Scene::find(tandem::EntityId id) const {
  const auto found = std::ranges::find(fighters, id, &Fighter::id);
  return found != fighters.end() ? &*found : nullptr;
}

void Scene::read(const Game& game, const tandem::EntityManager& world) {
  fighters.clear();
  pickups.clear();
  for (const tandem::Entity& entity : world) add(*this, game, entity, [&](auto key) { return entity.get(key); });
  rank(fighters);
}

void Scene::read(const Game& game, const tandem::Interpolation& view) {
  fighters.clear();
  pickups.clear();
  for (const tandem::Entity* entity : view.entities())
    add(*this, game, *entity, [&](auto key) { return view.get(*entity, key); });
  rank(fighters);
}

void follow(const Game& game, tandem::Interpolation& view) {
  view.add(game.position, game.respawns);
  view.add(game.aim);
  view.add(game.health, {.beyond = 0});  // A hit takes no time.
  view.add(game.score, {.beyond = 0});
}

}  // namespace arena
