#pragma once

// The game as a window draws it, and as a bot sees it.

#include <optional>
#include <string>
#include <vector>

#include <tandem/interpolation.hpp>

#include "game.hpp"

namespace ball {

struct Body {
  tandem::EntityId id;
  b2Vec2 position{0, 0};
  b2Vec2 velocity{0, 0};
  float angle = 0;
  Team team = Team::none;
  tandem::EntityId striker;
  // Of a player.
  std::string name;
  float reload = 0;
  int goals = 0;
};

struct Scene {
  std::vector<Body> players;  ///< By ID.
  std::vector<Body> rockets;
  std::optional<Body> ball;
  std::optional<Body> platform;
  std::vector<Flash> flashes;
  int blue_score = 0;
  int orange_score = 0;
  std::string headline;
  Team last_to_score = Team::none;

  /// Has `view` follow what read() needs, and adds the server's flashes as it shows them, so the scene must stay where
  /// it is. While `is_predicting` is true, those that a step makes are left out.
  void follow(const Game& game, tandem::Interpolation& view, const std::function<bool()>& is_predicting = {});
  /// Replaces all but the flashes with what `view` shows.
  void read(const Game& game, const tandem::Interpolation& view);
  void age_flashes(float seconds);
  /// Null if there is none.
  const Body* find_player(tandem::EntityId id) const;
};

}  // namespace ball
