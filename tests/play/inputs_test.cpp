#include "table.hpp"

namespace tandem::play {
namespace {

/// A runner who jumps at a click, and falls.
struct Runner {
  /// 18 bytes.
  struct Input {
    Vec2 walk;
    Vec2 aim;
    Click click;
    bool crouch = false;
    void serialize(auto& fields) { fields(walk, aim, click, crouch); }
  };

  explicit Runner(WhenMissing when_missing = WhenMissing::wait)
      : controls(schema, "runner", std::bind_front(&Runner::step, this), {when_missing}) {}

  void step(Entity& runner, const Input& input, Step& context) const {
    const auto seconds = static_cast<float>(context.seconds());
    const Entity* weather = context.find(runner.get(place));
    const float pace = 5 * input.walk.x + runner.get(drift) + (weather != nullptr ? weather->get(drift) : 0);
    const Vec2 at = runner.get(position);
    const float up = input.click ? 8 : at.y > 0 ? runner.get(rise) - 10 * seconds : 0;
    runner.set(rise, up);
    runner.set(position, {at.x + pace * seconds, std::max(at.y + up * seconds, 0.0F)});
  }

  Schema schema;
  Key<Vec2> position = schema.add<Vec2>("position", {.precision = 0.001});
  Key<float> rise = schema.add<float>("rise", {.precision = 0.01});
  Key<float> drift = schema.add<float>("drift", {.precision = 0.01});
  Key<EntityId> place = schema.add<EntityId>("place");
  Key<float> turret = schema.add<float>("turret", {.precision = 0.001});
  Controls<Input> controls;
  Controls<float> gun{schema, "gun", [this](Entity& tank, float rate, double seconds) {
                        tank.set(turret, tank.get(turret) + rate * static_cast<float>(seconds));
                      }};
};
using Track = Table<Runner>;

constexpr std::array every_choice{WhenMissing::wait, WhenMissing::repeat, WhenMissing::neutral};

}  // namespace

TEST_CASE("a click counts once at any frame rate, in a long frame, and when its input is late") {
  for (const WhenMissing choice : every_choice) {
    for (const int frames_per_second : {5, 24, 144, 500}) {
      CAPTURE(choice);
      CAPTURE(frames_per_second);
      Track track({.latency = 60ms, .jitter = 30ms, .loss = 0.1, .seed = 3}, frames_per_second, 0, choice);
      Track::Seat& seat = track.join_as(track.spawn("runner"));
      int clicks = 0;
      track.on_input = [&](Entity&, const Runner::Input& input) { clicks += input.click ? 1 : 0; };
      for (int click = 0; click < 20; ++click) {
        seat.input.click = true;
        click % 5 == 4 ? track.hitch(0.2) : track.frame();
        track.run(0.03 + 0.011 * click);
      }
      track.run(1.5);
      CHECK(clicks == 20);
    }
  }
}

TEST_CASE("a bool that is held until a tick has taken it counts once in a long frame") {
  Track track(clean);
  Track::Seat& seat = track.join_as(track.spawn("runner"));
  int crouches = 0;
  track.on_input = [&](Entity&, const Runner::Input& input) { crouches += input.crouch ? 1 : 0; };
  seat.input.crouch = true;
  track.hitch(0.2);
  seat.input.crouch = false;
  track.run(1);
  CHECK(crouches == 1);
}

TEST_CASE("a client that goes silent in a jump hangs, runs on or drops, as the game chose") {
  for (const WhenMissing choice : every_choice) {
    CAPTURE(choice);
    Track track(broadband(1), 144, 0, choice);
    Entity& runner = track.spawn("runner");
    Track::Seat& seat = track.join_as(runner);
    seat.input = {.walk = {1, 0}, .click = true};
    track.run(0.3);
    seat.is_frozen = true;
    const Vec2 left_at = seat.self.entity()->get(track.position);
    track.run(2);
    const Vec2 at = runner.get(track.position);
    CHECK((at.y > 0) == (choice == WhenMissing::wait));
    CHECK(std::abs(at.x - left_at.x - (choice == WhenMissing::repeat ? 2.5 : 0)) < 0.2);

    seat.is_frozen = false;
    track.run(3);
    const std::uint64_t before = seat.self.stats().corrections;
    for (int jump = 0; jump < 5; ++jump) {
      seat.input.click = true;
      track.run(2);
    }
    CHECK(seat.self.stats().corrections - before <= (choice == WhenMissing::wait ? 0 : 3));
    seat.input = {};
    track.run(2);
    CHECK(std::abs(seat.self.get(track.position).x - runner.get(track.position).x) < 0.002);
  }
}

TEST_CASE("an input of 18 bytes with a moving aim takes under 3 kB a second") {
  for (const auto latency : {60ms, 150ms}) {
    Track track({.latency = latency, .jitter = 10ms, .loss = 0.03, .seed = 1});
    Track::Seat& seat = track.join_as(track.spawn("runner"));
    const std::uint64_t before = seat.client.stats().bytes_sent;
    track.run(10, [&] {
      const auto time = static_cast<float>(track.seconds_played());
      seat.input.aim = {3 * std::sin(time), 0.4F * std::cos(1.7F * time)};
      seat.input.walk = {std::sin(2 * time) > 0 ? 1.0F : -1.0F, 0};
    });
    const std::uint64_t each_second = (seat.client.stats().bytes_sent - before) / 10;
    MESSAGE(each_second, " B/s at ", 2 * latency.count(), " ms");
    CHECK(each_second < 3000);
    CHECK(seat.self.stats().corrections == 0);
  }
}

TEST_CASE("the delay of inputs is back to normal 3 s after a hitch") {
  for (const WhenMissing choice : every_choice) {
    for (const double hitch : {0.2, 1.0}) {
      CAPTURE(choice);
      CAPTURE(hitch);
      Track track(broadband(2), 144, 0, choice);
      Track::Seat& seat = track.join_as(track.spawn("runner"));
      std::vector<double> delays;
      track.on_frame = [&] { seat.input.aim.x = static_cast<float>(track.seconds_played()); };
      track.on_input = [&](Entity&, const Runner::Input& input) {
        delays.push_back(track.seconds_played() - input.aim.x);
      };
      const auto median_over = [&](double seconds) {
        delays.clear();
        track.run(seconds);
        std::ranges::sort(delays);
        return delays.at(delays.size() / 2);
      };
      track.run(3);
      const double usual = median_over(5);
      track.hitch(hitch);
      track.run(2.75);
      const double after = median_over(0.5);
      MESSAGE("from input to step: ", usual, " s, and 3 s after a hitch of ", hitch, " s: ", after, " s");
      CHECK(after < usual + 1.5 * track.tick_seconds);
    }
  }
}

TEST_CASE("rounding causes no corrections, whichever entity has the value that a step reads") {
  for (const WhenMissing choice : {WhenMissing::wait, WhenMissing::repeat}) {
    for (const bool is_own : {true, false}) {
      CAPTURE(choice);
      CAPTURE(is_own);
      Track track(broadband(4), 144, 0, choice);
      Entity& runner = track.spawn("runner");
      Entity& weather = track.spawn("weather");
      runner.set(track.place, weather.id());
      const Track::Seat& seat = track.join_as(runner);
      (is_own ? runner : weather).set(track.drift, 3.14459F);
      track.run(2);
      const PredictionStats before = seat.self.stats();
      track.run(20);
      CHECK(runner.get(track.position).x > 60);
      CHECK((is_own ? runner : weather).get(track.drift) == 3.14459F);
      CHECK(seat.self.stats().replays == before.replays);
    }
  }
}

TEST_CASE("no count of inputs that a server tells makes a client hold more than a few seconds of them") {
  for (const std::uint64_t applied : {~std::uint64_t{0}, std::uint64_t{1} << 63, std::uint64_t{0}}) {
    for (const int margin : {std::numeric_limits<int>::min(), 0, 1, std::numeric_limits<int>::max()}) {
      Track track(clean, 60, 0, WhenMissing::repeat);
      Entity& runner = track.spawn("runner");
      const Track::Seat& seat = track.join_as(runner);
      track.on_tick = [&] {
        runner.set(track.controls.raw().of_owner.applied, applied);
        runner.set(track.controls.raw().of_owner.margin, margin);
      };
      track.run(1);
      CHECK(seat.self.stats().pending < 200);
    }
  }
}

TEST_CASE("a gunner joins a tank without taking it from its driver") {
  Track track(broadband(5));
  Inputs<float> gunners(track.server, track.gun);
  Entity& tank = track.spawn("tank");
  Track::Seat& driver = track.join_as(tank);
  Track::Seat& gunner = track.join();
  Prediction<float> aiming(gunner.client, track.gun);
  track.on_tick = [&] { gunners.apply(); };
  track.on_frame = [&] { aiming.update(1); };

  REQUIRE(gunners.give(tank, gunner.client.id()));
  driver.input.walk = {1, 0};
  track.run(3);
  CHECK(tank.owner() == driver.client.id());
  CHECK(tank.get(track.position).x > 14);
  CHECK(tank.get(track.turret) > 2.5);
  CHECK(gunner.self.entity() == nullptr);
  REQUIRE(aiming.entity() != nullptr);
  CHECK(aiming.entity()->get(track.turret) > tank.get(track.turret));
  CHECK(driver.self.stats().corrections == 0);

  REQUIRE(gunners.take(tank));
  const float turned = tank.get(track.turret);
  track.run(1);
  CHECK(aiming.entity() == nullptr);
  CHECK(tank.get(track.turret) == turned);
  CHECK(tank.get(track.position).x > 19);
  CHECK(track.errors.empty());
}

}  // namespace tandem::play
