// More changes of view than one tick may make.

#include <map>

#include "support/stage.hpp"

namespace {

using namespace tandem;
using namespace tandem::test;

constexpr std::size_t budget = 60;
constexpr std::size_t town_size = 200;
constexpr Vec3 east{5000, 0, 0};

/// Six players in the western of two towns. Each town is a row of entities that their watches cover.
struct Towns : Stage {
  Towns() : Stage({.view_changes_per_tick = budget}) {
    interest().set_scope(Scope::watched);
    for (std::size_t i = town_size; i > 0; --i) {
      western.push_back(&spawn({static_cast<float>(i) / 2.1F, 0, 0}));
      eastern.push_back(&spawn({east.x + static_cast<float>(i) / 2.1F, 0, 0}));
    }
    for (int i = 0; i < 6; ++i) {
      const ClientId id = join().id();
      avatars.push_back(&spawn({}));
      avatars.back()->set_owner(id);
      REQUIRE(interest().watch(id, avatars.back()->id(), 100));
    }
    visible = [this](ClientId client, const Entity& entity) {
      return std::abs(entity.get(position).x - avatars[client.value() - 1]->get(position).x) < 1000;
    };
    settle();
  }

  void teleport() {
    for (Entity* avatar : avatars) avatar->set(position, east);
  }
  static std::size_t count_of(const std::vector<Entity*>& town, const Player& player) {
    return static_cast<std::size_t>(std::ranges::count_if(town, [&](const Entity* one) { return player.has(*one); }));
  }
  /// One step after a teleport: a player whose turn has not come.
  Player& laggard() {
    REQUIRE(count_of(western, players.back()) == town_size);
    return players.back();
  }
  bool was_sent(std::string_view secret) const {
    return std::ranges::any_of(players, [&](const Player& player) { return mentions(player.wiretap, secret); });
  }

  std::vector<Entity*> western, eastern;  // The farthest first.
  std::vector<Entity*> avatars;
};

}  // namespace

TEST_CASE("a mass teleport is spread over ticks, nearest first, and what clients own is never late") {
  Towns towns;
  towns.teleport();
  std::size_t arrived = 0;
  for (int tick = 0; arrived < 6 * town_size; ++tick) {
    REQUIRE(tick < 2 * second);
    for (Entity* avatar : towns.avatars) avatar->set(towns.health, tick);
    towns.step();
    const std::size_t before = std::exchange(arrived, 0);
    for (std::size_t i = 0; i < 6; ++i) {
      Player& player = towns.players[i];
      CHECK(player.copy_of(*towns.avatars[i]).get(towns.health) == tick);
      CHECK((!player.has(*towns.eastern.front()) || player.has(*towns.eastern.back())));
      arrived += Towns::count_of(towns.eastern, player);
    }
    CHECK(arrived - before <= budget);
  }
  towns.settle();
}

TEST_CASE(
    "while a moving crowd fills their views, clients get its changes in every second tick, and their own in all") {
  Towns towns;
  towns.teleport();
  int longest_lag = 0;
  for (int tick = 0; tick < 3 * second; ++tick) {
    for (Entity* entity : towns.eastern) entity->set(towns.health, tick);
    for (Entity* avatar : towns.avatars) avatar->set(towns.health, tick);
    towns.step();
    for (std::size_t i = 0; i < 6; ++i) CHECK(towns.players[i].copy_of(*towns.avatars[i]).get(towns.health) == tick);
    if (Player& player = towns.players[0]; player.has(*towns.eastern.back()))
      longest_lag = std::max(longest_lag, tick - player.copy_of(*towns.eastern.back()).get(towns.health));
  }
  CHECK(longest_lag == 1);
  CHECK(Towns::count_of(towns.eastern, towns.players[0]) == town_size);
  towns.settle();
}

TEST_CASE("a client that waits for its turn is told nothing more of what it may no longer see") {
  Towns towns;
  const Event<std::string> gossip{"gossip"};
  towns.recording = true;
  towns.teleport();
  towns.step();
  const Player& laggard = towns.laggard();
  CHECK(!towns.interest().sees(laggard.id(), towns.western[0]->id()));
  CHECK(towns.interest().sees(laggard.id(), towns.eastern[0]->id()));

  for (Entity* entity : towns.western) entity->set(towns.name, "secret name");
  for (const int each : {0, 1})
    REQUIRE(towns.server->messages().send(To::viewers_of(towns.western[each]->id()), gossip, "secret news"));
  towns.world().destroy(towns.western[0]->id());
  towns.eastern[0]->set(towns.name, "public");
  towns.settle();
  CHECK(!towns.was_sent("secret"));
  CHECK(towns.was_sent("public"));
}

TEST_CASE("edits made while an entity was hidden from a waiting client do not reach it") {
  Towns towns;
  Entity& ledger = *towns.eastern[0];
  towns.interest().set_visibility(ledger.id(), Visibility::shown);
  towns.visible = [&, usual = towns.visible](ClientId client, const Entity& entity) {
    return &entity == &ledger || usual(client, entity);
  };
  for (int i = 0; i < 20; ++i) ledger.edit(towns.scores).set(std::to_string(i), i);
  towns.settle();
  towns.recording = true;
  towns.teleport();
  towns.interest().set_visibility(ledger.id(), Visibility::hidden);
  ledger.edit(towns.scores).set("secret", 1);
  towns.step();
  towns.laggard();
  ledger.edit(towns.scores).erase("secret");
  towns.step();
  towns.interest().set_visibility(ledger.id(), Visibility::shown);
  towns.settle();
  CHECK(!towns.was_sent("secret"));
}

TEST_CASE("an edit to what a waiting client owns travels as an edit") {
  Towns towns;
  Entity& avatar = *towns.avatars.back();
  for (int i = 0; i < 200; ++i) avatar.edit(towns.scores).set("an old entry " + std::to_string(i), i);
  towns.settle();
  towns.recording = true;
  towns.teleport();
  for (int tick = 0; tick < 3; ++tick) {
    avatar.edit(towns.scores).set("new", tick);
    towns.step();
    CHECK(towns.laggard().copy_of(avatar).get("scores") == avatar.get("scores"));
  }
  towns.settle();
  CHECK(!mentions(towns.players.back().wiretap, "an old entry"));
}

TEST_CASE("an event in a newcomer's first tick waits for the far entity that it names") {
  Towns towns;
  const Event<EntityId> quest{"quest"};
  towns.server->on_connected([&](ClientId client) {
    REQUIRE(towns.interest().watch(client, east, 100));
    REQUIRE(towns.server->messages().send(To::viewers_of(towns.eastern[1]->id()), quest, towns.eastern[0]->id()));
  });
  Player& newcomer = towns.connect();
  int heard = 0;
  newcomer.messages().on(quest, [&](EntityId id) { heard += newcomer.entities().find(id) != nullptr ? 1 : 0; });
  towns.step_until([&] { return newcomer.synced(); });
  CHECK(heard == 1);
}

TEST_CASE("events and links do not wait for the rest of a view, or get lost in it") {
  Towns towns;
  const Event<> shout{"shout"};
  Event<> arrived{"arrived"};
  arrived.after_view = true;
  int heard = 0;
  for (Player& player : towns.players) {
    player.messages().on(shout, [&](const Row&, EntityId) { heard += player.has(*towns.eastern[0]) ? 1 : 0; });
    player.messages().on(arrived, [&](const Row&) {
      CHECK(Towns::count_of(towns.eastern, player) == town_size);
      CHECK(Towns::count_of(towns.western, player) == 0);
      ++heard;
    });
  }
  towns.teleport();
  REQUIRE(towns.server->messages().send(To::viewers_of(towns.eastern[0]->id()), shout));
  REQUIRE(towns.server->messages().send(To::everyone(), arrived));
  towns.avatars[5]->set(towns.health, 1);
  REQUIRE(towns.server->pacing().link({towns.avatars[5]->id(), towns.eastern[1]->id()}));
  towns.step_until([&] {
    Player& buyer = towns.players[5];
    CHECK((buyer.copy_of(*towns.avatars[5]).get(towns.health) == 1) == buyer.has(*towns.eastern[1]));
    return heard == 12;
  });
  towns.settle();
}

TEST_CASE("a newcomer is synced only once its whole view has come") {
  Towns towns;
  towns.server->on_connected([&](ClientId client) { REQUIRE(towns.interest().watch(client, east, 100)); });
  CHECK(Towns::count_of(towns.eastern, towns.join()) == town_size);
}

TEST_CASE("a client with many watches sees what any of them covers, as they move, come and go") {
  Stage stage;
  stage.interest().set_scope(Scope::watched);
  const ClientId client = stage.join().id();
  const ClientId other = stage.join().id();
  for (int i = 0; i < 300; ++i) stage.spawn({static_cast<float>(10 * i), 0, 0});
  std::map<WatchId, std::pair<float, float>> watches;  // The centre and the radius.
  stage.visible = [&](ClientId viewer, const Entity& entity) {
    return viewer == other || std::ranges::any_of(watches, [&](const auto& watch) {
             return std::abs(entity.get(stage.position).x - watch.second.first) < watch.second.second;
           });
  };
  REQUIRE(stage.interest().watch(other, Vec3{}, 4000));
  for (int round = 0; round < 40; ++round) {
    const auto centre = static_cast<float>(70 * round);
    const float radius = round % 2 == 0 ? 5 : 35;
    watches[*stage.interest().watch(client, Vec3{centre, 0, 0}, radius)] = {centre, radius};
    auto& [id, moved] = *std::next(watches.begin(), round * 7 % std::ssize(watches));
    REQUIRE(stage.interest().move(id, Vec3{moved.first += 20, 0, 0}));
    if (round % 3 == 2) REQUIRE(stage.interest().unwatch(watches.extract(watches.begin()).key()));
    stage.settle();
  }
}
