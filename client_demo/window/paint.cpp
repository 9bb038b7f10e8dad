#include "window/paint.hpp"

#include <cmath>
#include <numbers>
#include <string>

namespace demo {
namespace {

constexpr float full_turn = 2 * std::numbers::pi_v<float>;

}  // namespace

void load_theme() {
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowBorderSize = 0;
  style.WindowPadding = {18, 14};
  style.ItemSpacing = {0, 0};
  style.ScrollbarSize = 8;
  style.PopupRounding = 6;
  style.Colors[ImGuiCol_WindowBg] = ImColor(ink::panel);
  style.Colors[ImGuiCol_PopupBg] = ImColor(ink::card);
  style.Colors[ImGuiCol_Border] = style.Colors[ImGuiCol_ScrollbarGrab] = ImColor(ink::edge);
  style.Colors[ImGuiCol_ScrollbarBg] = {};
  style.Colors[ImGuiCol_Text] = ImColor(ink::text);
}

ImU32 faded(ImU32 colour, float opacity) {
  const auto alpha = static_cast<float>(colour >> IM_COL32_A_SHIFT) * std::clamp(opacity, 0.0F, 1.0F);
  return (colour & ~IM_COL32_A_MASK) | static_cast<ImU32>(alpha) << IM_COL32_A_SHIFT;
}

void glow(ImVec2 centre, float radius, ImU32 colour) {
  constexpr int sides = 24;
  const ImVec2 solid = ImGui::GetFontTexUvWhitePixel();
  const auto point = [&](int side, float out, float opacity) {
    const float angle = full_turn * static_cast<float>(side) / sides;
    pen().PrimVtx(centre + ImVec2(std::cos(angle), std::sin(angle)) * (out * radius), solid, faded(colour, opacity));
  };
  // Two rings, since one straight slope looks like a cone.
  constexpr float knee = 0.5F;
  constexpr float at_knee = 0.3F;
  pen().PrimReserve(9 * sides, 9 * sides);
  for (int side = 0; side < sides; ++side) {
    point(side, 0, 1), point(side, knee, at_knee), point(side + 1, knee, at_knee);
    point(side, knee, at_knee), point(side, 1, 0), point(side + 1, 1, 0);
    point(side, knee, at_knee), point(side + 1, 1, 0), point(side + 1, knee, at_knee);
  }
}

void arc(ImVec2 centre, float radius, float share, ImU32 colour, float thickness) {
  if (!(share > 0)) return;
  pen().PathArcTo(centre, radius, -full_turn / 4, full_turn * (std::min(share, 1.0F) - 0.25F), 40);
  pen().PathStroke(colour, 0, thickness);
}

float letter(ImVec2 at, std::string_view text, const TextStyle& how) {
  std::string line(text.substr(0, 1000));
  std::ranges::replace_if(
      line, [](unsigned char byte) { return byte < ' '; }, ' ');
  const ImFont& font = font_for(how.font, line);
  const auto measure = [&](float most, const char** rest) {
    return font.CalcTextSizeA(font.FontSize, most, 0, line.c_str(), nullptr, rest).x;
  };
  if (measure(FLT_MAX, nullptr) > how.most_width) {
    const char* rest = nullptr;
    measure(how.most_width - font.FontSize, &rest);
    line.replace(rest - line.c_str(), line.size(), "…");
  }
  const float width = measure(FLT_MAX, nullptr);
  pen().AddText(&font, font.FontSize, at - ImVec2(width * how.align, font.FontSize / 2), how.colour, line.c_str());
  return width;
}

}  // namespace demo
