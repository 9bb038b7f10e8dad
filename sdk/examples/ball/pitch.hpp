#pragma once

// The shapes of the ball game, seen from the side. Lengths are in metres from the middle of the floor, and y points up.

#include <box2d/b2_math.h>

#include <array>
#include <cmath>

#include <tandem/values.hpp>

/// Lets a property hold Box2D's vector.
template <>
struct tandem::ValueTraits<b2Vec2> {
  using Stored = Vec2;
  static constexpr ValueType type{Kind::vec2};
  static Vec2 store(b2Vec2 v) { return {v.x, v.y}; }
  static b2Vec2 load(Vec2 v) { return {v.x, v.y}; }
};

namespace ball {

inline constexpr float player_radius = 0.7F;
inline constexpr float ball_radius = 0.9F;
inline constexpr float goal_line = 14;
inline constexpr float half_width = 16.5F;
inline constexpr float height = 17;

/// The walls, clockwise from the ceiling. A ramp leads up to each goal.
inline const std::array<b2Vec2, 16> walls{{{10, height},
                                           {12.8F, 15.8F},
                                           {goal_line, 13},
                                           {goal_line, 5.8F},
                                           {half_width, 5.4F},
                                           {half_width, 0.4F},
                                           {goal_line, 0.9F},
                                           {10.5F, 0},
                                           {-10.5F, 0},
                                           {-goal_line, 0.9F},
                                           {-half_width, 0.4F},
                                           {-half_width, 5.4F},
                                           {-goal_line, 5.8F},
                                           {-goal_line, 13},
                                           {-12.8F, 15.8F},
                                           {-10, height}}};

/// The platform, about its centre: a deck, and a lip at each end that keeps a slow ball on it.
inline const std::array<std::array<b2Vec2, 4>, 3> platform_parts{
    {{{{-2.8F, 0}, {2.8F, 0}, {2.2F, -0.5F}, {-2.2F, -0.5F}}},
     {{{-2.8F, 0}, {-2.8F, 0.3F}, {-2.6F, 0.3F}, {-2.1F, 0}}},
     {{{2.8F, 0}, {2.8F, 0.3F}, {2.6F, 0.3F}, {2.1F, 0}}}}};

/// The platform flies a figure of eight for each turn of `phase`.
inline b2Vec2 platform_at(float phase) { return {6.5F * std::sin(phase), 4.4F + 0.6F * std::sin(2 * phase)}; }

/// Where a ball or a player comes in.
inline const b2Vec2 hatch{0, 14};

inline b2Vec2 heading(float angle) { return {std::cos(angle), std::sin(angle)}; }
inline float angle_of(b2Vec2 v) { return std::atan2(v.y, v.x); }

}  // namespace ball
