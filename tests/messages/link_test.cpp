#include <random>

#include "support/stage.hpp"

namespace tandem::test::links {

/// Random trades among moving entities, some of which spawn, die, grow past a packet or go in and out of view.
/// Each entity's `mana` is the tick of its last trade.
class Market : public Stage {
 public:
  Market(unsigned seed, bool links) : random_(seed), links_(links) {
    for (Entity* entity : spawn_many(24)) ids_.push_back(entity->id());
    interest().set_scope(join().id(), Scope::everywhere);
    REQUIRE(interest().watch(join().id(), Vec3{}, 10'000));
    network.set_conditions({.latency = 60ms, .jitter = 40ms, .loss = 0.25, .duplicate = 0.1, .seed = seed});
    if (seed % 3 == 0) server->pacing().set_budget(players[seed / 3 % 2].id(), 4000);
    visible = [this](ClientId, const Entity& entity) { return !hidden_.contains(entity.id()); };
  }

  /// Gives how often a mirror showed half a trade.
  int run(int ticks) {
    int torn = 0;
    for (int tick = 0; tick < ticks; ++tick) {
      if (below(8) == 0) toggle(any());
      for (int count = below(3); count > 0; --count) trade();
      for (const EntityId id : ids_) {
        if (id.value() % 2 == 0) world().find(id)->set(position, Vec3{static_cast<float>(tick), 0, 0});
      }
      step();
      for (const Player& player : players) torn += count_torn(player);
    }
    network.set_conditions({});
    for (const Player& player : players) server->pacing().set_budget(player.id(), 1'000'000);
    settle();
    return torn;
  }

 private:
  struct Trade {
    int tick;
    std::vector<EntityId> parties;
    EntityId spawned, destroyed;
  };

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  EntityId any() { return ids_[below(static_cast<int>(ids_.size()))]; }
  void toggle(EntityId id) {
    const bool hides = hidden_.erase(id) == 0 && hidden_.insert(id).second;
    interest().set_visibility(id, hides ? Visibility::hidden : Visibility::by_rules);
    ever_hidden_.insert(id);
  }

  void trade() {
    Trade trade{static_cast<int>(server->current_tick() + 1), {any(), any()}};
    if (hidden_.contains(trade.parties[0])) return;
    if (below(4) == 0) trade.parties.push_back(trade.spawned = ids_.emplace_back(spawn().id()));
    for (const EntityId id : trade.parties) world().find(id)->set(mana, trade.tick);
    if (below(12) == 0) world().find(trade.parties[1])->set(name, std::string(500 + below(2500), 'x'));
    if (below(4) == 0 && trade.parties[0] != trade.parties[1]) {
      world().destroy(trade.destroyed = trade.parties[1]);
      std::erase(ids_, trade.destroyed);
    }
    if (links_) server->pacing().link(trade.parties);
    trades_.push_back(std::move(trade));
  }

  int count_torn(const Player& player) const {
    const auto was_destroyed = [&](EntityId id) {
      return std::ranges::count(player.removed, std::pair(id, Removal::destroyed)) != 0;
    };
    return static_cast<int>(std::ranges::count_if(trades_, [&](const Trade& trade) {
      bool before = false;
      bool after = false;
      for (const EntityId id : trade.parties) {
        if (const Entity* copy = player.entities().find(id)) {
          (copy->get(mana) >= trade.tick ? after : before) = true;
        } else if (id == trade.spawned) {
          before |= server->entities().find(id) != nullptr && !ever_hidden_.contains(id);
        }
      }
      return before && (after || was_destroyed(trade.destroyed));
    }));
  }

  std::mt19937 random_;
  bool links_;
  std::vector<EntityId> ids_;
  Ids hidden_, ever_hidden_;
  std::vector<Trade> trades_;
};

TEST_CASE("linked changes appear together under any loss or budget") {
  // In the last four, a partner comes into view while the other's change is still owed and has been linked again.
  for (const unsigned seed : {1, 2, 3, 4, 5, 6, 209, 247, 256, 309}) {
    CAPTURE(seed);
    CHECK(Market(seed, true).run(220) == 0);
  }
  CHECK(Market(3, false).run(200) > 0);
}

TEST_CASE("soak: linked changes" * doctest::skip()) {
  for (unsigned seed = 100; seed < 1100; ++seed) {
    CAPTURE(seed);
    CHECK(Market(seed, true).run(300) == 0);
  }
}

TEST_CASE("a stream of links to short-lived entities recovers from an outage") {
  Stage stage;
  Player& player = stage.join();
  Entity& gun = stage.spawn();
  std::deque<EntityId> shots;
  bool hides = false;
  SUBCASE("they are destroyed") {}
  SUBCASE("they leave view") { hides = true; }
  const auto bytes_to_fire = [&](int ticks, double loss) {
    stage.network.set_conditions({.latency = 75ms, .loss = loss, .seed = 1});
    const std::uint64_t before = stage.sent_to(player);
    for (int tick = 0; tick < ticks; ++tick) {
      Entity& shot = stage.spawn();
      shot.set(stage.name, std::string(60, 'x'));
      gun.set(stage.mana, gun.get(stage.mana) + 1);
      stage.server->pacing().link({gun.id(), shots.emplace_back(shot.id())});
      if (shots.size() > 10) {
        hides ? void(stage.interest().set_visibility(shots[0], Visibility::hidden))
              : void(stage.world().destroy(shots[0]));
        shots.pop_front();
      }
      stage.step();
    }
    return stage.sent_to(player) - before;
  };
  const std::uint64_t usual = bytes_to_fire(3 * second, 0.05);
  bytes_to_fire(2 * second, 1);
  bytes_to_fire(5 * second, 0.05);
  CHECK(bytes_to_fire(3 * second, 0.05) < 2 * usual);
  CHECK(player.copy_of(gun).get(stage.mana) > gun.get(stage.mana) - second);
}

TEST_CASE("linked entities go on moving while their link is unacknowledged") {
  Stage stage;
  Player& player = stage.join();
  Entity& giver = stage.spawn();
  Entity& taker = stage.spawn();
  stage.network.set_conditions({.latency = 150ms});
  int moves = 0;
  player.entities().on_changed(stage.position, [&](Entity&) { ++moves; });
  stage.step(2 * second);
  for (int tick = 1; tick <= 60; ++tick) {
    giver.set(stage.position, Vec3{static_cast<float>(tick), 0, 0});
    if (tick % 20 == 0) {
      giver.set(stage.mana, -tick);
      taker.set(stage.mana, tick);
      REQUIRE(stage.server->pacing().link({giver.id(), taker.id()}));
    }
    stage.step();
  }
  stage.settle();
  CHECK(moves == 60);
  CHECK(!stage.server->pacing().link({giver.id(), EntityId()}));
}

}  // namespace tandem::test::links
