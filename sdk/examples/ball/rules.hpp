#pragma once

#include <map>

#include <tandem/motion.hpp>
#include <tandem/server.hpp>

#include "game.hpp"

namespace ball {

/// The server's side of the game: teams, goals and kick-offs, which no client predicts.
class Rules {
 public:
  /// Handles the game's command and its flashes from now on.
  Rules(tandem::Server& server, Game& game);
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;

  /// Adds the match, the platform and the ball, where they are missing.
  void populate();
  /// Call it before each tick.
  void update(double seconds);

 private:
  tandem::Result<tandem::Row> join(tandem::ClientId client, const std::string& name);
  void score(Team team, const tandem::Entity& ball);
  void kick_off();
  /// The one entity of a type, which is created if there is none.
  tandem::Entity& the(std::string_view type);

  tandem::Server& server_;
  tandem::EntityManager& world_ = server_.entities();
  const Game& game_;
  tandem::Inputs<Input> inputs_{server_, game_.controls};
  tandem::Simulator simulator_{server_, game_.simulation};
  std::vector<tandem::ScopedSubscription> subscriptions_;
  std::map<tandem::ClientId, tandem::EntityId> players_;
  double until_kick_off_ = 0;
};

}  // namespace ball
