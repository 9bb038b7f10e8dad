#include "window/arena_view.hpp"

#include <fmt/format.h>

#include "window/widgets.hpp"

namespace demo {
namespace {

using arena::Vec2;

constexpr float belt_height = 76;
constexpr double trail_seconds = 0.3;

ImU32 colour_of(const arena::Fighter& fighter, tandem::EntityId self) {
  constexpr std::array others{ink::violet, ink::pink, ink::blue, ink::amber};
  if (fighter.id == self) return ink::cyan;
  return fighter.is_goblin ? ink::green : others[fighter.id.value() % others.size()];
}

float health_share(const arena::Fighter& fighter) { return static_cast<float>(fighter.health) / arena::full_health; }

void draw_floor(const Camera& camera) {
  const Area field{camera({-arena::half_size.x, arena::half_size.y}),
                   camera({arena::half_size.x, -arena::half_size.y})};
  for (const float out : {2.0F, 5.0F, 8.0F})
    pen().AddRect(field.min - ImVec2(out, out), field.max + ImVec2(out, out), faded(ink::blue, 0.2F / out), 8 + out, 0,
                  3);
  pen().AddRectFilled(field.min, field.max, ink::floor, 8);
  glow(field.centre(), field.size().y / 2, faded(ink::blue, 0.14F));
  const ImU32 faint = faded(ink::blue, 0.07F);
  constexpr float tile = 3;
  for (int i = 1; tile * static_cast<float>(i) < 2 * arena::half_size.x; ++i) {
    const float along = std::round(tile * static_cast<float>(i) * camera.scale);
    pen().AddLine({std::round(field.min.x) + along, field.min.y}, {std::round(field.min.x) + along, field.max.y},
                  faint);
    if (along < field.size().y - 2)
      pen().AddLine({field.min.x, std::round(field.min.y) + along}, {field.max.x, std::round(field.min.y) + along},
                    faint);
  }
  pen().AddCircle(field.centre(), 6 * camera.scale, faded(ink::blue, 0.12F), 96, 2);
  pen().AddRect(field.min, field.max, faded(ink::blue, 0.55F), 8, 0, 1.5F);
}

void draw_pillar(ImVec2 at, float radius) {
  glow(at + ImVec2(0.15F, 0.25F) * radius, 1.9F * radius, IM_COL32_BLACK);
  pen().AddCircleFilled(at, radius, IM_COL32(29, 38, 62, 255), 64);
  pen().AddCircle(at, radius - 1, IM_COL32(74, 96, 150, 255), 64, 2);
  pen().AddCircleFilled(at, 0.68F * radius, IM_COL32(37, 49, 79, 255), 6);
  pen().AddCircle(at, 0.68F * radius, IM_COL32(55, 72, 115, 255), 6, 1.5F);
  glow(at, 0.6F * radius, faded(ink::blue, 0.4F));
}

void draw_item(ImVec2 at, float radius, bool is_bomb, float opacity = 1) {
  const ImU32 colour = faded(is_bomb ? ink::amber : ink::red, opacity);
  glow(at, 3.2F * radius, faded(colour, 0.35F));
  if (is_bomb) {
    pen().AddLine(at, at + ImVec2(0.9F, -0.9F) * radius, colour, radius / 3);
    pen().AddCircleFilled(at, 0.85F * radius, colour);
    pen().AddCircleFilled(at - ImVec2(0.27F, 0.27F) * radius, 0.22F * radius, faded(IM_COL32_WHITE, 0.8F * opacity));
    pen().AddCircleFilled(at + ImVec2(1, -1) * radius, 0.25F * radius, faded(IM_COL32_WHITE, opacity));
    return;
  }
  pen().AddRectFilled(at - ImVec2(0.9F, 0.9F) * radius, at + ImVec2(0.9F, 0.9F) * radius, colour, radius / 2.5F);
  for (const ImVec2 arm : {ImVec2(0.55F, 0.18F), ImVec2(0.18F, 0.55F)})
    pen().AddRectFilled(at - arm * radius, at + arm * radius, faded(IM_COL32_WHITE, opacity));
}

void draw_effect(const arena::Effect& effect, const Camera& camera) {
  constexpr ImU32 spark = IM_COL32(255, 236, 190, 255);
  const ImVec2 to = camera(effect.to);
  const float left = 1 - effect.age;
  if (effect.kind == arena::Effect::Kind::shot) {
    const ImVec2 from = camera(effect.from);
    const ImVec2 tail = from + (to - from) * (0.6F * effect.age);
    pen().AddLine(tail, to, faded(ink::amber, 0.18F * left), 7);
    pen().AddLine(tail, to, faded(spark, left), 1.8F);
    glow(from, 1.4F * camera.scale, faded(spark, 0.6F * left * left));
    glow(to, 0.9F * camera.scale, faded(ink::amber, left));
    return;
  }
  const bool is_blast = effect.kind == arena::Effect::Kind::blast;
  const float reach = (is_blast ? arena::blast_radius : 1.5F) * camera.scale * (1 - left * left * left);
  const ImU32 colour = faded(is_blast ? ink::amber : ink::red, left);
  glow(to, 1.3F * reach, faded(colour, 0.8F));
  if (is_blast) pen().AddCircle(to, reach, colour, 64, 1 + 4 * left);
  for (int ray = 0; ray < 11; ++ray) {
    const Vec2 way = arena::heading(2.4F * static_cast<float>(ray) + effect.to.x);
    const ImVec2 tip = ImVec2(way.x, way.y) * (reach * (0.6F + 0.04F * static_cast<float>(ray)));
    pen().AddLine(to + tip * 0.75F, to + tip, faded(spark, left), 1.5F);
  }
}

void draw_fighter(const arena::Fighter& fighter, ImU32 colour, const Camera& camera) {
  const ImVec2 at = camera(fighter.position);
  const float radius = arena::fighter_radius * camera.scale;
  if (fighter.health <= 0) {
    for (const ImVec2 arm : {ImVec2(0.5F, 0.5F), ImVec2(0.5F, -0.5F)})
      pen().AddLine(at - arm * radius, at + arm * radius, faded(colour, 0.4F), 2.5F);
    return;
  }
  const auto towards = [&](float turn, float out) {
    return camera(arena::plus(fighter.position, arena::heading(fighter.aim + turn), out * arena::fighter_radius));
  };
  glow(at, 3.6F * radius, faded(colour, 0.4F));
  pen().AddLine(at, towards(0, 1.75F), ink::text, 0.36F * radius);
  for (const float side : {-1.0F, 1.0F}) {
    if (fighter.is_goblin)
      pen().AddTriangleFilled(towards(side * 2 + 0.5F, 0.9F), towards(side * 2, 1.55F), towards(side * 2 - 0.5F, 0.9F),
                              colour);
  }
  pen().AddCircleFilled(at, radius, colour, 32);
  pen().AddCircleFilled(at, 0.72F * radius, faded(ink::night, 0.78F), 32);
  for (const float side : {-0.7F, 0.7F}) pen().AddCircleFilled(towards(side, 0.42F), 0.16F * radius, IM_COL32_WHITE);

  const ImVec2 bar = at - ImVec2(15, radius + 12);
  pen().AddRectFilled(bar, bar + ImVec2(30, 3), faded(ink::edge, 0.9F), 1.5F);
  pen().AddRectFilled(bar, bar + ImVec2(30 * std::min(health_share(fighter), 1.0F), 3),
                      health_share(fighter) > 0.35F ? colour : ink::red, 1.5F);
  letter({at.x, bar.y - 9}, fighter.name, {Font::small, fighter.is_goblin ? ink::dim : ink::text, 0.5F, 120});
}

void draw_aim(const arena::Fighter& self, const Camera& camera) {
  const float reach = arena::reach(self.position, self.aim);
  for (int metre = 2; static_cast<float>(metre) < reach; ++metre) {
    const auto along = static_cast<float>(metre);
    pen().AddCircleFilled(camera(arena::plus(self.position, arena::heading(self.aim), along)), 1.4F,
                          faded(ink::cyan, 0.55F * (1 - along / arena::gun_range)));
  }
}

void draw_news(const std::vector<std::string>& news, ImVec2 corner) {
  float opacity = 1;
  for (auto line = news.rbegin(); line != news.rend(); ++line, corner.y += 18, opacity *= 0.72F)
    letter(corner, *line, {Font::small, faded(ink::text, opacity), 0, 300});
}

/// Gives the place for its icon.
ImVec2 draw_slot(ImVec2 corner, std::string_view value, std::string_view key) {
  pen().AddRectFilled(corner, corner + ImVec2(96, 44), ink::card, 8);
  letter(corner + ImVec2(42, 14), value, {Font::bold});
  letter(corner + ImVec2(42, 31), key, {Font::small, ink::dim});
  return corner + ImVec2(21, 22);
}

}  // namespace

Camera ArenaView::lens_for(Area viewport) {
  const Area free{viewport.min + ImVec2(24, 30), viewport.max - ImVec2(24, belt_height + 4)};
  return {free.centre(), {}, std::min(free.size().x / arena::half_size.x, free.size().y / arena::half_size.y) / 2};
}

void ArenaView::remember(const arena::Scene& scene) {
  constexpr float teleport = 4;
  const double now = ImGui::GetTime();
  std::erase_if(memories_, [&](const auto& known) { return scene.find(known.first) == nullptr; });
  for (const arena::Fighter& fighter : scene.fighters) {
    History& memory = memories_.try_emplace(fighter.id, History{.health = fighter.health}).first->second;
    if (fighter.health != memory.health && memory.health > 0) {
      memory.change = fighter.health - memory.health;
      memory.changed_at = now;
    }
    memory.health = fighter.health;
    if (!memory.trail.empty() && arena::length(arena::minus(memory.trail.back().first, fighter.position)) > teleport)
      memory.trail.clear();
    std::erase_if(memory.trail, [&](const auto& point) { return now - point.second > trail_seconds; });
    memory.trail.emplace_back(fighter.position, now);
  }
}

void ArenaView::draw(const arena::Scene& scene, tandem::EntityId self, Area viewport) {
  const Camera camera = lens_for(viewport);
  const double now = ImGui::GetTime();
  remember(scene);
  draw_floor(camera);
  for (const arena::Circle& pillar : arena::pillars) draw_pillar(camera(pillar.centre), pillar.radius * camera.scale);
  for (const arena::Pickup& pickup : scene.pickups) {
    const auto pulse = static_cast<float>(1 + 0.08 * std::sin(4 * now + pickup.position.x));
    draw_item(camera(pickup.position), arena::pickup_radius * camera.scale * pulse, pickup.is_bomb);
  }
  for (const arena::Fighter& fighter : scene.fighters) {
    const auto& trail = memories_.at(fighter.id).trail;
    for (std::size_t i = 1; i < trail.size(); ++i) {
      const auto left = static_cast<float>(1 - (now - trail[i].second) / trail_seconds);
      pen().AddLine(camera(trail[i - 1].first), camera(trail[i].first), faded(colour_of(fighter, self), 0.22F * left),
                    1 + 1.4F * arena::fighter_radius * camera.scale * left);
    }
    if (fighter.id == self && fighter.health > 0) draw_aim(fighter, camera);
  }
  for (const arena::Effect& effect : scene.effects) draw_effect(effect, camera);
  for (const arena::Fighter& fighter : scene.fighters) {
    draw_fighter(fighter, colour_of(fighter, self), camera);
    const History& memory = memories_.at(fighter.id);
    const auto age = static_cast<float>((now - memory.changed_at) / 0.8);
    if (memory.change == 0 || age >= 1) continue;
    letter(camera(fighter.position) + ImVec2(20, -6 - 22 * age), fmt::format("{:+}", memory.change),
           {Font::bold, faded(memory.change < 0 ? ink::red : ink::green, 2 - 2 * age)});
  }
  draw_news(scene.news, camera({-arena::half_size.x, arena::half_size.y}) + ImVec2(14, 20));
}

void ArenaView::draw_ghosts(const arena::Scene& mirrored, Area viewport) {
  const Camera camera = lens_for(viewport);
  for (const arena::Fighter& fighter : mirrored.fighters) {
    if (fighter.health > 0)
      pen().AddCircle(camera(fighter.position), arena::fighter_radius * camera.scale, faded(ink::text, 0.6F), 32, 1.2F);
  }
}

void ArenaView::list_scores(const arena::Scene& scene, tandem::EntityId self) {
  heading("Scores");
  const auto fits = static_cast<std::size_t>(std::max(ImGui::GetContentRegionAvail().y / 20, 3.0F));
  const arena::Fighter* own = scene.find(self);
  for (std::size_t rank = 0; rank < std::min(fits, scene.fighters.size()); ++rank) {
    const bool gives_way = rank + 1 == fits && own != nullptr && own > &scene.fighters[rank];
    const arena::Fighter& fighter = gives_way ? *own : scene.fighters[rank];
    entry(fighter.name, std::to_string(fighter.score), colour_of(fighter, self), fighter.id == self);
  }
}

void draw_belt(const arena::Fighter& self, Area viewport) {
  const ImVec2 start(viewport.centre().x - 276, viewport.max.y - belt_height + 16);
  pen().AddRectFilled(start, start + ImVec2(240, 44), ink::card, 8);
  letter(start + ImVec2(12, 14), self.name, {Font::bold, ink::text, 0, 170});
  letter(start + ImVec2(228, 14), std::to_string(self.health), {Font::bold, ink::text, 1});
  pen().AddRectFilled(start + ImVec2(12, 28), start + ImVec2(228, 34), ink::edge, 3);
  pen().AddRectFilled(start + ImVec2(12, 28), start + ImVec2(12 + 216 * std::clamp(health_share(self), 0.0F, 1.0F), 34),
                      health_share(self) > 0.35F ? ink::cyan : ink::red, 3);
  draw_item(draw_slot(start + ImVec2(248, 0), fmt::format("× {}", self.potions), "Q"), 9, false,
            self.potions > 0 ? 1 : 0.3F);
  draw_item(draw_slot(start + ImVec2(352, 0), fmt::format("× {}", self.bombs), "E"), 9, true,
            self.bombs > 0 ? 1 : 0.3F);
  const ImVec2 dial = draw_slot(start + ImVec2(456, 0), "Dash", "Space");
  pen().AddCircle(dial, 9, ink::edge, 32, 3);
  arc(dial, 9, 1 - self.dash_recovery / arena::dash_recovery_seconds, self.dash_recovery > 0 ? ink::dim : ink::cyan, 3);
  letter({viewport.centre().x, viewport.min.y + 14}, "WASD to walk  ·  mouse to aim and fire",
         {Font::small, faded(ink::dim, 0.8F), 0.5F});
  if (self.health <= 0) notice(viewport, "You fell", "You will be back in a moment.");
}

}  // namespace demo
