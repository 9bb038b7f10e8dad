#include "scene.hpp"

#include <algorithm>

namespace arena {
namespace {

using tandem::Row;
using tandem::value_in;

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

void tell(std::vector<std::string>& news, std::string line) {
  constexpr std::size_t most_lines = 5;
  if (news.size() == most_lines) news.erase(news.begin());
  news.push_back(std::move(line));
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

void Scene::listen(const Game& game, tandem::Interpolation& view,
                   const std::function<bool(const Fighter&)>& is_predicted) {
  const auto text = [](const Row& row, std::string_view key) { return value_in<std::string>(row, key).value_or(""); };
  view.on(game.joined, [this, text](const Row& row) { tell(news, text(row, "name") + " joined"); });
  view.on(game.killed,
          [this, text](const Row& row) { tell(news, text(row, "killer") + " got " + text(row, "victim")); });
  view.on(game.blast, [this](const Row& row) {
    effects.push_back({Effect::Kind::blast, {}, value_in<Vec2>(row, "at").value_or(Vec2{})});
  });
  view.on(game.shot, [this, &game, &view, is_predicted](const Row& row, tandem::EntityId id) {
    const Vec2 to = value_in<Vec2>(row, "to").value_or(Vec2{});
    const Fighter* shooter = find(id);
    const tandem::Entity* shown = view.find(id);
    if (shooter == nullptr || shown == nullptr) return;
    // The scene is the last frame's, in which a shooter that has just respawned still lies where it died.
    const Vec2 from = shooter->health > 0 ? shooter->position : flat(view.get(*shown, game.position));
    if (!is_predicted(*shooter)) effects.push_back({Effect::Kind::shot, from, to});
    if (value_in<bool>(row, "hit") == true) effects.push_back({Effect::Kind::hit, from, to});
  });
}

void Scene::age_effects(float seconds) {
  for (Effect& effect : effects) effect.age += seconds / (effect.kind == Effect::Kind::shot ? 0.15F : 0.4F);
  std::erase_if(effects, [](const Effect& effect) { return effect.age >= 1; });
}

void follow(const Game& game, tandem::Interpolation& view) {
  view.add(game.position, game.respawns);
  view.add(game.aim);
  view.add(game.health, {.beyond = 0});  // A hit takes no time.
  view.add(game.score, {.beyond = 0});
}

}  // namespace arena
