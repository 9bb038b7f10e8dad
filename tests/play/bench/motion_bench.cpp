// Times interpolation, rollback and rewind at three sizes each. What the SDK does anyway is timed too, without them.

#include <algorithm>
#include <chrono>
#include <deque>
#include <vector>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

#include "../../bench/cells.hpp"
#include "../../bench/timing.hpp"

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
    left_out_ms = 0;
    const double took_ms = bench::cpu_ms(work);
    if (tick >= warm_ticks) microseconds_.add(1000 * (took_ms - left_out_ms));
  }

  void print(const std::string& what, int size, const char* table = "µs, median / worst, by moving entities") const {
    bench::print_cell(table, what, size, {microseconds_.median(), microseconds_.worst()});
  }

  double left_out_ms = 0;  ///< Of the work that is being timed.

 private:
  bench::Samples microseconds_;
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
  tandem::Key<tandem::EntityId> parent = schema.allow_attachment(position);
  tandem::Controls<float> controls{schema, "walk",
                                   [this](Entity& entity, float metres, double) { step(entity, metres); }};
  tandem::MemoryNetwork network;
  tandem::LogCallback quiet = [](tandem::LogLevel, std::string_view) {};
  tandem::Server server{schema, {.network = &network, .log = quiet}};
  tandem::Client client{schema, {.network = &network, .log = quiet}};
  std::deque<Entity*> movers;
  volatile float sink = 0;
};

/// Replaces a hundredth of the entities, and sends an event about each new one.
void churn(World& world) {
  for (std::size_t i = 0; i < world.movers.size() / 100; ++i) {
    world.server.entities().destroy(world.movers.front()->id());
    world.movers.pop_front();
    const Entity* made = world.movers.emplace_back(&world.server.entities().create());
    world.server.messages().send(tandem::To::viewers_of(made->id()), tandem::Event<int>{"hit"}, 1);
  }
}

/// Keeps the entities in stacks of four, and has a hundredth of the stacks' tops get off or on.
void ride(World& world, int tick) {
  for (std::size_t i = 0; i < world.movers.size(); ++i) {
    Entity& rider = *world.movers[i];
    if (i % 4 == 0 || (tick != 0 && (i % 4 != 3 || (i / 4 + tick) % 100 != 0))) continue;
    if (!(rider.parent() != nullptr ? rider.detach() : rider.attach_to(*world.movers[i - 1]))) std::abort();
  }
}

/// Times a client's whole frame: the poll, and reading every position as it is to be drawn.
void frames(const char* what, int count, bool is_interpolated, const std::function<void(World&, int)>& script = {}) {
  World world(count);
  tandem::Interpolation view(world.client);
  if (is_interpolated) view.add(world.position);
  view.on(tandem::Event<int>{"hit"}, [](int) {});
  Timings times;
  for (int tick = 0; tick < warm_ticks + timed_ticks; ++tick) {
    if (script) script(world, tick);
    world.move();
    world.tick();
    times.time(tick, [&] {
      world.client.poll();
      view.update();
      for (const Entity* entity : view.entities()) world.sink = view.get(*entity, world.position).x;
    });
  }
  times.print(what, count);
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
  writing.print(is_used ? "The same, with lag compensation" : "A server moves all and ticks", count);
  if (is_used) reading.print("It reads all as a client saw them", count);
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
  frames.print("A frame that replays and sends them", pending, "µs, median / worst, by pending inputs");
}

/// The server pushes one of a simulation's entities in every tick, so every frame rolls all back by 12 ticks. The time
/// in the game's own step is left out. With `spawns`, a twelfth of the entities each fire a shot in every tick, which
/// lasts for 12 ticks.
void rollback(int count, bool spawns) {
  constexpr int ticks = 12;
  tandem::MemoryNetwork network({.latency = 33'333us * ticks / 2});
  const tandem::LogCallback quiet = [](tandem::LogLevel, std::string_view) {};
  tandem::Schema schema;
  const auto position = schema.add<Vec3>("position", {.precision = 0.001});
  const auto velocity = schema.add<Vec3>("velocity", {.precision = 0.001});
  const auto rotation = schema.add<tandem::Quat>("rotation", {.precision = 0.001});
  const auto dies = schema.add<tandem::Tick>("dies");
  Timings frames;
  int steps = 0;
  const auto advance = [&](tandem::Step& step) {
    frames.left_out_ms += bench::cpu_ms([&] {
      for (Entity* body : step.entities()) {
        const Vec3 at = body->get(position);
        body->set(position, {at.x + body->get(velocity).x * static_cast<float>(step.seconds()), at.y, at.z});
      }
    });
    ++steps;
    if (!spawns) return;
    for (Entity* body : step.entities()) {
      if (body->has(dies)) {
        if (body->get(dies) <= step.tick()) step.destroy(*body);
      } else if ((body->id().value() + step.tick()) % ticks == 0) {
        step.spawn("body", *body).set(dies, step.tick() + ticks);
        step.once("bang", *body);
      }
    }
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
  frames.print(spawns ? "The same, with as many shots in flight" : "A rollback of 12 ticks", count,
               "µs, median / worst, by simulated entities");
}

}  // namespace

int main() {
  for (const int count : {100, 1000, 10'000}) {
    frames("A client polls and reads all", count, false);
    frames("The same, interpolated", count, true);
    frames("Interpolated, with 1% replaced and an event for each", count, true,
           [](World& world, int) { churn(world); });
    frames("Interpolated, attached in stacks of four", count, true, ride);
    for (const bool is_used : {false, true}) lag_compensation(count, is_used);
  }
  for (const int pending : {1, 10, 100}) replay(pending);
  for (const int count : {10, 100, 1000}) {
    for (const bool spawns : {false, true}) rollback(count, spawns);
  }
}
