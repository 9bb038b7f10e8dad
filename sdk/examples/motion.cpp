// A player walks and shoots at a running deer, over a link with a round trip of 150 ms.

#include <cmath>
#include <iostream>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

using namespace std::chrono_literals;
using tandem::Entity;
using tandem::Vec2;

struct Input {
  float walk = 0;
  tandem::Click fire;
  Vec2 aim;
  void serialize(auto& fields) { fields(walk, fire, aim); }
};

struct Game {
  tandem::Schema schema;
  tandem::Key<Vec2> position = schema.add<Vec2>("position", {.precision = 0.01});
  tandem::Controls<Input> controls{schema, "hunter", std::bind_front(&Game::step, this)};

  void step(Entity& hunter, const Input& input, double seconds) const {
    Vec2 at = hunter.get(position);
    at.x += std::clamp(input.walk, -1.0F, 1.0F) * 5 * static_cast<float>(seconds);
    hunter.set(position, at);
  }
};

int main() {
  const Game game;
  tandem::MemoryNetwork network({.latency = 75ms});
  const tandem::LogCallback quiet = [](tandem::LogLevel, std::string_view) {};
  tandem::Server server(game.schema, {.network = &network, .log = quiet});
  tandem::Client client(game.schema, {.network = &network, .log = quiet});
  if (!server.listen("127.0.0.1:7777") || !client.connect("127.0.0.1:7777")) return 1;
  Entity& deer = server.entities().create("deer");

  tandem::Inputs<Input> inputs(server, game.controls);
  server.on_connected([&](tandem::ClientId who) { inputs.give(server.entities().create("hunter"), who); });

  tandem::LagCompensation past(server);
  past.add(game.position);

  tandem::Interpolation view(client);
  view.add(game.position, {.beyond = 10});

  tandem::Prediction<Input> me(client, game.controls);
  me.smooth(game.position);

  const auto judge = [](const char* deer_as, Vec2 at, Vec2 aim) {
    std::cout << "the deer " << deer_as << (std::abs(at.x - aim.x) < 0.3F ? " is hit\n" : " is missed\n");
  };
  const auto tick = [&] {
    server.poll();
    inputs.apply([&](Entity& hunter, const Input& input, tandem::Moment seen) {
      if (!input.fire) return;
      judge("as it was seen", past.seen_by(hunter.owner(), seen).get(deer, game.position), input.aim);
      judge("as it is now", deer.get(game.position), input.aim);
    });
    deer.set(game.position, {deer.get(game.position).x + 0.2F, 20});
    server.tick();
  };

  Input input;
  for (int frame = 0; frame < 180; ++frame) {
    network.advance(16'667us);
    if (frame % 2 == 0) tick();

    client.poll();
    view.update();
    if (frame == 120) {
      const Entity& entity = *client.entities().find(deer.id());
      const Vec2 drawn_at = view.get(entity, game.position);
      input = {.walk = 1, .fire = true, .aim = drawn_at};
    }
    me.update(input, view.moment());
    input.fire = false;
    const Vec2 own = me.get(game.position);
    if (frame == 120) std::cout << (own.x > 0 ? "the hunter moves at once\n" : "the hunter waits\n");
  }
  std::cout << me.stats().corrections << " corrections\n";
}

// Output:
// the hunter moves at once
// the deer as it was seen is hit
// the deer as it is now is missed
// 0 corrections
