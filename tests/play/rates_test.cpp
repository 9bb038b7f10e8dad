// Send rates and intervals, and the delays and rewinds that go with them.

#include <map>
#include <set>

#include "field.hpp"

namespace tandem::play {
namespace {

/// Runs at a steady speed, in circles of 2 m about a point.
Vec2 circling(Tick tick, Vec2 centre) {
  const double angle = static_cast<double>(tick) / 60 * speed / 2;
  return ahead_of(centre, {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))}, 2);
}

/// Compares what a player drew of some entities with the server's rewinds.
struct Rewinds {
  Rewinds(Field& field, Gamer& gamer, const std::vector<Entity*>& targets) {
    gamer.look = [this, &gamer, targets] {
      for (const Entity* target : targets) drawn[gamer.keys.serial + 1].push_back(gamer.sees(target->id()));
      ++gamer.keys.serial;
    };
    field.on_input = [this, &field, targets](Entity& hunter, const Keys& keys, Moment seen) {
      for (std::size_t i = 0; keys.serial != 0 && i < targets.size(); ++i) {
        const Vec2 then = field.past->seen_by(hunter.owner(), seen).get(*targets[i], field.position);
        ++count;
        close += std::hypot(then.x - drawn.at(keys.serial)[i].x, then.y - drawn.at(keys.serial)[i].y) <= 0.05;
      }
    };
  }

  std::map<std::uint32_t, std::vector<Vec2>> drawn;
  double count = 0, close = 0;
};

}  // namespace

TEST_CASE("with any interval up to 12, 98% of frames are even, others are no later, and 99% of rewinds match") {
  for (const unsigned interval : {1U, 4U, 6U, 12U}) {
    CAPTURE(interval);
    Shooter field(broadband(interval));
    REQUIRE(field.server->pacing().set_interval("slow", interval));
    Entity& walker = field.world().create("slow");
    Entity& dancer = field.world().create("slow");
    Entity& other = field.spawn();
    field.simulate = [&] {
      field.walk(walker);
      dancer.set(field.position, circling(field.next_tick(), {}));
      other.set(field.position, {static_cast<float>(static_cast<double>(field.next_tick()) * speed / 60), 0});
    };
    Gamer& gamer = field.join();
    field.give(field.spawn(), gamer);
    field.run(2);
    const Rewinds rewinds(field, gamer, {&walker, &dancer});
    Evenness evenness;
    double ticks_behind = 0;
    double loss = 0;
    field.run(40, [&] {
      evenness.add(gamer.sees(walker.id()), speed * field.frame_seconds);
      loss += gamer.client.stats().loss + gamer.client.stats().loss_in;
      ticks_behind += field.now() - gamer.sees(other.id()).x / speed * 60;
    });
    const double seconds_behind = ticks_behind / evenness.frames / 60;
    MESSAGE(evenness.share(), " even, ", rewinds.close / rewinds.count, " of rewinds, others behind by ",
            seconds_behind);
    CHECK(evenness.share() >= 0.98);
    CHECK(rewinds.count > 4000);
    CHECK(rewinds.close >= 0.99 * rewinds.count);
    CHECK(seconds_behind < 0.06 + 2.5 * Shooter::snapshot / 60 + 0.02);
    CHECK(gamer.self.stats().corrections == 0);
    CHECK(std::abs(loss / evenness.frames / 2 - 0.03) < 0.015);  // Waiting for a snapshot is not taken for loss.
  }
}

TEST_CASE("an entity that crosses into a distance band and back stays even, and is rewound to where it was drawn") {
  Shooter field(broadband(5));
  Entity& walker = field.spawn();
  field.simulate = [&] { field.walk(walker, {field.next_tick() / 900 % 2 == 0 ? 1.0F : -1.0F, 0}); };
  Gamer& gamer = field.join();
  REQUIRE(field.server->interest().watch(gamer.client.id(), Vec3{}, 500));
  REQUIRE(field.server->pacing().set_interval_beyond(30, 12));
  field.give(field.spawn(), gamer);
  field.run(2);
  const Rewinds rewinds(field, gamer, {&walker});
  Evenness evenness;
  double latest = 0;
  field.run(58, [&] {
    evenness.add(gamer.sees(walker.id()), speed * field.frame_seconds);
    latest = std::max(latest, gamer.view.moment() - gamer.view.moment(walker.id()));
  });
  MESSAGE(evenness.share(), " even, ", rewinds.close / rewinds.count, " of rewinds");
  CHECK(evenness.share() >= 0.98);
  CHECK(rewinds.close >= 0.99 * rewinds.count);
  CHECK(latest == doctest::Approx(18));
  CHECK(gamer.view.moment(walker.id()) == gamer.view.moment());
}

TEST_CASE("each client gets snapshots at its own rate, with all events, and its whole budget") {
  Shooter field(clean);
  std::vector<Entity*> crowd;
  while (crowd.size() < 300) crowd.push_back(&field.spawn());
  const Event<> beep{"beep", Delivery::unreliable};
  int beeps = 0;
  for (const int rate : {20, 60, 25, 10}) {
    CAPTURE(rate);
    field.simulate = [&] {
      field.walk(*crowd[0]);
      field.server->messages().send(To::everyone(), beep);
    };
    Gamer& gamer = field.join();
    if (rate != 20) REQUIRE(field.server->pacing().set_send_rate(gamer.client.id(), rate));
    field.run(3);
    const ScopedSubscription counting = gamer.client.messages().on(beep, [&](const Row&) { ++beeps; });
    const std::uint64_t before = gamer.client.stats().packets_received;
    beeps = 0;
    field.run(4);
    CHECK(static_cast<double>(gamer.client.stats().packets_received - before) ==
          doctest::Approx(4 * rate).epsilon(0.02));
    CHECK(beeps == doctest::Approx(240).epsilon(0.02));
    CHECK(gamer.client.state() == ClientState::connected);
    gamer.client.disconnect();
  }

  const Gamer& gamer = field.join();
  REQUIRE(field.server->pacing().set_budget(gamer.client.id(), 8000));
  field.simulate = [&] {
    for (Entity* each : crowd)
      each->set(field.angle, std::fmod(each->get(field.angle) * 7 + static_cast<float>(each->slot()) + 0.3F, 360.0F));
  };
  field.run(2);
  const auto bytes = [&] { return gamer.client.stats().bytes_received + 58 * gamer.client.stats().packets_received; };
  const std::uint64_t before = bytes();
  field.run(4);
  CHECK(static_cast<double>(bytes() - before) == doctest::Approx(4 * 8000).epsilon(0.1));
  CHECK(gamer.client.stats().updates_deferred > 0);
}

TEST_CASE("a player who is sent one snapshot a second loses no inputs, and is not corrected") {
  Field field(clean, 60, 60, 1);
  Gamer& gamer = field.join();
  Entity& hero = field.spawn();
  field.give(hero, gamer);
  gamer.keys.walk = {1, 0};
  field.run(10);
  CHECK(hero.get(field.position).x > 9.5 * speed);
  CHECK(gamer.client.stats().loss < 0.01);
  CHECK(gamer.self.stats().corrections == 0);
}

TEST_CASE("an unreliable event that waits for a snapshot reaches only those who saw its entity") {
  Shooter field(clean);
  const Event<> whisper{"whisper", Delivery::unreliable};
  Gamer& gamer = field.join();
  REQUIRE(field.server->interest().watch(gamer.client.id(), Vec3{}, 10));
  std::set<EntityId> heard;
  gamer.client.messages().on(whisper, [&](const Row&, EntityId subject) { heard.insert(subject); });
  const std::array ids{field.spawn({1, 0}).id(), field.spawn({100, 0}).id()};
  field.run(1);
  field.run_until([&] { return field.next_tick() % 3 == 1; });
  for (const EntityId id : ids) field.server->messages().send(To::viewers_of(id), whisper);
  field.server->tick();
  for (const EntityId id : ids) field.world().destroy(id);
  field.run(1);
  CHECK(heard == std::set{ids[0]});
}

TEST_CASE("a send rate or a time scale that is impossible is refused") {
  Field field(clean);
  const ClientId client = field.join().client.id();
  for (const int rate : {-1, 31}) {
    CHECK(!field.server->pacing().set_send_rate(client, rate));
    CHECK(!Server(field.schema, {.send_rate = rate, .network = &field.network}).listen("127.0.0.1:7778"));
  }
  CHECK(!field.server->pacing().set_send_rate(ClientId(99), 10));
  for (const double scale : {-1.0, 101.0, std::nan("")}) CHECK(!field.server->set_time_scale(scale));
  CHECK(field.server->tick_seconds() == 1.0 / 30);
}

}  // namespace tandem::play
