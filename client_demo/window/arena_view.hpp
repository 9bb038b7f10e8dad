#pragma once

#include <unordered_map>

#include <arena/scene.hpp>

#include "window/paint.hpp"

namespace demo {

/// Draws the sample game. `self` is the viewer's own fighter, or none.
class ArenaView {
 public:
  /// Fits the whole arena into the viewport.
  static Camera lens_for(Area viewport);

  void draw(const arena::Scene& scene, tandem::EntityId self, Area viewport);
  /// Outlines where the server last said that each fighter is.
  static void draw_ghosts(const arena::Scene& mirrored, Area viewport);
  /// Adds rows to a panel, as many as fit.
  static void list_scores(const arena::Scene& scene, tandem::EntityId self);
  /// Call it when the scene jumps in time, as after a seek.
  void forget() { memories_.clear(); }

 private:
  /// What a fighter was like a moment ago.
  struct History {
    std::vector<std::pair<tandem::Vec2, double>> trail;  // Positions and their times.
    int health = 0;
    int change = 0;  // The last change of health.
    double changed_at = 0;
  };

  void remember(const arena::Scene& scene);

  std::unordered_map<tandem::EntityId, History> memories_;
};

/// Health, items and keys, along the bottom of the viewport.
void draw_belt(const arena::Fighter& self, Area viewport);

}  // namespace demo
