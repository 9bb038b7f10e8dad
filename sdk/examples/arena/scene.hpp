#pragma once

// The arena as a window draws it, and as a bot sees it.

#include <functional>
#include <string>
#include <vector>

#include <tandem/entity_manager.hpp>
#include <tandem/interpolation.hpp>

#include "game.hpp"

namespace arena {

struct Fighter {
  tandem::EntityId id;
  std::string name;
  bool is_goblin = false;
  Vec2 position;
  float aim = 0;
  int health = 0;  ///< 0 while it waits to respawn.
  int score = 0;
  // A client knows these only of its own.
  int potions = 0;
  int bombs = 0;
  float dash_recovery = 0;  ///< In seconds.
};

struct Pickup {
  Vec2 position;
  bool is_bomb = false;  ///< Otherwise a potion.
};

struct Effect {
  enum class Kind : std::uint8_t {
    shot,   ///< A line between `from` and `to`.
    hit,    ///< A shot struck a fighter at `to`.
    blast,  ///< Of blast_radius, around `to`.
  };
  Kind kind = Kind::shot;
  Vec2 from, to;
  float age = 0;  ///< From 0 to 1, when it is gone.
};

struct Scene {
  std::vector<Fighter> fighters;  ///< Highest score first.
  std::vector<Pickup> pickups;
  std::vector<Effect> effects;
  std::vector<std::string> news;  ///< The last few lines, oldest first.

  /// Null if there is none.
  const Fighter* find(tandem::EntityId id) const;
  /// Replaces the fighters and pickups with those of a world or a mirror.
  void read(const Game& game, const tandem::EntityManager& world);
  /// The same, as they are shown by an Interpolation that was given to follow().
  void read(const Game& game, const tandem::Interpolation& view);
  /// Turns the events that `view` shows into effects and news, so all three must stay where they are while `view`
  /// is updated. `is_predicted` picks the shooters whose shots are drawn without waiting for the event.
  void listen(const Game& game, tandem::Interpolation& view, const std::function<bool(const Fighter&)>& is_predicted);
  void age_effects(float seconds);
};

/// Adds the properties that a scene shows and that change.
void follow(const Game& game, tandem::Interpolation& view);

}  // namespace arena
