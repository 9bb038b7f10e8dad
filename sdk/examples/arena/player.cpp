#include "player.hpp"

#include <algorithm>

namespace arena {

Player::Player(tandem::Client& client, const Game& game, std::string name)
    : client_(client), game_(game), name_(std::move(name)) {
  follow(game, interpolation_);
  interpolation_.add(prediction_);
  prediction_.smooth(game.position, game.respawns);
  listen();
}

void Player::listen() {
  const auto join = [this] {
    if (!name_.empty()) client_.messages().send(game_.join, {{"name", name_}});
  };
  if (client_.synced()) join();
  subscriptions_.emplace_back(client_.on_synced(join));

  const auto is_predicted = [this](const Fighter& shooter) { return predicts && &shooter == self(); };
  scene_.listen(game_, interpolation_, is_predicted);
}

void Player::update(const Input& input) {
  const float seconds =
      std::chrono::duration<float>(client_.now() - std::exchange(updated_at_, client_.now())).count() *
      static_cast<float>(client_.time_scale());
  scene_.age_effects(seconds);

  // A click can be shorter than a tick, so it is held until one has taken it.
  held_ = {input.walk, input.aim, input.fire || held_.fire, input.dash || held_.dash};
  // The player aimed at the last frame's picture.
  const int steps = prediction_.update(held_, interpolates ? std::optional(interpolation_.moment()) : std::nullopt);
  if (steps > 0 || prediction_.entity() == nullptr) held_ = {};
  if (predicts && steps > 0 && game_.has_fired(*prediction_.entity()) && self() != nullptr) show_own_shot(*self());
  interpolation_.update();
  interpolates ? scene_.read(game_, interpolation_) : scene_.read(game_, client_.entities());
  place_self(input);
}

void Player::place_self(const Input& input) {
  const auto fighter = std::ranges::find(scene_.fighters, self(), [](const Fighter& each) { return &each; });
  const tandem::Entity* replica = fighter != scene_.fighters.end() ? client_.entities().find(fighter->id) : nullptr;
  if (replica == nullptr) return;
  if (predicts != interpolates)
    fighter->position = flat(predicts ? prediction_.get(game_.position) : replica->get(game_.position));
  if (!predicts) return;
  fighter->aim = input.aim;
  fighter->dash_recovery = prediction_.get(game_.dash_recovery);
}

// The line appears at once. Whether it hit is for the server to say.
void Player::show_own_shot(const Fighter& shooter) {
  const float angle = prediction_.get(game_.aim);
  float distance = reach(shooter.position, angle);
  for (const Fighter& other : scene_.fighters) {
    if (&other != &shooter && other.health > 0)
      distance = reach(shooter.position, angle, {other.position, fighter_radius}, distance);
  }
  scene_.effects.push_back({Effect::Kind::shot, shooter.position, plus(shooter.position, heading(angle), distance)});
}

void Player::use(std::string_view item) {
  if (self() != nullptr && client_.state() == tandem::ClientState::connected)
    client_.messages().send(game_.use, {{"item", item}});
}

const Fighter* Player::self() const {
  return prediction_.entity() != nullptr ? scene_.find(prediction_.entity()->id()) : nullptr;
}

}  // namespace arena
