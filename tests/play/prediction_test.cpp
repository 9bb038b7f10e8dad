#include <random>

#include "field.hpp"
#include "motion/input_sequence.hpp"

namespace tandem::play {
namespace {

/// Lets go of the keys, and checks that both sides end in one place.
void expect_agreement(Field& field, Gamer& gamer, const Entity& hero) {
  gamer.keys = {};
  field.run(3);
  CHECK(std::abs(gamer.own().x - hero.get(field.position).x) <= precision);
  CHECK(std::abs(gamer.own().y - hero.get(field.position).y) <= precision);
  CHECK(field.errors.empty());
}

Row bytes_as_row(const std::string& bytes) { return {{"", Property::from_text(Kind::bytes, bytes)}}; }
Row command_of(motion::InputSequence run) {
  return bytes_as_row(run.take_command(motion::InputFormat(detail::layout_of<Keys>())));
}

}  // namespace

TEST_CASE("the entity moves in the frame of the key press, with no correction while nothing interferes") {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    Field field(internet(seed), std::array{60, 144, 24}[seed % 3]);
    Entity& hero = field.spawn({0.123F, 0.456F});  // The client has to start from a rounded position.
    Gamer& gamer = field.join();
    field.give(hero, gamer);
    std::mt19937 dice(static_cast<unsigned>(seed));
    const auto a_while = [&] { return 0.15 + static_cast<double>(dice() % 300) / 1000; };
    gamer.look = [&] { gamer.keys.aim += 0.01F; };  // A mouse is never still.

    for (int press = 0; press < 60; ++press) {
      field.run(a_while());
      const float direction = dice() % 2 == 0 ? 1 : -1;
      Vec2 last = gamer.own();
      const auto step = [&] { return direction * (gamer.own().x - std::exchange(last, gamer.own()).x); };
      gamer.keys.walk = {direction, 0};
      field.frame();
      // A press is shown over up to two ticks, and the pacer may be playing them at 0.6 of their speed.
      REQUIRE(step() > 0.3 * speed * std::min(field.frame_seconds, field.tick_seconds));
      field.run(a_while(), [&] { REQUIRE(step() > 0); });

      gamer.keys.walk.y = 1;  // And so does a turn.
      field.frame();
      REQUIRE(gamer.own().y > last.y);
      last = gamer.own();
      field.run(a_while(), [&] { REQUIRE(step() <= 1.01 * speed * field.frame_seconds); });
      gamer.keys.walk = {};
      field.run(0.1, [&] { REQUIRE(step() >= 0); });
    }
    CHECK(gamer.self.stats().corrections == 0);
    CHECK(gamer.self.stats().replays == 0);
    expect_agreement(field, gamer, hero);
  }
}

TEST_CASE("inputs are applied once each and in order, on a terrible link and across a resume") {
  for (const int tick_rate : {30, 128}) {
    const LinkConditions terrible{.latency = 200ms, .jitter = 100ms, .loss = 0.25, .duplicate = 0.25, .seed = 5};
    Field field(terrible, 60, tick_rate);
    Entity& hero = field.spawn();
    Gamer& gamer = field.join();
    std::vector<std::uint32_t> sent;
    std::vector<std::uint32_t> applied;
    field.on_input = [&](Entity&, const Keys& keys, Moment) {
      if (keys.serial != 0) applied.push_back(keys.serial);
    };
    field.give(hero, gamer);
    gamer.keys = {.walk = {1, 0}, .serial = 1};
    const auto note = [&] { sent.insert(sent.end(), gamer.taken, gamer.keys.serial++); };
    field.run(4, note);
    field.network.set_conditions({.loss = 1});
    field.run(4, note);
    CHECK(gamer.client.state() == ClientState::resuming);
    CHECK(gamer.self.stats().pending < 2 * tick_rate);
    field.network.set_conditions(terrible);
    field.run(8, note);
    expect_agreement(field, gamer, hero);
    CHECK(gamer.client.stats().resumes == 1);
    CHECK(sent.size() > 8 * tick_rate);
    CHECK(applied == sent);
    CHECK(gamer.self.stats().corrections == 0);
  }
}

TEST_CASE("a push from the server is replayed over and faded in, and a teleport is not faded") {
  Field field(internet(2));
  Entity& hero = field.spawn();
  Gamer& gamer = field.join();
  field.give(hero, gamer);
  gamer.keys.walk = {1, 0};
  field.run(1);
  hero.set(field.position, {hero.get(field.position).x, 2});
  Vec2 last = gamer.own();
  field.run(2, [&] {
    REQUIRE(gamer.own().x - last.x == doctest::Approx(speed / 60).epsilon(0.02));
    REQUIRE(gamer.own().y - std::exchange(last, gamer.own()).y < 0.4);
  });
  CHECK(gamer.own().y == doctest::Approx(2));
  CHECK(gamer.self.stats().corrections == 1);
  CHECK(gamer.self.stats().last_correction == doctest::Approx(2).epsilon(0.01));

  hero.set(field.position, {hero.get(field.position).x, 3});
  hero.set(field.respawns, 1);
  field.run(1, [&] { REQUIRE((gamer.own().y == 2 || gamer.own().y == 3)); });

  // The step reads a property that comes and goes.
  hero.set(field.rooted, true);
  field.run(2);
  CHECK(std::abs(gamer.own().x - hero.get(field.position).x) <= precision);
  hero.remove(field.rooted);
  field.run(1);
  CHECK(gamer.own().x > hero.get(field.position).x);
  expect_agreement(field, gamer, hero);
}

TEST_CASE("sending inputs faster gains no speed, and saving them up gains only a bounded burst") {
  Field field(clean);
  Entity& hero = field.spawn();
  Client cheat(field.schema, {.network = &field.network});
  REQUIRE(cheat.connect("127.0.0.1:7777"));
  field.run(1, [&] { cheat.poll(); });
  field.inputs->give(hero, cheat.id());
  const auto flood = [&] {
    motion::InputSequence run{hero.get(field.controls.raw().of_owner.applied) + 1};
    run.inputs.assign(100, {detail::pack_input(Keys{.walk = {1, 0}})});
    cheat.messages().send(field.controls.raw().command, command_of(run), hero.id());
    cheat.poll();
  };
  field.simulate = [&] { field.inputs->apply(); };  // Nor does applying twice.
  const Tick given_at = field.server->current_tick();
  field.run(5, flood);
  CHECK(hero.get(field.position).x > 4.8 * speed);
  CHECK(hero.get(field.steps) <= field.server->current_tick() - given_at);

  field.run(10, [&] { cheat.poll(); });
  const float before = hero.get(field.position).x;
  field.run(1, flood);
  CHECK(hero.get(field.position).x - before > 1.3 * speed);
  CHECK(hero.get(field.position).x - before <= 1.5 * speed);
}

TEST_CASE("inputs that are malformed, or aimed at an entity that was not given, do nothing") {
  Field field(clean);
  Entity& hero = field.spawn();
  Entity& pet = field.spawn();
  Client client(field.schema, {.network = &field.network});
  REQUIRE(client.connect("127.0.0.1:7777"));
  field.run(1, [&] { client.poll(); });
  field.inputs->give(hero, client.id());
  pet.set_owner(client.id());
  const auto send = [&](const Row& body, EntityId target) {
    client.messages().send(field.controls.raw().command, body, target);
    field.run(0.1, [&] { client.poll(); });
  };
  const auto one = [](std::uint64_t number, const std::string& bytes) { return command_of({number, {{bytes}}}); };
  const std::string walk = detail::pack_input(Keys{.walk = {1, 0}});
  send(one(1, walk), pet.id());
  send(one(1, walk), {});
  send(one(2000, walk), hero.id());
  send(bytes_as_row(one(1, walk)[0].value.stored<std::string>().substr(0, 5)), hero.id());
  send({{"", 7}}, hero.id());
  send({}, hero.id());
  CHECK(!pet.has(field.steps));
  CHECK(!hero.has(field.steps));

  Keys got;
  field.on_input = [&](Entity&, const Keys& keys, Moment) { got = keys; };
  send(one(1, std::string(walk.size(), '\xff')), hero.id());  // Each float is a NaN.
  CHECK(hero.get(field.steps) == 1);
  CHECK(hero.get(field.position) == Vec2{});
  CHECK(got.fire);
}

TEST_CASE("a step's mistakes go to the client's own log") {
  Field field(clean);
  const Controls<bool> clumsy(field.schema, "clumsy",
                              [&](Entity& entity, bool, double) { entity.set(field.level, std::int64_t{1} << 40); });
  Gamer& gamer = field.join();
  Prediction<bool> prediction(gamer.client, clumsy);
  REQUIRE(Inputs<bool>(*field.server, clumsy).give(field.spawn(), gamer.client.id()));
  field.run_until([&] { return prediction.update(true) > 0; });
  CHECK(!field.errors.empty());
}

TEST_CASE("a client whose clock is fast slows down, and builds up no delay") {
  Field field(clean);
  Entity& hero = field.spawn();
  Gamer& gamer = field.join();
  field.give(hero, gamer);
  field.tick_seconds *= 1.1;
  gamer.keys.walk = {1, 0};
  field.run(20, [&] { REQUIRE(gamer.self.stats().pending <= 10); });
  expect_agreement(field, gamer, hero);
}

TEST_CASE("steering passes from owner to owner, and from entity to entity") {
  Field field(internet(4));
  Entity& car = field.spawn();
  Gamer& first = field.join();
  Gamer& second = field.join();
  first.keys.walk = {1, 0};
  second.keys.walk = {0, 1};
  field.give(car, first);
  field.run(1);
  car.set_owner(second.client.id());
  const float x = car.get(field.position).x;
  field.run(2);
  CHECK(first.self.entity() == nullptr);
  CHECK(car.get(field.position).x == x);
  CHECK(car.get(field.position).y > speed);
  CHECK(second.self.stats().corrections == 0);

  // Too briefly for either to notice.
  car.set_owner(first.client.id());
  field.run(0.04);
  field.inputs->take(car);
  field.inputs->give(car, second.client.id());
  const float y = car.get(field.position).y;
  field.run(2);
  CHECK(car.get(field.position).y > y + speed);
  expect_agreement(field, second, car);

  field.inputs->take(car);
  Entity& bike = field.spawn({9, 9});
  field.give(bike, second);
  CHECK(second.own() == Vec2{9, 9});
  field.on_input = [&](Entity& entity, const Keys&, Moment) { field.world().destroy(entity.id()); };
  field.run(1);
  CHECK(second.self.entity() == nullptr);
  CHECK(second.own() == Vec2{});
}

TEST_CASE("prediction begins afresh in a new session, even with the same IDs") {
  Field field(internet(6));
  Gamer& gamer = field.join();
  field.give(field.spawn(), gamer);
  gamer.keys.walk = {1, 0};
  field.run(2);
  field.restart();
  field.run(1);
  Entity& hero = field.spawn({-5, 0});
  field.server->on_connected([&](ClientId client) { field.inputs->give(hero, client); });
  REQUIRE(gamer.client.connect("127.0.0.1:7777"));
  field.run(3);
  CHECK(hero.get(field.position).x > 0);
  CHECK(gamer.self.stats().corrections == 0);
  expect_agreement(field, gamer, hero);
}

}  // namespace tandem::play
