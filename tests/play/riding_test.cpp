// How riders are drawn and rewound.

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include <tandem/recording.hpp>

#include "field.hpp"

namespace tandem::play {
namespace {

float metres_between(Vec2 a, Vec2 b) { return std::hypot(a.x - b.x, a.y - b.y); }

/// A car at 20 m/s, 500 m from the origin, with a player and an onlooker.
struct Highway : Shooter {
  static constexpr double pace = 20;

  explicit Highway(std::uint64_t seed) : Shooter(broadband(seed)) {
    player.view.add(player.self);
    car.set(Group{position, angle}, Vec2{500, 0}, 90);
    rider.set(Group{position, angle}, Vec2{500 + 4 * pace, 1}, 0);
    simulate = [this] {
      if (!is_driven && world().find(car_id) != nullptr) walk(car, {pace / speed, 0});
      if (in_tick) in_tick();
    };
  }

  /// Runs until the car reaches the rider, who then boards.
  void board(const std::function<void()>& also = {}) {
    in_tick = [&] {
      if (rider.parent() != nullptr || car.get(position).x < rider.get(position).x) return;
      REQUIRE(rider.attach_to(car));
      if (also) also();
    };
    while (rider.parent() == nullptr) watch(0.01);
    in_tick = {};
  }

  /// Notes the longest step of the rider or the car, on any screen.
  void watch(double seconds) {
    run(seconds, [&] {
      for (const Gamer& gamer : gamers) {
        for (const EntityId id : {car_id, rider_id}) {
          const Entity* shown = gamer.view.find(id);
          if (shown == nullptr) continue;
          const Vec2 at = gamer.view.get(*shown, position);
          Vec2& last = drawn.try_emplace({&gamer, id}, at).first->second;
          const double excess = metres_between(std::exchange(last, at), at) - pace * frame_seconds;
          double& worst = &gamer == &player ? player_excess : onlooker_excess;
          worst = std::max(worst, excess);
        }
      }
    });
  }

  Key<EntityId> parent = schema.allow_attachment(position, angle);
  Gamer& player = join();
  Gamer& onlooker = join();
  Entity& car = spawn();
  Entity& rider = spawn();
  const EntityId car_id = car.id(), rider_id = rider.id();
  bool is_driven = false;
  std::function<void()> in_tick;
  std::map<std::pair<const Gamer*, EntityId>, Vec2> drawn;
  double player_excess = 0, onlooker_excess = 0;  // Beyond a frame's travel.
};

enum class Role : std::uint8_t { npc, passenger, driver };

void ride(Highway& road, Role role) {
  if (role != Role::npc) road.give(road.rider, road.player);
  road.run(2);
  road.board([&] {
    if (role != Role::driver) return;
    REQUIRE(road.inputs->take(road.rider));
    REQUIRE(road.inputs->give(road.car, road.player.client.id()));
    road.is_driven = true;
  });
  road.player.look = [&] {
    const Entity* steered = road.player.self.entity();
    const bool drives =
        role == Role::driver && (steered == nullptr || road.player.client.entities().find(road.rider_id)->parent());
    road.player.keys.walk = {drives ? static_cast<float>(Highway::pace / speed) : 0, 0};
  };
  road.watch(2);
  for (const Gamer& gamer : road.gamers) {
    const Vec2 seat = road.rider.get(road.position);
    CHECK(metres_between(gamer.sees(road.rider_id), gamer.sees(road.car_id)) ==
          doctest::Approx(std::hypot(seat.x, seat.y)).epsilon(0.01));
    CHECK(std::abs(std::remainder(gamer.sees(road.rider_id, road.angle), 360)) < 0.01);
  }
  REQUIRE(road.rider.detach());
  if (role == Role::driver) {
    REQUIRE(road.inputs->take(road.car));
    REQUIRE(road.inputs->give(road.rider, road.player.client.id()));
    road.is_driven = false;
  }
  road.watch(2);
  for (const Gamer& gamer : road.gamers)
    CHECK(metres_between(gamer.sees(road.rider_id), road.rider.get(road.position)) < 0.02);
}

}  // namespace

TEST_CASE("boarding and leaving a car at 20 m/s moves nobody by more than a frame's travel plus 5 cm") {
  for (const Role role : {Role::npc, Role::passenger, Role::driver}) {
    double player = 0;
    double onlooker = 0;
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      Highway road(seed);
      ride(road, role);
      player = std::max(player, road.player_excess);
      onlooker = std::max(onlooker, road.onlooker_excess);
      CHECK(road.errors.empty());
    }
    MESSAGE("role ", static_cast<int>(role), ": ", player, " m for the player, ", onlooker, " m for an onlooker");
    CHECK(player < 0.05);
    CHECK(onlooker < 0.05);
  }
}

TEST_CASE("a rider does not jump when he or his car is destroyed") {
  Highway road(1);
  road.run(2);
  road.board();
  road.watch(1);
  SUBCASE("the car") { road.world().destroy(road.car_id); }
  SUBCASE("the rider") { road.world().destroy(road.rider_id); }
  road.watch(1);
  CHECK(road.onlooker_excess < 0.05);
}

TEST_CASE("a replay draws a rider boarding and leaving with no jump") {
  Highway road(1);
  road.run(2);
  auto recorder = Recorder::keep_last(*road.server, 10s);
  road.board();
  road.run(1);
  REQUIRE(road.rider.detach());
  road.run(1);

  Replay replay(road.schema);
  REQUIRE(replay.open(*recorder));
  Interpolation view(replay);
  view.add(road.position);
  Vec2 last{580, 1};
  float longest = 0;
  for (int frame = 0; frame < 5 * 144; ++frame) {
    REQUIRE(replay.advance(6944us));
    view.update();
    const Vec2 at = view.get(*view.find(road.rider_id), road.position);
    longest = std::max(longest, metres_between(std::exchange(last, at), at));
  }
  CHECK(longest < Highway::pace * road.frame_seconds + 0.05);
  CHECK(metres_between(last, road.rider.get(road.position)) < 0.02);
}

TEST_CASE("a rider who respawns does not slide") {
  Highway road(1);
  road.board();
  road.run(1);
  const Vec2 home = ahead_of(road.rider.in_world(road.position), {0, 1}, 5);
  REQUIRE(road.rider.detach());
  road.rider.set(Group{road.position, road.respawns}, home, 1);
  road.run(1, [&] {
    const float y = road.onlooker.sees(road.rider_id).y;
    CHECK((std::abs(y - 1) < 0.02 || std::abs(y - home.y) < 0.02));
  });
  CHECK(metres_between(road.onlooker.sees(road.rider_id), home) < 0.02);
}

TEST_CASE("a rewind finds a rider where he was drawn, through two parents that move and turn") {
  Highway road(2);
  Entity& hat = road.spawn(ahead_of(road.rider.get(road.position), {0, 1}, 1));
  REQUIRE(hat.attach_to(road.rider));
  const auto error = [&] {
    const auto then = road.past->seen_by(road.onlooker.client.id(), road.onlooker.view.moment());
    return metres_between(then.get(hat, road.position), road.onlooker.sees(hat.id()));
  };
  road.run(2);
  road.board();
  road.run(1, [&] { CHECK(error() < 2); });
  road.in_tick = [&] {
    road.car.set(road.angle, road.car.get(road.angle) + 1);
    road.walk(road.rider, {0.1F, 0});
  };
  road.run(2, [&] { CHECK(error() < 0.05); });
  CHECK(road.past->seen_by({}, 0).get(hat, road.position) == hat.in_world(road.position));
  road.in_tick = {};
  road.world().destroy(road.car_id);
  road.run(1, [&] { CHECK(error() < 6); });
  CHECK(error() < 0.05);
}

TEST_CASE("in a random game of boarding, leaving and destruction, nobody is drawn at local coordinates") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    Shooter field(internet(seed));
    field.schema.allow_attachment(field.position, field.angle);
    REQUIRE(field.server->pacing().set_interval("slow", 12));
    std::mt19937_64 random(seed);
    Gamer& gamer = field.join();
    gamer.view.add(gamer.self);
    const auto spawn = [&] {
      Entity& entity = field.world().create(random() % 3 == 0 ? "slow" : "");
      entity.set(Group{field.position, field.angle}, Vec2{1000, static_cast<float>(random() % 20)}, random() % 360);
      return &entity;
    };
    std::array<Entity*, 8> all{};
    std::ranges::generate(all, spawn);
    field.simulate = [&] {
      Entity*& entity = all[random() % all.size()];
      field.walk(*entity);
      const auto roll = random() % 40;
      if (roll < 4) entity->attach_to(*all[random() % all.size()]);
      if (roll == 4) entity->detach();
      if (roll == 5) field.world().destroy(std::exchange(entity, spawn())->id());
      if (roll != 6) return;
      for (Entity* each : all) field.inputs->take(*each);
      field.inputs->give(*entity, gamer.client.id());
    };
    float farthest = 0;
    float farthest_mirrored = 0;
    float farthest_rewound = 0;
    field.run(20, [&] {
      for (const Entity* shown : gamer.view.entities())
        farthest = std::max(farthest, metres_between(gamer.view.get(*shown, field.position), {1000, 0}));
      for (const Entity& replica : gamer.client.entities())
        farthest_mirrored = std::max(farthest_mirrored, metres_between(replica.in_world(field.position), {1000, 0}));
      const auto then = field.past->seen_by(gamer.client.id(), gamer.view.moment());
      for (const Entity* entity : all)
        farthest_rewound = std::max(farthest_rewound, metres_between(then.get(*entity, field.position), {1000, 0}));
    });
    CHECK(farthest < 100);
    CHECK(farthest_mirrored < 100);
    CHECK(farthest_rewound < 100);
  }
}

TEST_CASE("a predicted rider walks in his parent's coordinates, with no corrections") {
  Highway road(3);
  road.give(road.rider, road.player);
  road.board();
  road.run(1);
  road.player.keys.walk = {1, 0};
  road.run(1);
  CHECK(road.player.self.stats().corrections == 0);
  CHECK(road.player.sees(road.rider_id).y > 5);
  CHECK(metres_between(road.player.own(), road.rider.in_world(road.position)) < 4);
}

TEST_CASE("a prediction draws a rider that it does not predict in the world, on a parent that it does") {
  Highway road(3);
  road.give(road.rider, road.player);
  Entity& hat = road.world().create();
  REQUIRE(hat.attach_to(road.rider));
  hat.set(road.position, {0, 0});
  road.player.keys.walk = {1, 0};
  road.run(1);
  const Entity* shown = road.player.client.entities().find(hat.id());
  REQUIRE(shown != nullptr);
  auto& self = road.player.self;
  CHECK(metres_between(self.get(*shown, road.position), self.get(road.position)) < 0.01F);
  self.smooth(road.position);  // Starts afresh, so the parent is drawn just where it is predicted.
  CHECK(metres_between(self.get(*shown, road.position), self.get(road.position)) < 0.01F);
}

}  // namespace tandem::play
