#include <random>
#include <set>

#include "motion/predicted_world.hpp"
#include "rink.hpp"

namespace tandem::play {
namespace {

/// Follows a view's spawns and removals, and holds them to what the view finds.
struct Census {
  explicit Census(Rink::Seat& watched) : seat(watched) {
    for (const Entity* entity : seat.view.entities()) shown.insert(entity->id());
    seat.view.on_created([this](const Entity& entity) {
      REQUIRE(shown.insert(entity.id()).second);
      ++spawns;
    });
    seat.view.on_destroyed([this](const Entity& entity, Removal) {
      REQUIRE(shown.erase(entity.id()) == 1);
      ++removals;
    });
    seat.self.on_confirmed([this](const Entity& entity, EntityId local_id) {
      if (shown.erase(local_id) != 0) shown.insert(entity.id());
      ++confirmations;
    });
  }
  void check() const {
    std::set<EntityId> found;
    for (const Entity* entity : seat.view.entities()) found.insert(entity->id());
    for (const EntityId id : found) REQUIRE_MESSAGE(shown.contains(id), "not told of ", id.value());
    for (const EntityId id : shown) REQUIRE_MESSAGE(found.contains(id), "not told of the removal of ", id.value());
  }
  std::vector<const Entity*> all(std::string_view type) const {
    std::vector<const Entity*> entities = seat.view.entities();
    std::erase_if(entities, [&](const Entity* entity) { return !entity->is_a(type); });
    return entities;
  }

  Rink::Seat& seat;
  std::set<EntityId> shown;
  int spawns = 0, removals = 0, confirmations = 0;
};

/// Counts an effect as the clients play it.
void count_effects(Rink& rink, std::string_view name, int& count) {
  rink.on_effect = [&rink, name, &count](std::string_view effect, const Entity& entity) {
    count += effect == name && rink.server.entities().find(entity.id()) != &entity ? 1 : 0;
  };
}

/// Lets go of all keys, and checks that every client ends up drawing the server's world.
void expect_one_world(Rink& rink) {
  for (Rink::Seat& seat : rink.seats) seat.input = {};
  rink.run(4);
  for (const Rink::Seat& seat : rink.seats) {
    CHECK(seat.view.entities().size() == rink.server.entities().size());
    for (const Entity& entity : rink.server.entities()) {
      CAPTURE(entity.type());
      CHECK(Rink::distance(rink.drawn(seat, entity.id()), entity.in_world(rink.position)) < 0.01);
    }
  }
  CHECK(rink.errors.empty());
}

}  // namespace

TEST_CASE("a pushed entity moves with its pusher, and nothing is replayed while nothing differs") {
  for (const int send_rate : {60, 20}) {
    CAPTURE(send_rate);
    Rink rink({.latency = 60ms}, 144, send_rate);
    const EntityId puck = rink.spawn("puck", {3, 0}).id();
    Rink::Seat& seat = rink.join_as(rink.spawn("skater"));
    const int steps = rink.steps;
    const int restores = rink.restores;
    seat.input.walk = {1, 0};
    rink.run(3, [&] { REQUIRE(rink.drawn(seat, puck).x - rink.drawn(seat, seat.steers).x > 0.99); });
    CHECK(rink.drawn(seat, puck).x > 15);
    CHECK(seat.self.stats().replays == 0);
    CHECK(rink.steps - steps <= 2 * 3 * 60 + 5);
    CHECK(rink.restores == restores);
    expect_one_world(rink);
  }
}

TEST_CASE("what the server alone does to a predicted entity is replayed over and faded in") {
  Rink rink(broadband(1));
  Entity& puck = rink.spawn("puck", {30, 0});
  Rink::Seat& seat = rink.join_as(rink.spawn("skater"));
  puck.set(rink.position, {30, 2});
  float last = 0;
  rink.run(2,
           [&] { REQUIRE(rink.drawn(seat, puck.id()).y - std::exchange(last, rink.drawn(seat, puck.id()).y) < 0.2); });
  CHECK(seat.self.stats().corrections == 1);
  expect_one_world(rink);
}

TEST_CASE("other players go on with their last input") {
  Rink rink(broadband(2));
  Entity& other = rink.spawn("skater", {0, 10});
  const Rink::Seat& seat = rink.join_as(rink.spawn("skater"));
  rink.join_as(other).input.walk = {1, 0};
  rink.run(2);
  const std::uint64_t before = seat.self.stats().replays;
  rink.run(5, [&] { REQUIRE(rink.drawn(seat, other.id()).x > other.get(rink.position).x); });
  CHECK(seat.self.stats().replays == before);
  expect_one_world(rink);
}

TEST_CASE("the set of predicted entities changes during play, with no jump") {
  Rink rink(broadband(3));
  Entity& raft = rink.spawn("raft", {0, 10});
  raft.set(rink.velocity, {10, 0});
  Rink::Seat& seat = rink.join_as(rink.spawn("skater"));
  bool wants_raft = true;
  seat.self.choose([&](const Entity&) { return wants_raft; });
  Vec2 last;
  rink.run(0.1, [&] { last = rink.drawn(seat, raft.id()); });
  for (int round = 0; round < 6; ++round) {
    wants_raft = !wants_raft;
    rink.run(1.3, [&] {
      const Vec2 at = rink.drawn(seat, raft.id());
      REQUIRE(Rink::distance(at, std::exchange(last, at)) < 1.5 * 10 * rink.frame_seconds);
    });
    CHECK((seat.self.find(raft.id()) != nullptr) == wants_raft);
    CHECK(seat.self.entities().size() == (wants_raft ? 2 : 1));
  }
}

TEST_CASE("what is predicted can be chosen by its distance from the predicted player") {
  Rink rink(clean);
  const EntityId close = rink.spawn("puck", {0, 5}).id();
  const EntityId distant = rink.spawn("puck", {0, 50}).id();
  Rink::Seat& seat = rink.join();
  seat.self.choose([&](const Entity& entity) {
    return Rink::distance(entity.get(rink.position), seat.self.get(rink.position)) < 20;
  });
  REQUIRE(rink.inputs.give(rink.spawn("skater"), seat.client.id()));
  rink.run(1);
  CHECK(seat.self.find(close) != nullptr);
  CHECK(seat.self.find(distant) == nullptr);
}

TEST_CASE("a prediction can be destroyed when it confirms the first of two spawns") {
  Rink rink(clean);
  Rink::Seat& seat = rink.join();
  seat.is_frozen = true;
  std::optional<Prediction<Rink::Input>> own(std::in_place, seat.client, rink.controls);
  REQUIRE(rink.inputs.give(rink.spawn("skater"), seat.client.id()));
  const auto play = [&](bool clicks) {
    seat.client.poll();
    own->update({.click = clicks});
  };
  rink.run(1, [&] { play(false); });
  own->on_confirmed([&](const Entity&, EntityId) { own.reset(); });
  rink.run(0.04, [&] { play(true); });
  REQUIRE(own->entities().size() > 2);
  rink.run(0.3);
  seat.client.poll();
  CHECK(!own);
}

TEST_CASE("a server that repeats its exact values makes a client keep only the last") {
  Rink rink(LinkConditions{});
  Entity& skater = rink.spawn("skater");
  Client& client = rink.join_as(skater).client;
  const motion::InputHistory inputs("");
  motion::PredictedWorld world(client, rink.controls.raw(), *client.entities().find(skater.id()), inputs);
  world.reconcile(5, 0, {});
  motion::ExactValues exact{5};
  for (int copies = 0; copies < 10; ++copies) exact.add(skater, *rink.schema.find(rink.position));
  for (int replies = 0; replies < 10; ++replies) world.take_exact(exact, {});
  CHECK(world.set.record(*world.set.find(skater.id()), 5).exact.size() == 1);
}

TEST_CASE("a frame replays at most max_rollback ticks") {
  Rink rink({.latency = 300ms}, 60);
  Entity& puck = rink.spawn("puck", {0, 10});
  const Rink::Seat& seat = rink.join_as(rink.spawn("skater"), {.max_rollback = 8});
  rink.on_tick = [&] { puck.set(rink.position, Rink::moved(puck.get(rink.position), {1, 0}, 0.1)); };
  int last = rink.steps;
  rink.run(2, [&] { REQUIRE(rink.steps - std::exchange(last, rink.steps) <= 8 + 3); });
  CHECK(seat.self.stats().pending > 30);
  CHECK(seat.self.stats().replays > 60);
}

TEST_CASE("a predicted spawn shows at the click, becomes the server's with no jump or double, and sounds once") {
  constexpr int shots = 25;
  for (const int send_rate : {60, 20}) {
    CAPTURE(send_rate);
    Rink rink(broadband(4), 144, send_rate);
    Entity& puck = rink.spawn("puck", {0, 10});
    Rink::Seat& seat = rink.join_as(rink.spawn("skater"));
    rink.on_tick = [&] { puck.set(rink.position, Rink::moved(puck.get(rink.position), {1, 0}, 0.1)); };  // Replays.
    Census census(seat);
    int bangs = 0;
    count_effects(rink, "bang", bangs);
    float worst = 0;
    for (int shot = 0; shot < shots; ++shot) {
      seat.input.click = true;
      rink.frame();
      REQUIRE(census.all("rocket").size() == 1);
      float last = seat.view.get(*census.all("rocket")[0], rink.position).x;
      rink.run(0.8, [&] {
        census.check();
        REQUIRE(census.all("rocket").size() == 1);
        const Entity& rocket = *census.all("rocket")[0];
        const float x = seat.view.get(rocket, rink.position).x;
        const float travel = x - std::exchange(last, x);
        if (!is_local(rocket.id()))
          worst = std::max(worst, std::abs(travel - Rink::rocket_speed * static_cast<float>(rink.frame_seconds)));
      });
      rink.run(0.613, [&] { census.check(); });
    }
    MESSAGE("a confirmed rocket jumps by ", worst, " m");
    CHECK(worst < 0.05);
    CHECK(bangs == shots);
    CHECK(census.spawns == shots);
    CHECK(census.confirmations == shots);
    CHECK(census.removals == shots);
  }
}

TEST_CASE("a spawn that the server refuses goes within a round trip, and what it destroyed comes back") {
  Rink rink(broadband(5));
  const EntityId puck = rink.spawn("puck", {3, 0}).id();
  Entity& skater = rink.spawn("skater");
  skater.set(rink.is_jammed, true);
  Rink::Seat& seat = rink.join_as(skater);
  Census census(seat);
  seat.input.click = true;
  rink.run(0.1, [&] { census.check(); });
  CHECK(seat.view.find(puck) == nullptr);
  rink.run(0.5, [&] { census.check(); });
  CHECK(seat.view.find(puck) != nullptr);

  rink.server.entities().destroy(puck);
  rink.run(1);
  seat.input.click = true;
  rink.run(0.1, [&] { REQUIRE(census.all("rocket").size() == 1); });
  rink.run(0.15, [&] { census.check(); });
  CHECK(census.all("rocket").empty());
  CHECK(census.confirmations == 0);
  expect_one_world(rink);
}

TEST_CASE("a predicted removal shows at once and once, also of a spawn that is over before it is confirmed") {
  for (const float range : {2.0F, 20.0F}) {
    CAPTURE(range);
    Rink rink(broadband(6));
    Rink::Seat& seat = rink.join_as(rink.spawn("skater"));
    Census census(seat);
    int blasts = 0;
    count_effects(rink, "blast", blasts);
    for (int shot = 1; shot <= 10; ++shot) {
      const EntityId puck = rink.spawn("puck", {range, 0}).id();
      rink.run(0.5);
      seat.input.click = true;
      rink.run_until([&] { return seat.view.find(puck) == nullptr; });
      CHECK(rink.server.entities().find(puck) != nullptr);
      rink.run(1, [&] { REQUIRE(census.shown == std::set{seat.steers}); });
      CHECK(blasts == shot);
      CHECK(census.spawns == 2 * shot);
    }
    expect_one_world(rink);
  }
}

TEST_CASE("a player boards a moving parent and walks on it, whether or not that is chosen") {
  for (const bool is_chosen : {true, false}) {
    CAPTURE(is_chosen);
    Rink rink(broadband(7));
    Entity& skater = rink.spawn("skater", {0, 3});
    Entity& raft = rink.spawn("raft");
    raft.set(rink.velocity, {10, 0});
    Rink::Seat& seat = rink.join_as(skater);
    seat.self.choose([&](const Entity&) { return is_chosen; });
    seat.input.walk = {0, -1};
    rink.run(0.6);
    seat.input.walk = {};
    rink.run_until([&] { return skater.parent() == &raft; });
    rink.run(2);
    const std::uint64_t before = seat.self.stats().corrections;
    const float y = skater.get(rink.position).y;
    const float x = skater.get(rink.position).x;
    rink.run(20, [&] {
      seat.input.walk.y = std::sin(rink.seconds_played()) > 0 ? 0.1F : -0.1F;
      REQUIRE(std::abs(rink.drawn(seat, skater.id()).x - rink.drawn(seat, raft.id()).x - x) < 0.01);
    });
    CHECK(skater.get(rink.position).y != y);
    CHECK(seat.self.stats().corrections - before < 5);
    CHECK(rink.errors.empty());
  }
}

namespace {

/// Does something at random that the players or the server might.
void disturb(Rink& rink, std::mt19937& dice, std::vector<EntityId>& pucks) {
  const auto between = [&](int low, int high) {
    return static_cast<float>(low + static_cast<int>(dice() % (high - low + 1)));
  };
  Rink::Seat& seat = rink.seats[dice() % rink.seats.size()];
  Entity& skater = *rink.server.entities().find(seat.steers);
  const EntityId puck = pucks[dice() % pucks.size()];
  switch (dice() % 24) {
    case 0:
      pucks.push_back(rink.spawn("puck", {between(-4, 9), between(-1, 1)}).id());
      break;
    case 1:
      rink.server.entities().destroy(puck);
      break;
    case 2:
      skater.set(rink.position, {between(-3, 3), between(-1, 1)});
      break;
    case 3:
      skater.set(rink.is_jammed, dice() % 2 == 0);
      break;
    case 4:
      seat.is_frozen = dice() % 2 == 0;
      break;
    case 5:
      rink.is_stalled = !rink.is_stalled && dice() % 2 == 0;
      break;
    case 6:
      rink.server.set_time_scale(between(0, 2) / 2);
      break;
    case 7:
      rink.hitch(0.3);
      break;
    case 8:
      rink.inputs.take(skater);
      break;
    case 9:
    case 10:
      rink.inputs.give(skater, seat.client.id());
      break;
    case 11:
      seat.self.choose([odd = dice() % 3](const Entity& entity) { return entity.id().value() % 2 != odd; });
      break;
    case 12:
      rink.network.set_conditions({.latency = 20ms * (dice() % 8), .jitter = 30ms, .loss = between(0, 3) / 10});
      break;
    case 13:
      skater.detach();
      break;
    default:
      seat.input = {{between(-1, 1), between(-1, 1) / 4}, dice() % 2 == 0};
  }
}

}  // namespace

TEST_CASE("random games: whatever is predicted, each view tells of what it shows, and ends as the server's world") {
  unsigned first = 1;
  unsigned count = 8;
  if (const char* seeds = std::getenv("TANDEM_SEEDS")) REQUIRE(std::sscanf(seeds, "%u,%u", &first, &count) == 2);
  for (unsigned seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    Rink rink(internet(seed), std::array{30, 60, 144}[seed % 3], seed % 2 == 0 ? 20 : 60);
    std::vector<EntityId> pucks{rink.spawn("puck", {3, 0}).id()};
    const EntityId raft = rink.spawn("raft", {0, 1}).id();
    rink.server.entities().find(raft)->set(rink.velocity, {10, 0});
    std::deque<Census> censuses;
    for (int player = 0; player < 3; ++player)
      censuses.emplace_back(rink.join_as(rink.spawn("skater", {static_cast<float>(-2 * player), 0})));
    rink.on_frame = [&] {
      for (const Census& census : censuses) census.check();
    };
    for (int turn = 0; turn < 150; ++turn) {
      disturb(rink, dice, pucks);
      rink.run(0.08);
    }
    rink.is_stalled = false;
    for (Rink::Seat& seat : rink.seats) seat.is_frozen = false;
    rink.server.set_time_scale(1);
    rink.server.entities().destroy(raft);
    rink.network.set_conditions(internet(seed));
    expect_one_world(rink);
  }
}

}  // namespace tandem::play
