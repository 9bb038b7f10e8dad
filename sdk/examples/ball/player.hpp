#pragma once

#include <tandem/client.hpp>
#include <tandem/motion.hpp>

#include "scene.hpp"

namespace ball {

/// The client's side of the game, with no window: input goes in, and a scene comes out.
///
///     tandem::Client client;
///     ball::Player player(client, "Ada");
///     client.connect(address);
///     while (playing) { client.poll(); player.update(input); draw(player.scene()); }
class Player {
 public:
  /// Joins a team in each new session. With an empty name it only watches.
  Player(tandem::Client& client, const std::string& name);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  /// Call it after each Client::poll().
  void update(const Input& input);

  const Scene& scene() const { return scene_; }
  /// The player's own body in the scene; null while it has none.
  const Body* self() const;
  const Game& game() const { return game_; }
  tandem::PredictionStats prediction_stats() const { return prediction_.stats(); }

 private:
  tandem::Client& client_;
  Game game_{client_.schema()};
  Scene scene_;
  tandem::Prediction<Input> prediction_{client_, game_.controls};
  tandem::Interpolation view_{client_};
  tandem::ScopedSubscription on_synced_;
  std::chrono::microseconds updated_at_{};
};

}  // namespace ball
