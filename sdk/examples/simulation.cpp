// A player pushes a crate and fires a rocket, over a link with a round trip of 150 ms.

#include <algorithm>
#include <iostream>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

using namespace std::chrono_literals;
using tandem::Entity;
using tandem::Step;

struct Input {
  float walk = 0;
  tandem::Click fire;
  void serialize(auto& fields) { fields(walk, fire); }
};

struct Game {
  tandem::Schema schema;
  tandem::Key<float> x = schema.add<float>("x", {.precision = 0.001});
  tandem::Key<float> speed = schema.add<float>("speed", {.precision = 0.001});
  std::function<void()> play_bang;

  tandem::Controls<Input> controls{schema, "player", std::bind_front(&Game::steer, this)};
  tandem::Simulation simulation{schema, {"player", "crate", "rocket"}, std::bind_front(&Game::move, this), controls};

  void steer(Entity& player, const Input& input, Step& step) const {
    player.set(speed, 5 * std::clamp(input.walk, -1.0F, 1.0F));
    if (!input.fire) return;
    Entity& rocket = step.spawn("rocket", player);
    rocket.set(x, player.get(x));
    rocket.set(speed, -40.0F);
    if (play_bang && step.once("bang", player)) play_bang();
  }

  void move(Step& step) const {
    for (Entity* entity : step.entities()) {
      entity->set(x, entity->get(x) + entity->get(speed) * static_cast<float>(step.seconds()));
      if (entity->is_a("rocket") && entity->get(x) < -30) step.destroy(*entity);
    }
    for (const Entity* player : step.entities()) {
      for (Entity* crate : step.entities()) {
        if (player->is_a("player") && crate->is_a("crate")) crate->set(x, std::max(crate->get(x), player->get(x) + 1));
      }
    }
  }
};

int main() {
  const Game game;
  tandem::MemoryNetwork network({.latency = 75ms});
  const tandem::LogCallback quiet = [](tandem::LogLevel, std::string_view) {};
  tandem::Server server(game.schema, {.network = &network, .log = quiet});
  Entity& crate = server.entities().create("crate");

  tandem::Inputs<Input> inputs(server, game.controls);
  tandem::Simulator simulator(server, game.simulation);
  server.on_connected([&](tandem::ClientId who) { inputs.give(server.entities().create("player"), who); });
  const auto tick = [&] {
    server.poll();
    inputs.apply();
    simulator.step();
    server.tick();
  };

  Game local;
  local.play_bang = [] { std::cout << "bang\n"; };
  tandem::Client client(local.schema, {.network = &network, .log = quiet});
  if (!server.listen("127.0.0.1:7777") || !client.connect("127.0.0.1:7777")) return 1;

  tandem::Prediction<Input> me(client, local.controls);
  me.smooth(local.x);
  tandem::Interpolation view(client);
  view.add(local.x);
  view.add(me);

  me.on_confirmed([](const Entity&, tandem::EntityId) { std::cout << "the server has the rocket too\n"; });
  for (int frame = 0; frame < 240; ++frame) {
    network.advance(16'667us);
    if (frame % 2 == 0) tick();
    client.poll();
    view.update();
    me.update({.walk = frame >= 120 ? 1.0F : 0.0F, .fire = frame == 150});

    if (frame == 120 && view.get(*view.find(crate.id()), local.x) > crate.get(game.x))
      std::cout << "the crate moves at once\n";
    if (frame == 150) std::cout << view.entities().size() << " entities are shown\n";
  }
  std::cout << me.stats().corrections << " corrections\n";
}

// Output:
// the crate moves at once
// bang
// 3 entities are shown
// the server has the rocket too
// 0 corrections
