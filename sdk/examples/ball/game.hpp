#pragma once

// The second sample: two teams push, head and blast a ball into each other's goal, around a moving platform. Each
// client predicts all of it. This is what both sides know: the properties, the messages and the steps.

#include <functional>
#include <string>

#include <tandem/simulation.hpp>

#include "pitch.hpp"

namespace ball {

inline constexpr float rocket_speed = 40;
inline constexpr float blast_radius = 3.5F;
inline constexpr float reload_seconds = 1.5F;
inline constexpr int goals_to_win = 5;

/// Blue defends the left goal.
enum class Team : std::uint8_t { none, blue, orange };
/// Which way a team attacks, along x.
inline float forward(Team team) { return team == Team::blue ? 1.0F : -1.0F; }

struct Input {
  float run = 0;  ///< From -1 for left to 1 for right.
  float aim = 0;  ///< In radians.
  tandem::Click jump;
  tandem::Click fire;

  void serialize(auto& fields) { fields(run, aim, jump, fire); }
};

/// Something to see or hear for a moment. It has no effect on the game.
struct Flash {
  enum class Kind : std::uint8_t { jump, shot, bounce, blast, goal };
  Kind kind = Kind::jump;
  b2Vec2 at{0, 0};
  Team team = Team::none;
  float age = 0;  ///< In seconds.
};

/// Entities are of the types "player", "ball", "platform" and "rocket", which are simulated, and one "match".
struct Game {
  /// Takes the schema that a client adopted, or declares its own.
  explicit Game(const tandem::Schema& adopted = {});
  Game(const Game&) = delete;
  Game& operator=(const Game&) = delete;

  /// The first part of a tick, for each player.
  void steer(tandem::Entity& player, const Input& input, tandem::Step& step) const;
  /// The second part, in which everything moves.
  void simulate(tandem::Step& step) const;
  /// Calls on_flash, unless a replay has only come to the same flash again.
  void flash(tandem::Step& step, Flash::Kind kind, const tandem::Entity& cause, b2Vec2 at) const;

  template <class T>
  using Key = tandem::Key<T>;
  template <class T>
  Key<T> key(std::string_view called, const tandem::PropertyOptions& options = {}) {
    const auto adopted = schema.find<T>(called);
    return adopted ? *adopted : schema.add<T>(called, options);
  }

  tandem::Schema schema;
  // All that one tick leaves for the next is here, and every client gets it.
  Key<b2Vec2> position = key<b2Vec2>("position", {.precision = 0.001});
  Key<b2Vec2> velocity = key<b2Vec2>("velocity", {.precision = 0.001});
  /// A player's aim, the ball's turn, or the platform's phase.
  Key<float> angle = key<float>("angle", {.precision = 0.0001, .wrap = 2 * b2_pi});
  Key<float> spin = key<float>("spin", {.precision = 0.001});
  Key<float> reload = key<float>("reload", {.precision = 0.0001});
  Key<int> jumps = key<int>("jumps");                                ///< Left before the player must land.
  Key<float> drift = key<float>("drift", {.precision = 0.001});      ///< The speed of what the player stands on.
  Key<tandem::EntityId> striker = key<tandem::EntityId>("striker");  ///< Who fired a rocket, or last hit the ball.
  Key<Team> team = key<Team>("team");

  // The server alone writes these.
  Key<std::string> name = key<std::string>("name");
  Key<int> goals = key<int>("goals");
  Key<int> blue_score = key<int>("blue_score");
  Key<int> orange_score = key<int>("orange_score");
  Key<std::string> headline = key<std::string>("headline");  ///< Empty while the ball is in play.

  tandem::Controls<Input> controls{schema, "striker", std::bind_front(&Game::steer, this)};
  tandem::Simulation simulation{
      schema, {"player", "ball", "platform", "rocket"}, std::bind_front(&Game::simulate, this), controls};
  std::function<void(const Flash&)> on_flash;

  /// {name: string} puts the sender in the smaller team. The reply is {player: entity}.
  tandem::Command<> join{"join"};
  /// {kind: int, at: vec2, team: int}, for those who do not run the steps themselves.
  tandem::Event<> flashed{"flashed", tandem::Delivery::unreliable};
};

/// Whether a schema that a client adopted is this game's.
inline bool is_ball_game(const tandem::Schema& schema) { return schema.find("tandem.striker.applied") != nullptr; }

}  // namespace ball
