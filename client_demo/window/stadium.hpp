#pragma once

// The ball game's surroundings, and what all of its drawing shares.

#include <ball/scene.hpp>

#include "window/paint.hpp"

namespace demo::stadium {

ImU32 colour_of(ball::Team team);
inline ImVec2 pixel(const Camera& camera, b2Vec2 at) { return camera({at.x, at.y}); }
/// From 0 to 1, and always the same for one number.
float scatter(int number);

/// The stands, the walls and the goals.
void draw_pitch(const ball::Scene& scene, const Camera& camera);
/// The score above the pitch, and the headline after a goal.
void draw_scoreboard(const ball::Scene& scene, const Camera& camera);

}  // namespace demo::stadium
