#include <cmath>

#include "../truth.hpp"
#include "scenes.hpp"
#include "trial.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr LinkConditions usual_link{.latency = 25ms, .loss = 0.01, .seed = 1};

/// Only the clients' own entities walk, and each client sees about 380 entities.
void open_spread(Trial& trial) {
  trial.network.set_conditions(usual_link);
  trial.side = 300 * std::sqrt(static_cast<float>(trial.size));
  trial.populate(1000 * trial.size, 100);
  trial.open();
}

/// Every client sees every entity.
void open_global(Trial& trial, int entities, int clients) {
  trial.network.set_conditions(usual_link);
  trial.on_joined = [](ClientId, Entity&) {};
  trial.populate(clients, 1);
  for (int i = 0; i < entities; ++i) trial.resting.push_back(&trial.spawn(trial.anywhere()));
  trial.invite(clients);
  trial.open();
}

std::vector<Vec3> one_spot(Trial& trial) {
  std::vector<Vec3> places(trial.movers.size());
  for (Vec3& place : places) place = {trial.side / 2 + trial.between(-5, 5), trial.side / 2 + trial.between(-5, 5), 0};
  return places;
}

std::vector<Vec3> all_over(Trial& trial) {
  std::vector<Vec3> places(trial.movers.size());
  for (Vec3& place : places) place = trial.anywhere();
  return places;
}

/// Finds when each client in turn has had its whole view, by the scene's own geometry.
class ViewCheck {
 public:
  explicit ViewCheck(Trial& trial) : trial_(trial), grid_(trial.world().size(), trial.side, Trial::view_radius) {
    for (const Trial::Mover& mover : trial.movers) entities_.push_back(mover.entity);
    entities_.insert(entities_.end(), trial.resting.begin(), trial.resting.end());
    locate(entities_.size());
  }

  bool all_are_whole() {
    locate(trial_.movers.size());
    while (whole_ < trial_.clients.size() && is_whole(trial_.clients[whole_])) ++whole_;
    return whole_ == trial_.clients.size();
  }

 private:
  // How far two walkers can get from each other while news of it is on its way.
  static constexpr double lag_metres = 2;

  void locate(std::size_t count) {
    for (Index index = 0; index < count; ++index) {
      const Vec3 at = entities_[index]->get(trial_.position);
      grid_.put(index, {at.x, at.y});
    }
  }

  bool is_whole(const Client& client) const {
    const Index avatar = client.id().value() - 1;
    const auto has = [&](Index index) { return client.entities().find(entities_[index]->id()) != nullptr; };
    const auto allowed = std::ranges::count_if(grid_.within(avatar, 1.1 * Trial::view_radius + lag_metres), has);
    return std::ranges::all_of(grid_.within(avatar, Trial::view_radius - lag_metres), has) &&
           static_cast<std::size_t>(allowed) == client.entities().size();
  }

  Trial& trial_;
  std::vector<const Entity*> entities_;  // The movers first.
  Grid grid_;
  std::size_t whole_ = 0;
};

/// The movers go to their places in so many ticks. The part ends half a second after all views are whole.
void travel(Trial& trial, const char* part, const char* description, const std::vector<Vec3>& places, int ticks) {
  constexpr int most_ticks = 30 * Trial::tick_rate;
  trial.begin(part, description);
  for (int left = ticks; left > 0; --left) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      Vec3& at = trial.movers[i].at;
      at.x += (places[i].x - at.x) / static_cast<float>(left);
      at.y += (places[i].y - at.y) / static_cast<float>(left);
    }
    trial.extend(1);
  }
  int waited = 1;
  for (ViewCheck views(trial); !views.all_are_whole(); trial.extend(1)) {
    if (++waited == most_ticks) throw std::runtime_error(std::string(part) + ": some view never became whole");
  }
  trial.measured.back().whole_view_seconds = static_cast<double>(waited) / Trial::tick_rate;
  trial.extend(Trial::tick_rate / 2);
}

void spread(Trial& trial) {
  open_spread(trial);
  trial.measure(90);
}

void gather(Trial& trial) {
  open_spread(trial);
  travel(trial, "gather", "they gather on one spot over 60 ticks", one_spot(trial), 60);
  travel(trial, "scatter", "they scatter again", all_over(trial), 60);
}

void teleport(Trial& trial) {
  open_spread(trial);
  travel(trial, "together", "they teleport to one spot", one_spot(trial), 1);
  travel(trial, "apart", "they teleport apart", all_over(trial), 1);
}

void removals(Trial& trial) {
  open_global(trial, 500 * trial.size, trial.size);
  trial.measure(90, [&](int) {
    for (const Entity* entity : std::exchange(trial.resting, {})) trial.world().destroy(entity->id());
  });
}

void changing_strings(Trial& trial) {
  open_global(trial, 50 * trial.size, 2 * trial.size);
  trial.measure(60, [&](int tick) {
    const std::string status = "casting " + std::to_string(tick);
    for (Entity* entity : trial.resting) entity->set(trial.name, status);
  });
}

void wake(Trial& trial) {
  open_global(trial, 1000 * trial.size, 10);
  for (Entity* entity : std::exchange(trial.resting, {})) trial.set_moving(*entity);
  trial.measure(90);
}

void many_watches(Trial& trial) {
  constexpr int clients = 10;
  constexpr float radius = 30;
  trial.network.set_conditions(usual_link);
  trial.side = 300 * std::sqrt(static_cast<float>(trial.size));
  trial.populate(1000 * trial.size);
  trial.on_joined = [&](ClientId client, Entity&) {
    for (std::size_t i = client.value() - 1; i < trial.movers.size(); i += clients) {
      Entity& unit = *trial.movers[i].entity;
      unit.set_owner(client);
      if (!trial.server.interest().watch(client, unit.id(), radius)) throw std::runtime_error("a watch failed");
    }
  };
  trial.invite(clients);
  trial.open();
  trial.measure(90);
}

constexpr Scene all_cliffs[] = {
    {"spread", "1,000 clients with 100 m watches, spread among 100,000 entities", spread},
    {"gather", "they gather on one spot over 60 ticks, and scatter again", gather},
    {"teleport", "they teleport together, and then apart", teleport},
    {"removals", "50,000 removals in a tick, seen by 100 clients", removals},
    {"strings", "5,000 strings change in each tick, seen by 200 clients", changing_strings},
    {"wake", "100,000 resting entities all start to move, seen by 10 clients", wake},
    {"watches", "10 clients with 1,000 moving watches each, as in a strategy game", many_watches},
};

}  // namespace

std::span<const Scene> cliff_scenes() { return all_cliffs; }

}  // namespace bench
