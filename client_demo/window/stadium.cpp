#include "window/stadium.hpp"

#include <vector>

namespace demo::stadium {
namespace {

using ball::Team;

constexpr std::array teams{Team::blue, Team::orange};

ImU32 mixed(ImU32 from, ImU32 to, float share) {
  const ImVec4 a = ImColor(from);
  const ImVec4 b = ImColor(to);
  const auto mix = [&](float x, float y) { return std::lerp(x, y, std::clamp(share, 0.0F, 1.0F)); };
  return ImColor(mix(a.x, b.x), mix(a.y, b.y), mix(a.z, b.z), mix(a.w, b.w));
}

bool is_cheering(const ball::Scene& scene, Team team) { return !scene.headline.empty() && scene.last_to_score == team; }

/// Blends what has been drawn since `first_vertex` from blue on the left to orange on the right.
void tint(int first_vertex, const Camera& camera) {
  for (int i = first_vertex; i < pen().VtxBuffer.Size; ++i) {
    ImDrawVert& vertex = pen().VtxBuffer[i];
    const ImU32 colour = mixed(colour_of(Team::blue), colour_of(Team::orange), 0.5F + camera.under(vertex.pos).x / 21);
    vertex.col = (colour & ~IM_COL32_A_MASK) | (vertex.col & IM_COL32_A_MASK);
  }
}

void draw_sky(const Camera& camera) {
  std::vector<ImVec2> dome{camera({ball::goal_line, 0.9F}), camera({10.5F, 0}), camera({-10.5F, 0}),
                           camera({-ball::goal_line, 0.9F})};
  for (const std::size_t corner : {13, 14, 15, 0, 1, 2}) dome.push_back(pixel(camera, ball::walls[corner]));
  pen().AddConvexPolyFilled(dome.data(), static_cast<int>(dome.size()), ink::floor);
  for (const Team team : teams) {
    const float side = -ball::forward(team);
    for (const float lamp : {4.0F, 8.5F}) {
      const ImVec2 at = camera({side * lamp, ball::height - 0.15F});
      const ImVec2 solid = ImGui::GetFontTexUvWhitePixel();
      const ImU32 light = mixed(ink::text, colour_of(team), 0.5F);
      pen().PrimReserve(3, 3);
      pen().PrimVtx(at, solid, faded(light, 0.13F));
      for (const float spread : {-3.5F, 3.5F})
        pen().PrimVtx(camera({side * 0.6F * lamp + spread, 0}), solid, faded(light, 0));
      glow(at, 1.2F * camera.scale, faded(light, 0.6F));
      pen().AddRectFilled(at - ImVec2(10, 2), at + ImVec2(10, 3), ink::text, 2);
    }
  }
}

void draw_crowd(const ball::Scene& scene, const Camera& camera) {
  constexpr int rows = 6;
  constexpr int seats = 39;
  const auto now = static_cast<float>(ImGui::GetTime());
  for (int row = rows - 1; row >= 0; --row) {
    const float level = 7.2F + 0.85F * static_cast<float>(row);
    const float light = 0.24F - 0.03F * static_cast<float>(row);
    for (int seat = 0; seat < seats; ++seat) {
      const float luck = scatter(row * seats + seat);
      if (luck < 0.12F || seat % 10 == 9) continue;
      const float x =
          0.68F * (static_cast<float>(seat) - 0.5F * (seats - 1)) + 0.2F * (scatter(seat * rows + row + 999) - 0.5F);
      const Team team = x + 12 * (luck - 0.56F) < 0 ? Team::blue : Team::orange;
      const float hop = is_cheering(scene, team) ? 0.3F * std::abs(std::sin(9 * now + 40 * luck)) : 0;
      const ImU32 colour = mixed(ink::floor, colour_of(team), light * (0.5F + 0.6F * luck) + hop);
      const ImVec2 head = camera({x, level + 0.5F + hop});
      pen().AddCircleFilled(head, 0.13F * camera.scale, colour, 8);
      pen().AddRectFilled(head + ImVec2(-0.19F, 0.15F) * camera.scale, head + ImVec2(0.19F, 0.5F) * camera.scale,
                          colour, 3, ImDrawFlags_RoundCornersTop);
    }
    pen().AddLine(camera({-13.6F, level}), camera({13.6F, level}), faded(ink::blue, 0.6F * light), 1.5F);
  }
}

void draw_goal(const ball::Scene& scene, Team defender, const Camera& camera) {
  const float side = -ball::forward(defender);
  const ImU32 colour = colour_of(defender);
  // `in` goes from the mouth to the back, and `up` from the floor to the roof.
  const auto net = [&](float in, float up) {
    const b2Vec2 roof = ball::walls[3] + in * (ball::walls[4] - ball::walls[3]);
    const b2Vec2 floor = ball::walls[6] + in * (ball::walls[5] - ball::walls[6]);
    return camera({side * roof.x, std::lerp(floor.y, roof.y, up)});
  };
  const bool is_beaten = !scene.headline.empty() && scene.last_to_score != defender;
  pen().AddQuadFilled(net(0, 0), net(0, 1), net(1, 1), net(1, 0), mixed(ink::floor, colour, is_beaten ? 0.35F : 0.1F));
  glow(net(0, 0.5F), 5 * camera.scale, faded(colour, 0.22F));
  for (int i = 1; i < 9; ++i) {
    const float share = static_cast<float>(i) / 9;
    pen().AddLine(net(0, share), net(1, share), faded(colour, 0.25F));
    if (i % 2 == 0) pen().AddLine(net(share, 0), net(share, 1), faded(colour, 0.25F));
  }
  pen().AddLine(net(0, 0), net(0, 1), faded(colour, 0.6F), 2);
  for (const float up : {0.0F, 1.0F}) glow(net(0, up), 0.8F * camera.scale, mixed(colour, ink::text, 0.5F));
}

}  // namespace

ImU32 colour_of(Team team) {
  constexpr ImU32 orange = IM_COL32(255, 150, 60, 255);
  if (team == Team::none) return ink::text;
  return team == Team::blue ? ink::cyan : orange;
}

float scatter(int number) {
  auto bits = static_cast<std::uint32_t>(number + 1) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  return static_cast<float>((bits ^ bits >> 13) >> 8) / 0x1p24F;
}

void draw_pitch(const ball::Scene& scene, const Camera& camera) {
  draw_sky(camera);
  draw_crowd(scene, camera);
  for (const Team team : teams) draw_goal(scene, team, camera);

  const int first_vertex = pen().VtxBuffer.Size;
  pen().AddRectFilledMultiColor(camera({-10.5F, 0}), camera({10.5F, -1.1F}), faded(ink::text, 0.16F),
                                faded(ink::text, 0.16F), 0, 0);
  for (const auto& [width, opacity] : {std::pair(14.0F, 0.06F), std::pair(7.0F, 0.14F), std::pair(2.5F, 0.95F)}) {
    for (const b2Vec2 corner : ball::walls) pen().PathLineTo(pixel(camera, corner));
    pen().PathStroke(faded(ink::text, opacity), ImDrawFlags_Closed, width);
  }
  tint(first_vertex, camera);

  pen().PathArcTo(camera({0, 0}), 2.5F * camera.scale, -b2_pi, 0, 32);
  pen().PathStroke(faded(ink::text, 0.08F), 0, 2);
  constexpr int dots = 90;
  for (int dot = 0; dot < dots; ++dot) {
    const b2Vec2 at = ball::platform_at(2 * b2_pi * static_cast<float>(dot) / dots) - b2Vec2(0, 0.25F);
    pen().AddCircleFilled(pixel(camera, at), 1.3F, faded(ink::violet, 0.3F), 6);
  }
}

void draw_scoreboard(const ball::Scene& scene, const Camera& camera) {
  const ImVec2 centre = camera({0, ball::height}) - ImVec2(0, 44);
  pen().AddRectFilled(centre - ImVec2(190, 26), centre + ImVec2(190, 26), ink::card, 14);
  letter(centre - ImVec2(0, 1), ":", {Font::title, ink::dim, 0.5F});
  for (const Team team : teams) {
    const float side = -ball::forward(team);
    const int score = team == Team::blue ? scene.blue_score : scene.orange_score;
    const ImU32 colour = colour_of(team);
    const ImVec2 tile = centre + ImVec2(36 * side, 0);
    pen().AddRectFilled(tile - ImVec2(22, 19), tile + ImVec2(22, 19), colour, 9);
    letter(tile, std::to_string(score), {Font::title, ink::night, 0.5F});
    letter(centre + ImVec2(122 * side, -8), team == Team::blue ? "BLUE" : "ORANGE", {Font::bold, colour, 0.5F});
    for (int goal = 0; goal < ball::goals_to_win; ++goal)
      pen().AddCircleFilled(centre + ImVec2((94 + 14 * static_cast<float>(goal)) * side, 11), 4,
                            goal < score ? colour : ink::edge, 12);
  }
  if (scene.headline.empty()) return;
  const ImVec2 banner = camera({0, 13.8F});
  const ImU32 colour = colour_of(scene.last_to_score);
  for (const float side : {-1.0F, 1.0F})
    pen().AddRectFilledMultiColor(banner - ImVec2(0, 26), banner + ImVec2(340 * side, 26), faded(colour, 0.6F),
                                  faded(colour, 0), faded(colour, 0), faded(colour, 0.6F));
  letter(banner, scene.headline, {Font::title, IM_COL32_WHITE, 0.5F, 500});
}

}  // namespace demo::stadium
