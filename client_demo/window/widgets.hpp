#pragma once

// The window's parts. A row takes the width of its panel, below the last.

#include <string>

#include "window/paint.hpp"

namespace demo {

/// An ImGui window that fills a part of the screen, for as long as this lasts.
class Panel {
 public:
  Panel(const char* name, Area area, ImGuiWindowFlags flags = 0);
  Panel(const Panel&) = delete;
  Panel& operator=(const Panel&) = delete;
  ~Panel() { ImGui::End(); }
};

/// The world is on the left of the screen, over a bar if it has one, and the sidebar on the right.
Area viewport_area(float bar_height = 0);
Area sidebar_area();
constexpr ImGuiWindowFlags viewport_flags =
    ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;

Area row(float height);
void masthead(std::string_view subject, std::string_view state, ImU32 colour);
void heading(std::string_view text);
/// A name on the left and a value on the right, after a dot if it has a colour.
void entry(std::string_view name, std::string_view value, ImU32 dot = 0, bool stands_out = false);
/// In the middle of the viewport.
void notice(Area viewport, std::string_view title, std::string_view detail);

/// Whether the area was clicked. It is then the last item, for ImGui::IsItemHovered() and the like.
bool hotspot(const char* name, Area area);

// Each of these gives true when the user has changed its value.
bool toggle(const char* name, bool& on);
/// From 0 to 1, along the middle of the area.
bool track(const char* name, Area area, float& share, ImU32 colour);
bool slider(const char* name, float& value, float most, const char* unit, ImU32 colour);

}  // namespace demo
