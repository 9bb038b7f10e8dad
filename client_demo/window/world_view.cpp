#include "window/world_view.hpp"

#include <fmt/format.h>

#include <cmath>

#include <tandem/data/dump.hpp>

#include "window/widgets.hpp"

namespace demo {
namespace {

constexpr float least_scale = 1e-9F;
constexpr float farthest = 1e12F;
constexpr double usual_speed = 5;

ImU32 colour_of_type(const tandem::Schema& schema, std::string_view type) {
  constexpr std::array colours{ink::blue, ink::green, ink::amber, ink::pink, ink::violet, ink::red, ink::cyan};
  return colours[schema.find_type(type)->index % colours.size()];
}

std::string_view or_plain(std::string_view type) { return type.empty() ? "entity" : type; }

/// A world file's server tells clients its rules for walking as the defaults of properties.
template <class T>
std::optional<T> announced(const tandem::Schema& schema, std::string_view name) {
  const tandem::PropertyInfo* info = schema.find(name);
  return info != nullptr ? info->options.default_value.as<T>() : std::nullopt;
}

void show_tooltip(const tandem::Entity& entity) {
  constexpr std::size_t most_lines = 24;
  ImGui::SetNextWindowSize({300, 0});
  ImGui::BeginTooltip();
  letter(row(22).min + ImVec2(0, 8), fmt::format("{} {}", or_plain(entity.type()), entity.id().value()),
         {Font::bold, ink::text, 0, 260});
  const tandem::Row values = entity.properties();
  for (const auto& [name, value] : std::span(values).first(std::min(values.size(), most_lines))) {
    const Area line = row(18);
    letter({line.min.x, line.centre().y}, name, {Font::small, ink::dim, 0, 90});
    letter({line.max.x, line.centre().y}, value.byte_size() < 10'000 ? tandem::data::dump(value) : "…",
           {Font::small, ink::text, 1, 170});
  }
  ImGui::EndTooltip();
}

}  // namespace

void WorldView::follow(const tandem::Schema& schema, tandem::Interpolation* interpolation) {
  if (std::exchange(properties_seen_, schema.property_count()) == schema.property_count()) return;
  const auto take = [&]<class T>(std::optional<tandem::Key<T>>& key, std::string_view name) {
    const auto found = schema.find<T>(name);
    if (flat_ || solid_ || vast_ || !found) return;
    key = *found;
    position_ = schema.find(*found);
    if (interpolation != nullptr) interpolation->add(*found);
  };
  const auto consider = [&](std::string_view name) { take(flat_, name), take(solid_, name), take(vast_, name); };
  consider(announced<std::string>(schema, "tandem.position").value_or("position"));
  if (schema.find("x") != nullptr && schema.find("y") != nullptr) return;
  for (std::size_t index = 0; index < schema.property_count(); ++index) consider(schema.property(index).name);
}

std::optional<tandem::Vec3> WorldView::position_of(const tandem::Entity& entity,
                                                   const tandem::Interpolation* interpolation) const {
  const auto shown = [&](auto key) {
    return interpolation != nullptr ? interpolation->get(entity, key) : entity.in_world(key);
  };
  if (solid_) return entity.has(*solid_) ? std::optional(shown(*solid_)) : std::nullopt;
  if (vast_) return entity.has(*vast_) ? tandem::Property(shown(*vast_)).as<tandem::Vec3>() : std::nullopt;
  if (flat_ && !entity.has(*flat_)) return std::nullopt;
  if (flat_) {
    const tandem::Vec2 at = shown(*flat_);
    return tandem::Vec3{at.x, at.y, 0};
  }
  const auto x = entity.get("x").as<float>();
  const auto y = entity.get("y").as<float>();
  return x && y ? std::optional(tandem::Vec3{*x, *y, 0}) : std::nullopt;
}

bool WorldView::is_walker(const tandem::Entity& entity, tandem::ClientId owner) const {
  return owner && entity.owner() == owner && position_ != nullptr && position_->options.owner_writes &&
         entity.has(position_->id);
}

void WorldView::walk(tandem::Client& client, tandem::Vec2 direction) {
  const double length = std::hypot(direction.x, direction.y);
  const double speed = announced<double>(client.schema(), "tandem.max_speed").value_or(usual_speed);
  const double stride = length > 0 ? speed * std::min(ImGui::GetIO().DeltaTime, 0.25F) / length : 0;
  can_walk_ = false;
  for (tandem::Entity& entity : client.entities()) {
    if (!is_walker(entity, client.id())) continue;
    can_walk_ = true;
    if (stride == 0 || client.state() != tandem::ClientState::connected) continue;
    const auto step = [&]<class Vector>(tandem::Key<Vector> key, auto Vector::*forward) {
      using Real = decltype(Vector::x);
      Vector at = entity.get(key);
      at.x += static_cast<Real>(direction.x * stride);
      at.*forward += static_cast<Real>(direction.y * stride);
      entity.set(key, at);
    };
    if (flat_) step(*flat_, &tandem::Vec2::y);
    if (solid_) step(*solid_, is_upright_ ? &tandem::Vec3::z : &tandem::Vec3::y);
    if (vast_) step(*vast_, is_upright_ ? &tandem::DVec3::z : &tandem::DVec3::y);
  }
}

void WorldView::draw(const tandem::EntityManager& entities, const tandem::Interpolation* interpolation,
                     tandem::ClientId owner, Area viewport) {
  dots_.clear();
  counts_.clear();
  schema_ = entities.schema();
  const auto add = [&](const tandem::Entity& entity) {
    ++counts_[entity.type()];
    // The player's own steps show at once, while all else is drawn a little in the past.
    const std::optional<tandem::Vec3> at =
        position_of(entity, can_walk_ && is_walker(entity, owner) ? nullptr : interpolation);
    if (at && std::abs(at->x) + std::abs(at->y) + std::abs(at->z) < farthest) dots_.push_back({&entity, *at});
  };
  if (interpolation == nullptr) {
    for (const tandem::Entity& entity : entities) add(entity);
  } else {
    for (const tandem::Entity* entity : interpolation->entities()) add(*entity);
  }
  follow_mouse();
  if (!is_steered_) frame_all(viewport);
  camera_.anchor = viewport.centre();
  draw_grid(viewport);
  draw_dots(owner, viewport);
  letter({viewport.centre().x, viewport.min.y + 14},
         fmt::format("{}  ·  scroll to zoom  ·  double-click to see all",
                     can_walk_ ? "WASD to walk  ·  drag to pan" : "Drag to pan"),
         {Font::small, faded(ink::dim, 0.8F), 0.5F});
  if (dots_.empty() && entities.size() != 0)
    notice(viewport, "Nothing to draw", "No entity has a vec2, vec3 or dvec3, or numbers named x and y.");
}

// The bounds only grow, since bounds that followed the entities would hide how they move.
void WorldView::frame_all(Area viewport) {
  if (dots_.empty()) return;
  auto& [low, high] = bounds_ ? *bounds_ : bounds_.emplace(dots_[0].at, dots_[0].at);
  for (const auto& [entity, at] : dots_) {
    low = {std::min(low.x, at.x), std::min(low.y, at.y), std::min(low.z, at.z)};
    high = {std::max(high.x, at.x), std::max(high.y, at.y), std::max(high.z, at.z)};
  }
  const auto ground = announced<std::string>(schema_, "tandem.ground");
  is_upright_ = ground ? ground == "xz" && !flat_ : high.z - low.z > 2 * (high.y - low.y);
  const float bottom = is_upright_ ? low.z : low.y;
  const float top = is_upright_ ? high.z : high.y;
  camera_.centre = {(low.x + high.x) / 2, (bottom + top) / 2};
  camera_.scale = 0.85F * std::min(viewport.size().x / std::max(high.x - low.x, 10.0F),
                                   viewport.size().y / std::max(top - bottom, 10.0F));
}

void WorldView::follow_mouse() {
  const ImGuiIO& io = ImGui::GetIO();
  if (!ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem)) return;
  const bool is_dragged = ImGui::IsMouseDragging(ImGuiMouseButton_Left) && ImGui::IsWindowFocused();
  if (is_dragged || io.MouseWheel != 0) {
    const tandem::Vec2 held = camera_.under(is_dragged ? io.MousePos - io.MouseDelta : io.MousePos);
    const float scale = std::clamp(camera_.scale * std::pow(1.2F, io.MouseWheel), least_scale, 1e4F);
    camera_ = {camera_.anchor, Camera{io.MousePos, held, scale}.under(camera_.anchor), scale};
    is_steered_ = true;
  }
  if (!ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) return;
  is_steered_ = false;
  bounds_.reset();
}

void WorldView::draw_grid(Area viewport) const {
  const float step = std::pow(10.0F, std::ceil(std::log10(30 / std::max(camera_.scale, least_scale))));
  const float pixels = std::max(step * camera_.scale, 30.0F);
  const tandem::Vec2 corner = camera_.under(viewport.min);
  const ImVec2 first = ImVec2(std::fmod(-corner.x, step), std::fmod(corner.y, step)) * camera_.scale;
  for (int line = 0; static_cast<float>(line - 1) * pixels < std::max(viewport.size().x, viewport.size().y); ++line) {
    const ImVec2 at = viewport.min + first + ImVec2(pixels, pixels) * static_cast<float>(line);
    pen().AddLine({std::round(at.x), viewport.min.y}, {std::round(at.x), viewport.max.y}, faded(ink::blue, 0.1F));
    pen().AddLine({viewport.min.x, std::round(at.y)}, {viewport.max.x, std::round(at.y)}, faded(ink::blue, 0.1F));
  }
  letter({viewport.min.x + 16, viewport.max.y - 18},
         fmt::format("x and {}, in squares of {:g}", is_upright_ ? 'z' : 'y', step), {Font::small, ink::dim});
}

void WorldView::draw_dots(tandem::ClientId owner, Area viewport) const {
  // In a crowd, one dot in each cell of the screen is all that can be seen.
  constexpr float cell = 3;
  const auto columns = static_cast<std::size_t>(viewport.size().x / cell) + 1;
  std::vector<bool> taken(columns * (static_cast<std::size_t>(viewport.size().y / cell) + 1));
  std::vector<std::pair<const tandem::Entity*, ImVec2>> shown;
  for (const Dot& dot : dots_) {
    const ImVec2 at = pixel_of(dot);
    if (!(at.x >= viewport.min.x && at.x < viewport.max.x && at.y >= viewport.min.y && at.y < viewport.max.y)) continue;
    const ImVec2 place = (at - viewport.min) * (1 / cell);
    auto is_taken = taken[static_cast<std::size_t>(place.y) * columns + static_cast<std::size_t>(place.x)];
    if (!is_taken || (owner && dot.entity->owner() == owner)) shown.emplace_back(dot.entity, at);
    is_taken = true;
  }

  const tandem::Entity* pointed_at = nullptr;
  float closest = ImGui::IsWindowHovered() ? 12 : 0;
  for (const auto& [entity, at] : shown) {
    const ImU32 colour = colour_of_type(schema_, entity->type());
    if (shown.size() <= 300) glow(at, 18, faded(colour, 0.4F));
    shown.size() <= 3000 ? pen().AddCircleFilled(at, shown.size() <= 300 ? 5 : 3, colour, 12)
                         : pen().AddRectFilled(at - ImVec2(1, 1), at + ImVec2(1, 1), colour);
    if (owner && entity->owner() == owner) pen().AddCircle(at, 9, ink::text, 24, 1.5F);
    if (shown.size() <= 60) {
      letter(at - ImVec2(0, 17), entity->get("name").as<std::string>().value_or(entity->type()),
             {Font::small, ink::dim, 0.5F, 120});
    }
    const ImVec2 away = at - ImGui::GetIO().MousePos;
    if (std::hypot(away.x, away.y) >= closest) continue;
    closest = std::hypot(away.x, away.y);
    pointed_at = entity;
  }
  if (pointed_at != nullptr) show_tooltip(*pointed_at);
}

void WorldView::list_types() const {
  heading("Entities");
  for (const auto& [type, count] : counts_) entry(or_plain(type), std::to_string(count), colour_of_type(schema_, type));
}

}  // namespace demo
