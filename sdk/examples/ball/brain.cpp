#include "brain.hpp"

#include <algorithm>

namespace ball {
namespace {

/// The one of each team who is best placed goes for the ball. That is from behind it.
bool is_attacker(const Scene& scene, const Body& self) {
  const auto way_to_go = [&](const Body& player) {
    return b2Distance(player.position, scene.ball->position - b2Vec2(2 * forward(self.team), 0));
  };
  return std::ranges::none_of(
      scene.players, [&](const Body& other) { return other.team == self.team && way_to_go(other) < way_to_go(self); });
}

/// A rocket that strikes a little under the ball's centre lifts it.
float aim_at(const Body& ball, const Body& self) {
  const float flight = b2Distance(ball.position, self.position) / rocket_speed;
  return angle_of(ball.position + flight * ball.velocity - b2Vec2(0, 0.3F) - self.position);
}

/// Where to run to, along x, and whether to jump on the way.
struct Move {
  float to = 0;
  bool jumps = false;
};

Move attack(const Body& ball, const Body& self) {
  const float ahead = forward(self.team);
  const b2Vec2 soon = ball.position + 0.2F * ball.velocity;
  const b2Vec2 way = soon - self.position;
  const bool is_near = std::abs(way.x) < 3.5F;
  if (way.x * ahead < 0.3F) return {soon.x - 3 * ahead, is_near && std::abs(way.y) < 1.5F};  // Over it, to get behind.
  if (way.y < 1.5F) return {soon.x + ahead};
  return {soon.x - 1.6F * ahead, is_near && way.y < 4.5F};
}

/// Keeps goal, or rides the platform while the ball is far from there.
Move support(const Scene& scene, const Body& self) {
  const float ahead = forward(self.team);
  const b2Vec2 ball = scene.ball->position + 0.4F * scene.ball->velocity;
  if (!scene.platform || ball.x * ahead < -2)
    return {-12.5F * ahead, ball.x * ahead < -10 && ball.y > self.position.y + 1 && ball.y < 7};
  const b2Vec2 deck = scene.platform->position + 0.2F * scene.platform->velocity;
  if (self.position.y > deck.y + player_radius / 2) return {deck.x};
  const float aside = self.position.x - deck.x;
  return {deck.x + std::copysign(4.3F, aside), std::abs(std::abs(aside) - 4.5F) < 1};
}

}  // namespace

Input Brain::think(const Scene& scene, const Body& self, double seconds) {
  if (!scene.ball) return {};
  const float aim = aim_at(*scene.ball, self);
  // Like a person, it changes its mind only a few times a second.
  until_next_thought_ -= seconds;
  if (until_next_thought_ > 0) return {run_, aim};
  const auto roll = [this] { return static_cast<float>(dice_()) / 0x1p32F; };  // From 0 to 1.
  until_next_thought_ = 0.08 + 0.1 * roll();
  if (!scene.headline.empty()) {
    run_ = self.position.x * forward(self.team) > -4 ? -forward(self.team) : 0;
    return {run_, aim, self.team == scene.last_to_score};
  }

  const Move move = is_attacker(scene, self) ? attack(*scene.ball, self) : support(scene, self);
  const bool is_blocked = run_ != 0 && self.velocity.x * run_ < 1;
  const float way = move.to - self.position.x;
  run_ = std::abs(way) < 0.8F ? 0 : std::copysign(1.0F, way);
  const bool jumps = self.velocity.y < 3 && (move.jumps || (is_blocked && roll() < 0.1F));
  const bool has_shot = std::cos(aim) * forward(self.team) > 0.85F;
  const bool fires = has_shot && self.reload == 0 && roll() < 0.15F;
  return {run_, aim + (fires ? 0.15F * (roll() - 0.5F) : 0), jumps, fires};
}

}  // namespace ball
