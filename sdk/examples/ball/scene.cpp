#include "scene.hpp"

#include <algorithm>

namespace ball {

void Scene::follow(const Game& game, tandem::Interpolation& view, const std::function<bool()>& is_predicting) {
  view.add(game.position);
  view.add(game.angle);
  view.add(game.blue_score, {.beyond = 0});
  view.add(game.orange_score, {.beyond = 0});
  view.add(game.headline);
  view.on(game.flashed, [this, is_predicting](const tandem::Row& row) {
    const Flash flash{tandem::value_in<Flash::Kind>(row, "kind").value_or(Flash::Kind::jump),
                      tandem::value_in<b2Vec2>(row, "at").value_or(hatch),
                      tandem::value_in<Team>(row, "team").value_or(Team::none)};
    if (flash.kind == Flash::Kind::goal || !is_predicting || !is_predicting()) flashes.push_back(flash);
  });
}

void Scene::read(const Game& game, const tandem::Interpolation& view) {
  players.clear();
  rockets.clear();
  ball = platform = std::nullopt;
  for (const tandem::Entity* entity : view.entities()) {
    const auto get = [&](auto key) { return view.get(*entity, key); };
    const Body body{entity->id(),      get(game.position), get(game.velocity), get(game.angle), get(game.team),
                    get(game.striker), get(game.name),     get(game.reload),   get(game.goals)};
    if (entity->is_a("player")) players.push_back(body);
    if (entity->is_a("rocket")) rockets.push_back(body);
    if (entity->is_a("ball")) ball = body;
    if (entity->is_a("platform")) platform = body;
    if (!entity->is_a("match")) continue;
    blue_score = get(game.blue_score);
    orange_score = get(game.orange_score);
    headline = get(game.headline);
    last_to_score = body.team;
  }
  std::ranges::sort(players, {}, &Body::id);
}

void Scene::age_flashes(float seconds) {
  for (Flash& flash : flashes) flash.age += seconds;
  std::erase_if(flashes, [](const Flash& flash) { return flash.age > (flash.kind == Flash::Kind::goal ? 2 : 0.5F); });
}

const Body* Scene::find_player(tandem::EntityId id) const {
  const auto found = std::ranges::find(players, id, &Body::id);
  return found != players.end() ? &*found : nullptr;
}

}  // namespace ball
