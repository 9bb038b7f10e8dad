#include <tandem/interpolation.hpp>

#include "recording/track.hpp"

namespace tandem::test {
namespace {

constexpr double frame_seconds = 1.0 / 144;

/// Sixty ticks sent at twenty a second, over a link with a round trip of 120 ms.
struct Cinema : Track {
  Cinema() {
    restart({.tick_rate = 60, .send_rate = 20});
    network.set_conditions({.latency = 60ms, .jitter = 10ms, .loss = 0.03, .seed = 3});
    view.add(position);
  }

  template <class Source>
  void film(Source& source, double seconds) {
    run(2);
    const Recorder recorder = record(source, {.seek_interval = 100});
    run(seconds);
  }

  void next_frame(double pace = 1) {
    REQUIRE(replay.advance(Seconds(pace * frame_seconds)));
    view.update();
  }
  float drawn(EntityId id) const { return view.get(*view.find(id), position).x; }

  /// The share of frames in which the entity moves by the ideal step, to within a tenth.
  double even_share(EntityId id, double pace, int frames) {
    const double ideal = speed * pace * frame_seconds;
    int even = 0;
    view.update();
    for (int frame = 0; frame < frames; ++frame) {
      const float before = drawn(id);
      next_frame(pace);
      even += std::abs(drawn(id) - before - ideal) <= 0.1 * ideal;
    }
    return static_cast<double>(even) / frames;
  }

  Replay replay{schema};
  Interpolation view{replay};
};

}  // namespace

TEST_CASE_FIXTURE(Cinema, "a replay moves evenly at 144 frames, at any speed and from the first frame after a seek") {
  const std::array runners{spawn().id(), spawn({}, "far").id()};
  server->pacing().set_interval("far", 12);
  Player& player = connect();
  std::optional<Interpolation> live;
  double least_share = 0.99;
  SUBCASE("of a server") { film(*server, 30); }
  SUBCASE("of a client") { film(player, 30); }
  SUBCASE("of a client that interpolates") {
    live.emplace(player);
    film(player, 30);
  }
  SUBCASE("of a client whose packets overtake each other") {
    network.set_conditions({.latency = 100ms, .jitter = 80ms, .loss = 0.05, .seed = 3});
    least_share = 0.97;  // Two of the far one's updates are lost in a row, and that gap is longer than is read ahead.
    film(player, 30);
  }
  REQUIRE(replay.open(path));
  for (const EntityId id : runners) {
    for (const double pace : {0.25, 1.0, 8.0}) {
      REQUIRE(replay.seek(replay.first_tick() + 60));
      const double share = even_share(id, pace, static_cast<int>(28 * 144 / std::max(pace, 1.0)));
      MESSAGE("entity ", id.value(), " at ", pace, " times the speed: ", 100 * share, "% of frames are even");
      CHECK(share >= least_share);
    }
    for (int seek = 0; seek < 20; ++seek) {
      const Tick tick = replay.first_tick() + 60 + random() % 1600;
      CAPTURE(tick);
      REQUIRE(replay.seek(tick));
      view.update();
      CHECK(view.moment() == static_cast<Moment>(tick));
      CHECK(std::abs(drawn(id) - x_at(view.moment())) < 0.02);
      CHECK(even_share(id, 1, 10) == 1);
    }
  }
}

TEST_CASE_FIXTURE(Cinema, "a replay shows poses, spawns, removals and events at the place where they happened") {
  const Event<Tick> shot{"shot"};
  Entity& runner = spawn();
  EntityId arrow;
  // Each second has one of each.
  script = [&](Tick tick) {
    if (tick % 60 == 10) arrow = spawn({}, "arrow").id();
    if (tick % 60 == 20) runner.set(name, std::to_string(tick));
    if (tick % 60 == 31) server->messages().send(To::viewers_of(runner.id()), shot, tick);
    if (tick % 60 == 41) world().destroy(arrow);
  };
  network.set_conditions({.latency = 60ms, .jitter = 10ms, .seed = 3});
  double most_ticks_late = 0.5;  // A frame.
  SUBCASE("in a server's recording") { film(*server, 10); }
  SUBCASE("in a client's") {
    most_ticks_late += 2;  // Until the next snapshot.
    film(connect(), 10);
  }
  view.add(name);
  REQUIRE(replay.open(path));
  view.update();

  int shown = 0;
  const auto expect_at = [&](double tick_in_second) {
    const double late = std::fmod(drawn(runner.id()) / speed * 60.0, 60) - tick_in_second;
    CHECK(late > -0.05);
    CHECK(late < most_ticks_late);
    ++shown;
  };
  view.on_created([&](const Entity&) { expect_at(10); });
  view.on(shot, [&](Tick) { expect_at(31); });
  view.on_destroyed([&](const Entity&, Removal) { expect_at(41); });
  while (replay.tick() < replay.last_tick()) {
    const std::string pose = view.get(*view.find(runner.id()), name);
    next_frame();
    if (view.get(*view.find(runner.id()), name) != pose) expect_at(20);
  }
  CHECK(shown == 40);
}

TEST_CASE_FIXTURE(Cinema, "an event that came late is drawn at its tick, and none is drawn for a seek") {
  const Event<Tick> shot{"shot"};
  spawn();
  script = [&](Tick tick) {
    if (tick % 6 == 0) server->messages().send(To::everyone(), shot, tick);
  };
  film(connect(), 20);
  int shots = 0;
  int on_time = 0;
  view.on(shot, [&](Tick tick) {
    ++shots;
    on_time += view.moment() >= static_cast<Moment>(tick) && view.moment() < static_cast<Moment>(tick) + 2.5;
  });
  REQUIRE(replay.open(path));
  for (const Tick tick : {700, 710, 300}) {
    REQUIRE(replay.seek(tick));
    view.update();
  }
  CHECK(shots == 0);
  for (int frame = 0; frame < 15 * 144 + 12; ++frame) next_frame();
  CHECK(shots == 150);
  CHECK(on_time == shots);
}

TEST_CASE_FIXTURE(Studio, "what an Interpolation shows of a random game's recording is the world of that tick") {
  record_game(200);
  Replay replay(schema);
  Interpolation view(replay);
  view.add(position);
  view.add(health);
  REQUIRE(replay.open(path));
  for (int step = 0; step < 300; ++step) {
    REQUIRE((step % 10 == 9 ? replay.seek(random() % 200) : replay.advance(Seconds(1.0 / second))));
    view.update();
    CAPTURE(replay.tick());
    const Picture& picture = truth.at(replay.tick());
    REQUIRE(view.entities().size() == picture.portraits.size());
    for (const auto& [id, portrait] : picture.portraits) {
      REQUIRE(view.find(id) != nullptr);
      REQUIRE(view.get(*view.find(id), health) == portrait.values.at("health").as<int>());
      REQUIRE(std::abs(view.get(*view.find(id), position).x - portrait.values.at("position").as<Vec3>()->x) < 0.001);
    }
  }
}

}  // namespace tandem::test
