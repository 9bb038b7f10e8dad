#include "rules.hpp"

#include <algorithm>

namespace ball {

using tandem::Entity;

Rules::Rules(tandem::Server& server, Game& game) : server_(server), game_(game) {
  game.on_flash = [this](const Flash& flash) {
    server_.messages().send(tandem::To::everyone(), game_.flashed,
                            {{"kind", flash.kind}, {"at", flash.at}, {"team", flash.team}});
  };
  subscriptions_.emplace_back(
      server.messages().on(game.join, [this](const tandem::Request& request, const tandem::Row& row) {
        return join(request.sender, tandem::value_in<std::string>(row, "name").value_or(""));
      }));
  subscriptions_.emplace_back(server.on_disconnected([this](tandem::ClientId client, const tandem::Reason&) {
    if (const auto player = players_.extract(client)) world_.destroy(player.mapped());
  }));
}

void Rules::populate() {
  for (const char* type : {"match", "platform", "ball"}) the(type);
}

void Rules::update(double seconds) {
  populate();
  inputs_.apply();
  simulator_.step();

  const Entity& ball = the("ball");
  const float x = ball.get(game_.position).x;
  if (the("match").get(game_.headline).empty()) {
    if (std::abs(x) > goal_line + ball_radius) score(x > 0 ? Team::blue : Team::orange, ball);
  } else {
    until_kick_off_ -= seconds;
    if (until_kick_off_ <= 0) kick_off();
  }
}

tandem::Result<tandem::Row> Rules::join(tandem::ClientId client, const std::string& name) {
  constexpr std::size_t most_players = 10;
  if (name.empty() || name.size() > 24 || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    return tandem::Error{tandem::ErrorCode::invalid_argument, "join needs a name: one line of 1 to 24 bytes"};
  if (!players_.contains(client)) {
    if (players_.size() == most_players)
      return tandem::Error{tandem::ErrorCode::refused, "both teams are full, but you can watch"};
    float balance = 0;
    for (const Entity& other : world_.of_type("player")) balance += forward(other.get(game_.team));
    const Team team = balance > 0 ? Team::orange : Team::blue;
    Entity& player = world_.create("player");
    player.set(game_.name, name);
    player.set(game_.team, team);
    player.set(game_.position, b2Vec2(-forward(team) * (12 - 0.5F * static_cast<float>(players_.size())), 8));
    inputs_.give(player, client);
    players_[client] = player.id();
  }
  return tandem::Row{{"player", players_[client]}};
}

void Rules::score(Team team, const Entity& ball) {
  Entity& match = the("match");
  const tandem::Key<int> tally = team == Team::blue ? game_.blue_score : game_.orange_score;
  match.set(tally, std::int64_t{match.get(tally)} + 1);

  const std::string side = team == Team::blue ? "Blue" : "Orange";
  std::string headline = side + " scores";
  if (Entity* striker = world_.find(ball.get(game_.striker)); striker != nullptr && striker->get(game_.team) == team) {
    striker->set(game_.goals, std::int64_t{striker->get(game_.goals)} + 1);
    headline = striker->get(game_.name) + " scores";
  }
  const bool has_won = match.get(tally) >= goals_to_win;
  match.set(game_.headline, has_won ? side + " wins" : headline);
  match.set(game_.team, team);
  until_kick_off_ = has_won ? 5 : 2;
  game_.on_flash({Flash::Kind::goal, ball.get(game_.position), team});
}

void Rules::kick_off() {
  Entity& match = the("match");
  match.set(game_.headline, "");
  if (std::max(match.get(game_.blue_score), match.get(game_.orange_score)) >= goals_to_win) {
    match.set(game_.blue_score, 0);
    match.set(game_.orange_score, 0);
  }
  // A new entity, so that no client draws the ball on its way back from the goal.
  world_.destroy(the("ball").id());
  the("ball");
}

Entity& Rules::the(std::string_view type) {
  const auto all = world_.of_type(type);
  if (all.begin() != all.end()) return *all.begin();
  Entity& entity = world_.create(type);
  if (type != "match") entity.set(game_.position, type == "ball" ? hatch : platform_at(0));
  return entity;
}

}  // namespace ball
