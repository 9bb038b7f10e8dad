#include "game.hpp"

#include <algorithm>

namespace ball {

Game::Game(const tandem::Schema& adopted) : schema(adopted) {
  // A saved world keeps only the match. An adopted schema may have these types already.
  for (const char* type : {"player", "ball", "platform", "rocket"}) (void)schema.add_type(type, {.transient = true});
}

void Game::steer(tandem::Entity& player, const Input& input, tandem::Step& step) const {
  constexpr float running_speed = 9;
  constexpr float acceleration = 45;
  constexpr float jumping_speed = 13.5F;
  const auto seconds = static_cast<float>(step.seconds());
  const b2Vec2 at = player.get(position);

  b2Vec2 speed = player.get(velocity);
  const float wanted = player.get(drift) + running_speed * std::clamp(input.run, -1.0F, 1.0F);
  speed.x += std::clamp(wanted - speed.x, -acceleration * seconds, acceleration * seconds);
  if (input.jump && player.get(jumps) > 0) {
    speed.y = jumping_speed;
    player.set(jumps, player.get(jumps) - 1);
    flash(step, Flash::Kind::jump, player, at);
  }
  player.set(velocity, speed);

  player.set(angle, std::remainder(input.aim, 2 * b2_pi));
  player.set(reload, std::max(player.get(reload) - seconds, 0.0F));
  if (input.fire && player.get(reload) == 0) {
    player.set(reload, reload_seconds);
    tandem::Entity& rocket = step.spawn("rocket", player);
    rocket.set(position, at);
    rocket.set(velocity, rocket_speed * heading(input.aim));
    rocket.set(striker, player.id());
    rocket.set(team, player.get(team));
    flash(step, Flash::Kind::shot, player, at + 2 * player_radius * heading(input.aim));
  }
}

void Game::flash(tandem::Step& step, Flash::Kind kind, const tandem::Entity& cause, b2Vec2 at) const {
  constexpr std::array names{"jump", "shot", "bounce", "blast", "goal"};
  if (on_flash && step.once(names[static_cast<std::size_t>(kind)], cause)) on_flash({kind, at, cause.get(team)});
}

}  // namespace ball
