#pragma once

#include <deque>

#include <ball/scene.hpp>
#include <tandem/entity_manager.hpp>

#include "window/paint.hpp"

namespace demo {

/// Draws the ball game. `self` is the viewer's own player, or none.
class BallView {
 public:
  /// Fits the pitch into the viewport, between the scoreboard and the keys.
  static Camera lens_for(Area viewport);

  void draw(const ball::Scene& scene, tandem::EntityId self, Area viewport);
  /// Outlines where the server last said that each thing is.
  static void draw_ghosts(const ball::Game& game, const tandem::EntityManager& mirror, Area viewport);
  /// Along the bottom of the viewport.
  static void draw_keys(const ball::Body& self, Area viewport);
  /// Adds rows to a panel.
  static void list_players(const ball::Scene& scene, tandem::EntityId self);
  /// Call it when the scene jumps in time, as after a seek.
  void forget() { trail_.clear(); }

 private:
  void draw_trail(const ball::Body& ball, ImU32 colour, const Camera& camera);

  tandem::EntityId trailed_;
  std::deque<std::pair<b2Vec2, double>> trail_;  // Where that ball was, and when.
};

}  // namespace demo
