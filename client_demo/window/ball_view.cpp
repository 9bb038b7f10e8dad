#include "window/ball_view.hpp"

#include <span>
#include <utility>

#include "window/stadium.hpp"
#include "window/widgets.hpp"

namespace demo {
namespace stadium {
namespace {

using ball::Body;
using ball::Flash;

constexpr float scoreboard_height = 84;
constexpr float keys_height = 84;
constexpr ImU32 white_heat = IM_COL32(255, 240, 205, 255);

float flicker(float offset) { return 0.85F + 0.15F * std::sin(40 * static_cast<float>(ImGui::GetTime()) + offset); }
float reloaded_share(const Body& player) { return 1 - player.reload / ball::reload_seconds; }

void draw_platform(const Body& platform, const Camera& camera) {
  const auto at = [&](float x, float y) { return pixel(camera, platform.position + b2Vec2(x, y)); };
  for (const float x : {-1.5F, 1.5F}) {
    glow(at(x, -0.7F), 1.3F * camera.scale * flicker(x), faded(ink::violet, 0.6F));
    const ImVec2 tip = at(x - 0.06F * platform.velocity.x, -1.4F * flicker(x));
    pen().AddTriangleFilled(at(x - 0.22F, -0.6F), at(x + 0.22F, -0.6F), tip, faded(ink::text, 0.8F));
    pen().AddRectFilled(at(x - 0.35F, -0.4F), at(x + 0.35F, -0.68F), ink::edge, 3);
  }
  for (const auto& corners : ball::platform_parts) {
    for (const b2Vec2 corner : corners) pen().PathLineTo(at(corner.x, corner.y));
    pen().PathFillConvex(IM_COL32(62, 56, 112, 255));
  }
  for (const b2Vec2 corner : std::span(ball::platform_parts[1]).subspan(1)) pen().PathLineTo(at(corner.x, corner.y));
  for (std::size_t i = 3; i > 0; --i) pen().PathLineTo(at(ball::platform_parts[2][i].x, ball::platform_parts[2][i].y));
  pen().PathStroke(ink::violet, 0, 2.5F);
  for (const float x : {-0.6F, 0.0F, 0.6F}) pen().AddCircleFilled(at(x, -0.27F), 2, ink::violet, 8);
}

void draw_ball(const Body& ball, ImU32 colour, const Camera& camera) {
  const ImVec2 centre = pixel(camera, ball.position);
  const float radius = ball::ball_radius * camera.scale;
  const auto at = [&](float fifths, float out) {
    return pixel(camera, ball.position + out * ball::ball_radius * ball::heading(ball.angle + 0.4F * b2_pi * fifths));
  };
  glow(centre, 3 * radius, faded(colour, 0.45F));
  pen().AddCircleFilled(centre, radius, IM_COL32(240, 244, 252, 255), 48);
  constexpr ImU32 patch = IM_COL32(32, 40, 64, 255);
  for (const float i : {4.0F, 3.0F, 2.0F, 1.0F, 0.0F}) pen().PathLineTo(at(i, 0.36F));
  pen().PathFillConvex(patch);
  for (const float i : {0.0F, 1.0F, 2.0F, 3.0F, 4.0F}) {
    pen().AddLine(at(i, 0.3F), at(i, 0.7F), patch, 1.5F);
    pen().AddLine(at(i + 0.25F, 0.9F), at(i + 0.75F, 0.9F), patch, 1.2F);
    for (const ImVec2 corner : {at(i, 0.64F), at(i + 0.27F, 0.86F), at(i + 0.2F, 0.98F), at(i, 0.99F),
                                at(i - 0.2F, 0.98F), at(i - 0.27F, 0.86F)})
      pen().PathLineTo(corner);
    pen().PathFillConvex(patch);
  }
  pen().AddCircle(centre, radius - 0.5F, colour, 48, 2);
}

void draw_player(const Body& player, bool is_self, const Camera& camera) {
  const ImVec2 centre = pixel(camera, player.position);
  const float radius = ball::player_radius * camera.scale;
  const ImU32 colour = colour_of(player.team);
  const ImVec2 aim(std::cos(player.angle), -std::sin(player.angle));
  glow(centre, 2.8F * radius, faded(colour, is_self ? 0.5F : 0.3F));
  for (int dot = 3; is_self && dot < 12; ++dot)
    pen().AddCircleFilled(centre + aim * (radius * static_cast<float>(dot)), 1.6F,
                          faded(colour, 0.9F - 0.07F * static_cast<float>(dot)), 8);
  const float muzzle = radius * (1.3F + 0.35F * std::clamp(4 * reloaded_share(player), 0.0F, 1.0F));
  pen().AddLine(centre, centre + aim * muzzle, ink::dim, 0.55F * radius);
  pen().AddLine(centre + aim * (muzzle - 0.2F * radius), centre + aim * muzzle,
                player.reload > 0 ? ink::edge : white_heat, 0.7F * radius);
  pen().AddCircleFilled(centre, radius, colour, 40);
  pen().AddCircleFilled(centre - ImVec2(0.35F, 0.5F) * radius, 0.22F * radius, faded(IM_COL32_WHITE, 0.45F), 16);
  const ImVec2 face = centre + aim * (0.24F * radius);
  pen().AddRectFilled(face - ImVec2(0.64F, 0.33F) * radius, face + ImVec2(0.64F, 0.33F) * radius, ink::night, radius);
  for (const float side : {-0.26F, 0.26F}) {
    const ImVec2 eye = face + aim * (0.08F * radius) + ImVec2(side * radius, 0);
    pen().AddRectFilled(eye - ImVec2(0.09F, 0.16F) * radius, eye + ImVec2(0.09F, 0.16F) * radius, IM_COL32_WHITE, 2);
  }
  letter(centre - ImVec2(0, radius + 14), player.name,
         {is_self ? Font::bold : Font::small, is_self ? IM_COL32_WHITE : faded(colour, 0.85F), 0.5F, 120});
  if (!is_self) return;
  const ImVec2 tip = centre - ImVec2(0, radius + 25);
  pen().AddTriangleFilled(tip - ImVec2(6, 8), tip + ImVec2(6, -8), tip, IM_COL32_WHITE);
}

void draw_rocket(const Body& rocket, const Body* striker, const Camera& camera) {
  const b2Vec2 along = ball::heading(ball::angle_of(rocket.velocity));
  const auto at = [&](float back, float aside) {
    return pixel(camera, rocket.position - back * along + aside * along.Skew());
  };
  const ImU32 colour = colour_of(rocket.team);
  const float flown = striker != nullptr ? b2Distance(striker->position, rocket.position) : 5;
  for (const float share : {1.0F, 0.6F, 0.3F})
    pen().AddTriangleFilled(at(0.5F, 0.16F), at(0.5F, -0.16F), at(share * std::min(flown, 5.0F), 0),
                            share > 0.5F ? faded(colour, 0.4F) : white_heat);
  glow(at(0.6F, 0), 1.4F * camera.scale * flicker(0), faded(ink::amber, 0.7F));
  pen().AddTriangleFilled(at(0.2F, 0), at(0.65F, -0.3F), at(0.65F, 0.3F), colour);
  pen().AddLine(at(0.55F, 0), at(0, 0), ink::text, 0.28F * camera.scale);
  pen().AddTriangleFilled(at(0, 0.15F), at(-0.3F, 0), at(0, -0.15F), colour);
}

void draw_confetti(const Flash& flash, const Camera& camera) {
  const float age = flash.age;
  glow(pixel(camera, flash.at), (4 + 14 * age) * camera.scale, faded(colour_of(flash.team), 0.8F - 1.2F * age));
  for (int i = 0; i < 120; ++i) {
    const b2Vec2 way = ball::heading(1.2F * scatter(i));
    const float out = (3 + 15 * scatter(i + 200)) * (1 - std::exp(-3 * age));
    const b2Vec2 at = flash.at + b2Vec2(-std::copysign(way.x, flash.at.x) * out, way.y * out - 1.5F * age * age);
    const b2Vec2 half = 0.16F * ball::heading(12 * age * scatter(i + 400) + static_cast<float>(i));
    pen().AddLine(pixel(camera, at - half), pixel(camera, at + half),
                  faded(i % 3 == 0 ? ink::text : colour_of(flash.team), std::min(2 - age, at.y)), 4);
  }
}

void draw_flash(const Flash& flash, const Camera& camera) {
  if (flash.kind == Flash::Kind::goal) return draw_confetti(flash, camera);
  const ImVec2 at = pixel(camera, flash.at);
  const bool is_blast = flash.kind == Flash::Kind::blast;
  const float left = std::max(1 - flash.age / (is_blast ? 0.5F : 0.28F), 0.0F);
  const float reach = (is_blast ? ball::blast_radius : 1.1F) * camera.scale * (1 - left * left * left);
  if (flash.kind == Flash::Kind::jump) {
    for (const float side : {-0.8F, -0.3F, 0.3F, 0.8F})
      glow(at + ImVec2(side * reach, 0.6F * camera.scale), 0.5F * camera.scale, faded(ink::text, 0.6F * left));
    return;
  }
  glow(at, camera.scale + reach, faded(is_blast ? ink::amber : white_heat, 0.9F * left));
  if (is_blast) {
    glow(at, 0.8F * reach, faded(white_heat, left * left));
    pen().AddCircle(at, reach, faded(colour_of(flash.team), left), 64, 1 + 5 * left);
  }
  for (int ray = 0; ray < (is_blast ? 20 : 7); ++ray) {
    const b2Vec2 way = ball::heading(2.4F * static_cast<float>(ray) + flash.at.x);
    const ImVec2 tip = ImVec2(way.x, way.y) * (reach * (0.55F + 0.6F * scatter(ray)));
    pen().AddLine(at + tip * 0.75F, at + tip, faded(white_heat, left), 1.8F);
  }
}

void draw_key(ImVec2 corner, std::string_view does, std::string_view key) {
  pen().AddRectFilled(corner, corner + ImVec2(150, 44), ink::card, 8);
  letter(corner + ImVec2(14, 14), does, {Font::bold});
  letter(corner + ImVec2(14, 31), key, {Font::small, ink::dim});
}

}  // namespace
}  // namespace stadium

Camera BallView::lens_for(Area viewport) {
  const Area free{viewport.min + ImVec2(16, stadium::scoreboard_height),
                  viewport.max - ImVec2(16, stadium::keys_height)};
  return {free.centre(),
          {0, ball::height / 2},
          std::min(free.size().x / (2 * ball::half_width), free.size().y / ball::height)};
}

void BallView::draw(const ball::Scene& scene, tandem::EntityId self, Area viewport) {
  const Camera camera = lens_for(viewport);
  stadium::draw_pitch(scene, camera);
  if (scene.ball) {
    const ball::Body* striker = scene.find_player(scene.ball->striker);
    const ImU32 colour = stadium::colour_of(striker != nullptr ? striker->team : ball::Team::none);
    draw_trail(*scene.ball, colour, camera);
    stadium::draw_ball(*scene.ball, colour, camera);
  }
  if (scene.platform) stadium::draw_platform(*scene.platform, camera);
  for (const ball::Body& rocket : scene.rockets)
    stadium::draw_rocket(rocket, scene.find_player(rocket.striker), camera);
  for (const ball::Body& player : scene.players) stadium::draw_player(player, player.id == self, camera);
  for (const ball::Flash& flash : scene.flashes) stadium::draw_flash(flash, camera);
  stadium::draw_scoreboard(scene, camera);
}

void BallView::draw_trail(const ball::Body& ball, ImU32 colour, const Camera& camera) {
  constexpr double seconds = 0.35;
  const double now = ImGui::GetTime();
  if (std::exchange(trailed_, ball.id) != ball.id) trail_.clear();
  trail_.emplace_back(ball.position, now);
  while (now - trail_.front().second > seconds) trail_.pop_front();
  for (std::size_t i = 1; i < trail_.size(); ++i) {
    const b2Vec2 from = trail_[i - 1].first;
    const b2Vec2 way = trail_[i].first - from;
    // Evenly along the way, so that it looks the same at any frame rate.
    const float puffs = std::min(4 * way.Length(), 16.0F);
    for (int puff = 0; static_cast<float>(puff) < puffs; ++puff) {
      const float share = static_cast<float>(puff) / puffs;
      const auto left =
          static_cast<float>(1 - (now - std::lerp(trail_[i - 1].second, trail_[i].second, share)) / seconds);
      glow(stadium::pixel(camera, from + share * way), 1.3F * left * ball::ball_radius * camera.scale,
           faded(colour, 0.3F * left * puffs / std::ceil(puffs)));
    }
  }
}

void BallView::draw_ghosts(const ball::Game& game, const tandem::EntityManager& mirror, Area viewport) {
  const Camera camera = lens_for(viewport);
  const ImU32 colour = faded(ink::text, 0.6F);
  for (const tandem::Entity& entity : mirror) {
    const b2Vec2 at = entity.get(game.position);
    for (const auto& [type, radius] :
         {std::pair("player", ball::player_radius), std::pair("ball", ball::ball_radius), std::pair("rocket", 0.2F)}) {
      if (entity.is_a(type)) pen().AddCircle(stadium::pixel(camera, at), radius * camera.scale, colour, 32, 1.2F);
    }
    if (!entity.is_a("platform")) continue;
    for (const b2Vec2 corner : ball::platform_parts[0]) pen().PathLineTo(stadium::pixel(camera, at + corner));
    pen().PathStroke(colour, ImDrawFlags_Closed, 1.2F);
  }
}

void BallView::draw_keys(const ball::Body& self, Area viewport) {
  const ImVec2 start(viewport.centre().x - 233, viewport.max.y - 60);
  stadium::draw_key(start, "Run", "A and D");
  stadium::draw_key(start + ImVec2(158, 0), "Jump, twice", "W or Space");
  stadium::draw_key(start + ImVec2(316, 0), "Rocket", "Aim and click");
  const ImVec2 dial = start + ImVec2(444, 22);
  pen().AddCircle(dial, 9, ink::edge, 32, 3);
  arc(dial, 9, stadium::reloaded_share(self), self.reload > 0 ? ink::dim : stadium::colour_of(self.team), 3);
}

void BallView::list_players(const ball::Scene& scene, tandem::EntityId self) {
  heading("Goals");
  for (const ball::Team team : {ball::Team::blue, ball::Team::orange}) {
    for (const ball::Body& player : scene.players) {
      if (player.team == team)
        entry(player.name, std::to_string(player.goals), stadium::colour_of(team), player.id == self);
    }
  }
}

}  // namespace demo
