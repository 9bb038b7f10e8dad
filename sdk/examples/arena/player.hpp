#pragma once

#include <tandem/client.hpp>
#include <tandem/motion.hpp>

#include "scene.hpp"

namespace arena {

/// The client's side of the game, with no window: input goes in, and a scene comes out.
///
///     arena::Game game;
///     tandem::Client client(game.schema);
///     arena::Player player(client, game, "Ada");
///     client.connect(address);
///     while (playing) { client.poll(); player.update(input); draw(player.scene()); }
class Player {
 public:
  /// Joins the fight in each new session. With an empty name it only watches.
  Player(tandem::Client& client, const Game& game, std::string name);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  /// Call it after each Client::poll().
  void update(const Input& input);
  /// "potion" heals, and "bomb" hurts and throws back everyone around.
  void use(std::string_view item);

  const Scene& scene() const { return scene_; }
  /// The player's own fighter in the scene; null until it has one.
  const Fighter* self() const;
  const tandem::Interpolation& interpolation() const { return interpolation_; }
  tandem::PredictionStats prediction_stats() const { return prediction_.stats(); }

  // Switch these off to see what they are for.
  bool predicts = true;
  bool interpolates = true;

 private:
  void listen();
  void place_self(const Input& input);
  void show_own_shot(const Fighter& shooter);

  tandem::Client& client_;
  const Game& game_;
  std::string name_;
  tandem::Interpolation interpolation_{client_};
  tandem::Prediction<Input> prediction_{client_, game_.controls};
  std::vector<tandem::ScopedSubscription> subscriptions_;
  std::chrono::microseconds updated_at_{};
  Input held_;
  Scene scene_;
};

}  // namespace arena
