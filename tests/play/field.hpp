#pragma once

#include <deque>
#include <numbers>

#include "game_loop.hpp"

namespace tandem::play {

constexpr double speed = 5;
constexpr double precision = 0.01;
constexpr double tick_step = speed / 30;

enum class Pose : std::uint8_t { standing, crouching, lying };

struct Keys {
  Vec2 walk;
  float aim = 0;
  bool fire = false;
  std::uint32_t serial = 0;

  void serialize(auto& fields) { fields(walk, aim, fire, serial); }
};

inline Vec2 ahead_of(Vec2 from, Vec2 direction, double metres) {
  return {static_cast<float>(from.x + direction.x * metres), static_cast<float>(from.y + direction.y * metres)};
}

struct Rules {
  Schema schema;
  Key<Vec2> position = schema.add<Vec2>("position", {.precision = precision});
  Key<float> angle = schema.add<float>("angle", {.wrap = 360});
  Key<Quat> rotation = schema.add<Quat>("rotation");
  Key<double> pointer = schema.add<double>("pointer", {.owner_writes = true});
  Key<int> level = schema.add<int>("level");
  Key<int> respawns = schema.add<int>("respawns");
  Key<Pose> pose = schema.add<Pose>("pose");
  Key<std::string> label = schema.add<std::string>("label");
  Key<List<int>> marks = schema.add<List<int>>("marks");
  Key<bool> rooted = schema.add<bool>("rooted");
  Key<int> steps = schema.add<int>("steps", {.audience = Audience::server});
  Teleports teleports{.beyond = 10, .counter = respawns};
  Controls<Keys> controls{schema, "walk", [this](Entity& entity, const Keys& keys, double seconds) {
                            entity.set(steps, entity.get(steps) + 1);
                            if (entity.get(rooted)) return;
                            entity.set(position, ahead_of(entity.get(position), keys.walk, speed * seconds));
                          }};
};

/// A client with all that a player has.
struct Gamer {
  Gamer(const Rules& game, const ClientOptions& options, const InterpolationOptions& smoothing)
      : rules(game), client(game.schema, options), view(client, smoothing), self(client, game.controls) {
    view.add(rules.position, rules.teleports);
    view.add(rules.angle);
    view.add(rules.rotation);
    view.add(rules.level);
    view.add(rules.pointer);
    view.add(rules.pose);
    view.add(rules.label);
    view.add(rules.marks);
    self.smooth(rules.position, rules.teleports);
  }

  template <class T>
  T sees(EntityId id, Key<T> key) const {
    const Entity* entity = client.entities().find(id);
    REQUIRE(entity != nullptr);
    return view.get(*entity, key);
  }
  Vec2 sees(EntityId id) const { return sees(id, rules.position); }
  Vec2 own() const { return self.get(rules.position); }

  const Rules& rules;
  Client client;
  Interpolation view;
  Prediction<Keys> self;
  Keys keys;
  std::function<void()> look;  ///< Runs in each frame, before the keys are read.
  int taken = 0;               ///< In the last frame.
};

/// A server that ticks and clients that draw frames, each at its own rate.
struct Field : Rules, GameLoop {
  explicit Field(const LinkConditions& link, double frames_per_second = 60, int tick_rate = 30, int send_rate = 0)
      : GameLoop(link, frames_per_second, tick_rate), tick_rate_(tick_rate), send_rate_(send_rate) {
    restart();
  }

  void restart() {
    server.reset();
    server.emplace(
        schema,
        ServerOptions{
            .tick_rate = tick_rate_, .send_rate = send_rate_, .network = &network, .log = log(), .timeout = 2s});
    inputs.emplace(*server, controls);
    past.emplace(*server);
    past->add(position, teleports);
    REQUIRE(server->listen("127.0.0.1:7777"));
  }

  EntityManager& world() { return server->entities(); }
  Entity& spawn(Vec2 at = {}) {
    Entity& entity = world().create();
    entity.set(position, at);
    return entity;
  }
  void walk(Entity& entity, Vec2 direction = {1, 0}) const {
    entity.set(position, ahead_of(entity.get(position), direction, speed * tick_seconds));
  }

  Gamer& join(const InterpolationOptions& smoothing = {}) {
    Gamer& gamer =
        gamers.emplace_back(*this, ClientOptions{.network = &network, .log = log(), .timeout = 2s}, smoothing);
    REQUIRE(gamer.client.connect("127.0.0.1:7777"));
    run_until([&] { return gamer.client.synced(); });
    return gamer;
  }
  void give(Entity& entity, Gamer& gamer) {
    REQUIRE(inputs->give(entity, gamer.client.id()));
    run_until([&] { return gamer.self.entity() != nullptr && gamer.self.entity()->id() == entity.id(); });
  }

  /// The server's time, exactly.
  Moment now() const { return static_cast<double>(server->current_tick()) + share_of_tick(); }

  std::function<void()> simulate;
  std::function<void(Entity&, const Keys&, Moment)> on_input;
  std::optional<Server> server;
  std::optional<Inputs<Keys>> inputs;
  std::optional<LagCompensation> past;
  std::deque<Gamer> gamers;

 private:
  void run_tick() override {
    server->poll();
    inputs->apply([&](Entity& entity, const Keys& keys, Moment seen) {
      if (on_input) on_input(entity, keys, seen);
    });
    if (simulate) simulate();
    server->tick();
  }
  void run_frame() override {
    for (Gamer& gamer : gamers) {
      gamer.client.poll();
      gamer.view.update();
      if (gamer.look) gamer.look();
      gamer.taken = gamer.self.update(gamer.keys, gamer.view.moment());
    }
  }

  int tick_rate_, send_rate_;
};

/// 60 ticks that are sent at 20 a second, and 144 frames.
struct Shooter : Field {
  static constexpr double snapshot = 3;  ///< In ticks.
  explicit Shooter(const LinkConditions& link) : Field(link, 144, 60, 20) {}
  Tick next_tick() const { return server->current_tick() + 1; }
};

/// Counts the frames in which something moves within 10% of its ideal step.
struct Evenness {
  void add(Vec2 at, double ideal) {
    if (last) ++frames;
    if (last) even += std::abs(std::hypot(at.x - last->x, at.y - last->y) - ideal) <= 0.1 * ideal;
    last = at;
  }
  double share() const { return even / frames; }

  std::optional<Vec2> last;
  double frames = 0, even = 0;
};

}  // namespace tandem::play
