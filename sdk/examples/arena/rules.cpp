#include "rules.hpp"

#include <algorithm>

namespace arena {
namespace {

using tandem::Entity;
using tandem::Error;
using tandem::ErrorCode;
using tandem::Row;
using tandem::To;

constexpr std::array goblin_names{"Brog", "Drek", "Gnazzle", "Krub", "Skib", "Snotch"};
constexpr std::size_t most_pickups = 10;
constexpr std::size_t longest_name = 24;
constexpr double seconds_between_pickups = 1.5;
constexpr double seconds_dead = 2;
constexpr int player_shot_damage = 25, goblin_shot_damage = 12, blast_damage = 70;
constexpr float blast_speed = 28;

}  // namespace

Rules::Rules(tandem::Server& server, const Game& game) : server_(server), game_(game) {
  past_.add(game.position, game.respawns);
  subscriptions_.emplace_back(server.messages().on(
      game.join, [this](const tandem::Request& request, const Row& row) { return join(request.sender, row); }));
  subscriptions_.emplace_back(server.messages().on(game.use, [this](const tandem::Request& request, const Row& row) {
    return use(fighter_of(request.sender), tandem::value_in<std::string>(row, "item").value_or(""));
  }));
  subscriptions_.emplace_back(server.on_disconnected([this](tandem::ClientId client, const tandem::Reason&) {
    if (const auto player = players_.extract(client)) world_.destroy(player.mapped());
  }));
}

void Rules::populate() {
  for (const char* name : goblin_names) {
    Entity& goblin = world_.create("goblin");
    goblin.set(game_.name, name);
    spawn(goblin);
  }
  for (std::size_t count = 0; count < most_pickups; ++count) drop_pickup();
}

void Rules::update(double seconds) {
  inputs_.apply([this](Entity& player, const Input&, tandem::Moment seen) {
    if (game_.has_fired(player)) shoot(player, seen);
  });
  if (seconds == 0) return;  // Paused.
  play_goblins(seconds);

  for (Entity& fighter : world_.of_type("fighter")) {
    if (fighter.get(game_.health) > 0) {
      pick_up(fighter);
    } else if (fighter.get(game_.dead_for) < seconds_dead) {
      fighter.set(game_.dead_for, fighter.get(game_.dead_for) + seconds);
    } else {
      spawn(fighter);
    }
  }
  if (scene_.pickups.size() < most_pickups) until_next_pickup_ -= seconds;
  if (until_next_pickup_ <= 0) drop_pickup();
}

tandem::Result<Row> Rules::join(tandem::ClientId client, const Row& request) {
  const std::string name = tandem::value_in<std::string>(request, "name").value_or("");
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  if (name.empty() || name.size() > longest_name || std::ranges::any_of(name, is_control))
    return Error{ErrorCode::invalid_argument, "join needs a name: one line of 1 to 24 bytes"};
  if (fighter_of(client) == nullptr) {
    Entity& player = world_.create("player");
    players_[client] = player.id();
    player.set(game_.name, name);
    player.set(game_.inventory, {{"potion", 1}, {"bomb", 1}});
    spawn(player);
    inputs_.give(player, client);
    server_.messages().send(To::everyone(), game_.joined, {{"fighter", player.id()}, {"name", name}});
  }
  return Row{{"fighter", players_[client]}};
}

tandem::Result<Row> Rules::use(Entity* fighter, std::string_view item) {
  if (fighter == nullptr || fighter->get(game_.health) <= 0)
    return Error{ErrorCode::invalid_state, "only a living fighter can use an item; join first"};
  int left = fighter->get(game_.inventory).find(std::string(item)).value_or(0);
  if (left <= 0) return Error{ErrorCode::not_found, "the fighter has no such item; it can hold a potion or a bomb"};
  fighter->edit(game_.inventory).set(std::string(item), --left);
  if (item == "bomb") explode(*fighter);
  if (item == "potion")
    fighter->set(game_.health, std::min(fighter->get(game_.health), full_health - potion_health) + potion_health);
  return Row{{"left", left}};
}

Entity* Rules::fighter_of(tandem::ClientId client) {
  const auto player = players_.find(client);
  return player != players_.end() ? world_.find(player->second) : nullptr;
}

void Rules::play_goblins(double seconds) {
  scene_.read(game_, world_);
  std::erase_if(brains_, [this](const auto& brain) { return world_.find(brain.first) == nullptr; });
  for (const Fighter& self : scene_.fighters) {
    if (!self.is_goblin) continue;
    Brain& brain = brains_.try_emplace(self.id, static_cast<std::uint32_t>(self.id.value())).first->second;
    const Brain::Plan plan = brain.think(scene_, self, seconds);
    Entity& goblin = *world_.find(self.id);
    game_.step(goblin, plan.input, seconds);
    if (game_.has_fired(goblin)) shoot(goblin, 0);
    if (!plan.item.empty()) (void)use(&goblin, plan.item);
  }
}

void Rules::shoot(Entity& shooter, tandem::Moment seen) {
  // A goblin has no owner, and so sees the present.
  const auto view = past_.seen_by(shooter.owner(), seen);
  const Vec2 from = place_of(shooter);
  const float angle = shooter.get(game_.aim);
  float distance = reach(from, angle);
  Entity* victim = nullptr;
  for (Entity& other : world_.of_type("fighter")) {
    if (&other == &shooter || other.get(game_.health) <= 0) continue;
    const float to_other = reach(from, angle, {flat(view.get(other, game_.position)), fighter_radius}, distance);
    if (to_other < distance) victim = &other;
    distance = to_other;
  }
  server_.messages().send(To::viewers_of(shooter.id()), game_.shot,
                          {{"to", plus(from, heading(angle), distance)}, {"hit", victim != nullptr}});
  if (victim != nullptr) hurt(*victim, shooter, shooter.owner() ? player_shot_damage : goblin_shot_damage);
}

// No client can foresee being thrown, so this is where a prediction gets corrected.
void Rules::explode(Entity& bomber) {
  server_.messages().send(To::viewers_of(bomber.id()), game_.blast, {{"at", place_of(bomber)}});
  for (Entity& other : world_.of_type("fighter")) {
    const Vec2 outwards = minus(place_of(other), place_of(bomber));
    if (&other == &bomber || other.get(game_.health) <= 0 || length(outwards) > blast_radius) continue;
    other.set(game_.velocity, plus({}, heading(angle_of(outwards)), blast_speed));
    hurt(other, bomber, blast_damage);
  }
}

void Rules::hurt(Entity& victim, Entity& attacker, int damage) {
  victim.set(game_.health, std::max(victim.get(game_.health), damage) - damage);
  if (victim.get(game_.health) > 0) return;
  attacker.set(game_.score, std::int64_t{attacker.get(game_.score)} + 1);
  server_.messages().send(To::everyone(), game_.killed,
                          {{"killer", attacker.get(game_.name)}, {"victim", victim.get(game_.name)}});
}

void Rules::pick_up(Entity& fighter) {
  const auto is_in_reach = [&](Vec2 place) {
    return length(minus(place, place_of(fighter))) < fighter_radius + pickup_radius;
  };
  if (std::ranges::none_of(scene_.pickups, is_in_reach, &Pickup::position)) return;
  for (const Entity& pickup : world_.of_type("pickup")) {
    const int held = fighter.get(game_.inventory).find(pickup.type()).value_or(0);
    if (held >= most_of_an_item || !is_in_reach(place_of(pickup))) continue;
    fighter.edit(game_.inventory).set(pickup.type(), held + 1);
    server_.pacing().link({fighter.id(), pickup.id()});  // No client has it both in the bag and on the floor.
    world_.destroy(pickup.id());
  }
}

void Rules::spawn(Entity& fighter) {
  game_.put(fighter, random_place());
  fighter.set(game_.velocity, Vec2{});
  fighter.set(game_.health, full_health);
  fighter.set(game_.spawns, std::int64_t{fighter.get(game_.spawns)} + 1);
  fighter.remove(game_.dead_for);
}

void Rules::drop_pickup() {
  game_.put(world_.create(dice_() % 3 == 0 ? "bomb" : "potion"), random_place());
  until_next_pickup_ = seconds_between_pickups;
}

// In whole metres, which clients get exactly.
Vec2 Rules::random_place() {
  const auto within = [this](float most) {
    return static_cast<float>(dice_() % static_cast<unsigned>(2 * most)) - most;
  };
  while (true) {
    const Vec2 place{within(half_size.x), within(half_size.y)};
    if (free_place(place) == place) return place;
  }
}

}  // namespace arena
