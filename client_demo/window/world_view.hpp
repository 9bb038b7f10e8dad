#pragma once

#include <map>
#include <optional>

#include <tandem/client.hpp>
#include <tandem/interpolation.hpp>

#include "window/paint.hpp"

namespace demo {

/// Draws any world from above: a dot for each entity that has a position, in the colour of its type.
class WorldView {
 public:
  /// Has the positions interpolated, once the schema shows which property they are.
  void follow(const tandem::Schema& schema, tandem::Interpolation* interpolation = nullptr);
  /// Entities of `owner` are ringed.
  void draw(const tandem::EntityManager& entities, const tandem::Interpolation* interpolation, tandem::ClientId owner,
            Area viewport);
  /// Moves the entities whose position this client may write, by a direction on the screen. Call it once a frame.
  void walk(tandem::Client& client, tandem::Vec2 direction);
  /// Adds rows to a panel.
  void list_types() const;

 private:
  struct Dot {
    const tandem::Entity* entity;
    tandem::Vec3 at;
  };

  std::optional<tandem::Vec3> position_of(const tandem::Entity& entity,
                                          const tandem::Interpolation* interpolation) const;
  /// Whether the entity is the owner's to move.
  bool is_walker(const tandem::Entity& entity, tandem::ClientId owner) const;
  void frame_all(Area viewport);
  void follow_mouse();
  void draw_grid(Area viewport) const;
  void draw_dots(tandem::ClientId owner, Area viewport) const;
  ImVec2 pixel_of(const Dot& dot) const { return camera_({dot.at.x, is_upright_ ? dot.at.z : dot.at.y}); }

  tandem::Schema schema_;
  std::size_t properties_seen_ = 0;
  std::optional<tandem::Key<tandem::Vec2>> flat_;
  std::optional<tandem::Key<tandem::Vec3>> solid_;
  std::optional<tandem::Key<tandem::DVec3>> vast_;
  const tandem::PropertyInfo* position_ = nullptr;  // Whichever of those three there is.
  std::vector<Dot> dots_;
  std::map<std::string_view, std::size_t> counts_;               // By type.
  std::optional<std::pair<tandem::Vec3, tandem::Vec3>> bounds_;  // Of every position so far.
  bool is_upright_ = false;                                      // Its y points up, so the ground is x and z.
  bool is_steered_ = false;
  bool can_walk_ = false;
  Camera camera_;
};

}  // namespace demo
