// Times interpolation, rollback and rewind at three sizes each. What the SDK does anyway is timed too, without them.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

namespace {

using namespace std::chrono_literals;
using tandem::Entity;
using tandem::Vec3;

constexpr int warm_ticks = 150;
constexpr int timed_ticks = 300;

class Timings {
 public:
  template <class Work>
  void time(int tick, Work work) {
    left_out = {};
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start - left_out;
    if (tick >= warm_ticks) microseconds_.push_back(took.count());
  }

  void print(const char* what, int size) {
    std::ranges::sort(microseconds_);
    const double median = microseconds_[microseconds_.size() / 2];
    std::printf("| %-44s | %6d | %9.1f | %9.1f | %7.1f |\n", what, size, median, microseconds_.back(),
                median * 1000 / size);
  }

  std::chrono::steady_clock::duration left_out{};  ///< Of the work that is being timed.

 private:
  std::vector<double> microseconds_;
};

/// Entities that all move in every tick, and one client.
struct World {
  explicit World(int count, std::chrono::microseconds latency = 50ms) : network({.latency = latency}) {
    for (int i = 0; i < count; ++i) movers.push_back(&server.entities().create());
    move();
    if (!server.listen("127.0.0.1:7777") || !client.connect("127.0.0.1:7777")) std::abort();
  }

  void step(Entity& entity, float metres) const {
    const Vec3 at = entity.get(position);
    entity.set(position, {at.x + metres, at.y, at.z});
  }
  void move() const {
    for (Entity* mover : movers) step(*mover, 0.17F);
  }
  void tick() {
    server.tick();
    network.advance(33'333us);
    server.poll();
  }

  tandem::Schema schema;
  tandem::Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  tandem::Controls<float> controls{schema, "walk",
                                   [this](Entity& entity, float metres, double) { step(entity, metres); }};
  tandem::MemoryNetwork network;
  tandem::LogCallback quiet = [](tandem::LogLevel, std::string_view) {};
  tandem::Server server{schema, {.network = &network, .log = quiet}};
  tandem::Client client{schema, {.network = &network, .log = quiet}};
  std::vector<Entity*> movers;
  volatile float sink = 0;
};

void interpolation(int count, bool is_used) {
  World world(count);
  tandem::Interpolation view(world.client);
  if (is_used) view.add(world.position);
  Timings receiving;
  Timings reading;
  for (int tick = 0; tick < warm_ticks + timed_ticks; ++tick) {
    world.move();
    world.tick();
    receiving.time(tick, [&] { world.client.poll(); });
    reading.time(tick, [&] {
      view.update();
      for (const Entity& entity : world.client.entities()) world.sink = view.get(entity, world.position).x;
    });
  }
  receiving.print(is_used ? "Client::poll, interpolated" : "Client::poll", count);
  if (is_used) reading.print("A frame's update and reads", count);
}

void lag_compensation(int count, bool is_used) {
  World world(count);
  tandem::LagCompensation past(world.server);
  if (is_used) past.add(world.position);
  Timings writing;
  Timings reading;
  for (int tick = 0; tick < warm_ticks + timed_ticks; ++tick) {
    writing.time(tick, [&] {
      world.move();
      world.tick();
    });
    reading.time(tick, [&] {
      const auto view = past.seen_by(world.client.id(), tick - 7.5);
      for (const Entity* mover : world.movers) world.sink = view.get(*mover, world.position).x;
    });
    world.client.poll();
  }
  writing.print(is_used ? "Moving all and ticking, remembered" : "Moving all and ticking", count);
  if (is_used) reading.print("Reading every entity as a client saw it", count);
}

/// The server pushes the entity in every tick, so every frame replays all that is pending.
void replay(int pending) {
  World world(1, 33'333us * std::max(pending - 2, 0) / 2);
  tandem::Inputs<float> inputs(world.server, world.controls);
  tandem::Prediction<float> self(world.client, world.controls, {.patience = 10s});
  self.smooth(world.position);
  world.server.on_connected([&](tandem::ClientId client) { inputs.give(*world.movers[0], client); });
  Timings frames;
  for (int tick = -10 * pending; tick < warm_ticks + timed_ticks; ++tick) {
    inputs.apply();
    world.move();
    world.tick();
    world.client.poll();
    frames.time(tick, [&] { self.update(static_cast<float>(tick % 7)); });
  }
  if (self.stats().replays < timed_ticks / 2) std::abort();
  frames.print("Replaying and sending pending inputs", static_cast<int>(self.stats().pending));
}

/// The server pushes one of a simulation's entities in every tick, so every frame rolls all back by 12 ticks. The time
/// in the game's own step is left out.
void rollback(int count) {
  constexpr int ticks = 12;
  tandem::MemoryNetwork network({.latency = 33'333us * ticks / 2});
  const tandem::LogCallback quiet = [](tandem::LogLevel, std::string_view) {};
  tandem::Schema schema;
  const auto position = schema.add<Vec3>("position", {.precision = 0.001});
  const auto velocity = schema.add<Vec3>("velocity", {.precision = 0.001});
  const auto rotation = schema.add<tandem::Quat>("rotation", {.precision = 0.001});
  Timings frames;
  int steps = 0;
  const auto advance = [&](tandem::Step& step) {
    const auto start = std::chrono::steady_clock::now();
    for (Entity* body : step.entities()) {
      const Vec3 at = body->get(position);
      body->set(position, {at.x + body->get(velocity).x * static_cast<float>(step.seconds()), at.y, at.z});
    }
    ++steps;
    frames.left_out += std::chrono::steady_clock::now() - start;
  };
  tandem::Controls<float> controls(schema, "push", [](Entity&, float, double) {});
  const tandem::Simulation simulation(schema, {"body"}, advance, controls);
  tandem::Server server(schema, {.network = &network, .log = quiet});
  tandem::Client client(schema, {.network = &network, .log = quiet});
  if (!server.listen("127.0.0.1:7777") || !client.connect("127.0.0.1:7777")) std::abort();
  Entity* pushed = nullptr;
  for (int i = 0; i < count; ++i) {
    pushed = &server.entities().create("body");
    pushed->set(velocity, {1, 0, 0});
    pushed->set(rotation, tandem::Quat{});
  }
  tandem::Inputs<float> inputs(server, controls);
  tandem::Simulator simulator(server, simulation);
  server.on_connected([&](tandem::ClientId who) { inputs.give(*pushed, who); });
  tandem::Prediction<float> self(client, controls, {.max_rollback = ticks});
  self.smooth(position);

  for (int tick = 0; tick < warm_ticks + timed_ticks; ++tick) {
    server.poll();
    inputs.apply();
    simulator.step();
    pushed->set(velocity, {static_cast<float>(tick % 7), 0, 0});
    server.tick();
    network.advance(33'333us);
    client.poll();
    steps = 0;
    frames.time(tick, [&] { self.update(0); });
    if (tick >= warm_ticks && steps < ticks) std::abort();
  }
  frames.print("A rollback of 12 ticks, less the game's step", count);
}

}  // namespace

int main() {
  std::printf("| %-44s | %6s | %9s | %9s | %7s |\n|---|---|---|---|---|\n", "Work", "Size", "Median us", "Worst us",
              "ns each");
  for (const auto measure : {interpolation, lag_compensation}) {
    for (const int count : {100, 1000, 10'000}) {
      for (const bool is_used : {false, true}) measure(count, is_used);
    }
  }
  for (const int pending : {1, 10, 100}) replay(pending);
  for (const int count : {10, 100, 1000}) rollback(count);
}
