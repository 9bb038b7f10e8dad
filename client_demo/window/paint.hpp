#pragma once

// The window's colours and drawing primitives.

#include <imgui.h>

#include <string_view>

#include <tandem/values.hpp>

#include "window/fonts.hpp"

inline ImVec2 operator+(ImVec2 a, ImVec2 b) { return {a.x + b.x, a.y + b.y}; }
inline ImVec2 operator-(ImVec2 a, ImVec2 b) { return {a.x - b.x, a.y - b.y}; }
inline ImVec2 operator*(ImVec2 a, float times) { return {a.x * times, a.y * times}; }

namespace demo {

namespace ink {
constexpr ImU32 night = IM_COL32(9, 12, 21, 255);
constexpr ImU32 floor = IM_COL32(16, 22, 37, 255);
constexpr ImU32 panel = IM_COL32(15, 20, 33, 255);
constexpr ImU32 card = IM_COL32(23, 30, 48, 255);
constexpr ImU32 edge = IM_COL32(46, 58, 88, 255);
constexpr ImU32 dim = IM_COL32(130, 143, 173, 255);
constexpr ImU32 text = IM_COL32(226, 232, 245, 255);
constexpr ImU32 cyan = IM_COL32(56, 214, 245, 255);
constexpr ImU32 green = IM_COL32(104, 224, 140, 255);
constexpr ImU32 amber = IM_COL32(255, 190, 70, 255);
constexpr ImU32 red = IM_COL32(255, 92, 112, 255);
constexpr ImU32 violet = IM_COL32(172, 140, 255, 255);
constexpr ImU32 pink = IM_COL32(255, 128, 200, 255);
constexpr ImU32 blue = IM_COL32(96, 150, 255, 255);
}  // namespace ink

/// Sets the style.
void load_theme();
ImU32 faded(ImU32 colour, float opacity);

struct Area {
  ImVec2 min, max;

  ImVec2 size() const { return max - min; }
  ImVec2 centre() const { return (min + max) * 0.5F; }
};

/// Maps a plane, in which y points up, to the screen.
struct Camera {
  ImVec2 anchor;
  tandem::Vec2 centre;  ///< What appears at the anchor.
  float scale = 1;

  ImVec2 operator()(tandem::Vec2 at) const { return anchor + ImVec2(at.x - centre.x, centre.y - at.y) * scale; }
  tandem::Vec2 under(ImVec2 pixel) const {
    return {centre.x + (pixel.x - anchor.x) / scale, centre.y - (pixel.y - anchor.y) / scale};
  }
};

/// Draws in the current ImGui window.
inline ImDrawList& pen() { return *ImGui::GetWindowDrawList(); }
/// A disc that fades out from its centre.
void glow(ImVec2 centre, float radius, ImU32 colour);
/// Clockwise from the top.
void arc(ImVec2 centre, float radius, float share, ImU32 colour, float thickness);

/// Text that is too wide ends in an ellipsis.
struct TextStyle {
  Font font = Font::plain;
  ImU32 colour = ink::text;
  float align = 0;  ///< 0 aligns left, and 1 aligns right.
  float most_width = 1000;
};
/// One line, centred vertically on `at`. Gives its width.
float letter(ImVec2 at, std::string_view text, const TextStyle& how = {});

}  // namespace demo
