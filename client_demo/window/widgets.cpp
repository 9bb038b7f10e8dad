#include "window/widgets.hpp"

#include <fmt/format.h>

#include <cmath>

namespace demo {
namespace {

constexpr float sidebar_width = 300;

}  // namespace

Panel::Panel(const char* name, Area area, ImGuiWindowFlags flags) {
  ImGui::SetNextWindowPos(area.min);
  ImGui::SetNextWindowSize(area.size());
  ImGui::Begin(name, nullptr,
               flags | ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove);
}

Area viewport_area(float bar_height) { return {{}, ImGui::GetIO().DisplaySize - ImVec2(sidebar_width, bar_height)}; }
Area sidebar_area() { return {{viewport_area().max.x, 0}, ImGui::GetIO().DisplaySize}; }

Area row(float height) {
  const ImVec2 start = ImGui::GetCursorScreenPos();
  const ImVec2 size(ImGui::GetContentRegionAvail().x, height);
  ImGui::Dummy(size);
  return {start, start + size};
}

void masthead(std::string_view subject, std::string_view state, ImU32 colour) {
  const Area area = row(48);
  const ImVec2 mark = area.min + ImVec2(9, 14);
  pen().AddCircle(mark, 7.5F, ink::cyan, 0, 2.5F);
  pen().AddCircle(mark + ImVec2(10, 0), 7.5F, ink::violet, 0, 2.5F);
  letter(mark + ImVec2(26, 0), "Tandem", {Font::title});
  const float width = letter({area.max.x, mark.y + 1}, state, {Font::small, colour, 1});
  pen().AddCircleFilled({area.max.x - width - 9, mark.y + 1}, 3.5F, colour);
  letter(area.min + ImVec2(0, 39), subject, {Font::small, ink::dim, 0, area.size().x});
}

void heading(std::string_view text) {
  const Area area = row(32);
  const float y = area.min.y + 19;
  const float width = letter({area.min.x, y}, text, {Font::bold});
  pen().AddLine({area.min.x + width + 10, y}, {area.max.x, y}, faded(ink::edge, 0.7F));
}

void entry(std::string_view name, std::string_view value, ImU32 dot, bool stands_out) {
  const Area area = row(20);
  const float y = area.centre().y;
  const float indent = dot != 0 ? 16 : 0;
  if (stands_out) pen().AddRectFilled(area.min - ImVec2(6, 0), area.max + ImVec2(6, 0), faded(dot, 0.13F), 5);
  if (dot != 0) pen().AddCircleFilled({area.min.x + 4, y}, 4, dot);
  const float width = letter({area.max.x, y}, value, {Font::small, ink::text, 1});
  letter({area.min.x + indent, y}, name,
         {Font::small, stands_out ? ink::text : ink::dim, 0, area.size().x - indent - width - 8});
}

void notice(Area viewport, std::string_view title, std::string_view detail) {
  const ImVec2 centre = viewport.centre();
  const ImVec2 half(std::min(330.0F, viewport.size().x / 2 - 10), 46);
  pen().AddRectFilled(centre - half, centre + half, faded(ink::night, 0.85F), 12);
  pen().AddRect(centre - half, centre + half, ink::edge, 12);
  letter(centre - ImVec2(0, 13), title, {Font::title, ink::text, 0.5F});
  letter(centre + ImVec2(0, 19), detail, {Font::small, ink::dim, 0.5F, 2 * half.x - 20});
}

bool hotspot(const char* name, Area area) {
  const ImVec2 next_row = ImGui::GetCursorScreenPos();
  ImGui::SetCursorScreenPos(area.min);
  const bool clicked = ImGui::InvisibleButton(name, area.size());
  ImGui::SetCursorScreenPos(next_row);
  return clicked;
}

bool toggle(const char* name, bool& on) {
  const Area area = row(25);
  const bool clicked = hotspot(name, area);
  on ^= clicked;
  const ImVec2 end(area.max.x, area.centre().y);
  letter({area.min.x, end.y}, name, {Font::small, ImGui::IsItemHovered() ? ink::text : ink::dim});
  pen().AddRectFilled(end - ImVec2(32, 8), end + ImVec2(0, 8), on ? faded(ink::cyan, 0.8F) : ink::edge, 8);
  pen().AddCircleFilled(end - ImVec2(on ? 8 : 24, 0), 6, on ? IM_COL32_WHITE : ink::dim);
  return clicked;
}

bool track(const char* name, Area area, float& share, ImU32 colour) {
  constexpr float margin = 7;
  hotspot(name, area);
  const ImVec2 start(area.min.x + margin, area.centre().y);
  const float length = area.size().x - 2 * margin;
  const float before = share;
  if (ImGui::IsItemActive()) share = std::clamp((ImGui::GetIO().MousePos.x - start.x) / length, 0.0F, 1.0F);
  const ImVec2 knob = start + ImVec2(std::min(share, 1.0F) * length, 0);
  pen().AddRectFilled(start - ImVec2(2, 2), start + ImVec2(length + 2, 2), ink::edge, 2);
  pen().AddRectFilled(start - ImVec2(2, 2), knob + ImVec2(0, 2), colour, 2);
  pen().AddCircleFilled(knob, ImGui::IsItemHovered() || ImGui::IsItemActive() ? 7 : 6, ink::text);
  return share != before;
}

bool slider(const char* name, float& value, float most, const char* unit, ImU32 colour) {
  const Area area = row(25);
  float share = value / most;
  const bool moved = track(name, {area.min + ImVec2(60, 0), area.max - ImVec2(54, 0)}, share, colour);
  if (moved) value = std::round(share * most);
  letter({area.min.x, area.centre().y}, name, {Font::small, ink::dim});
  letter({area.max.x, area.centre().y}, fmt::format("{:.0f}{}", value, unit), {Font::small, ink::text, 1});
  return moved;
}

}  // namespace demo
